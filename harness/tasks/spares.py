"""Lets validation use a sandbox again, since starting one takes longer than most checks do.

A trial never does: here, all the work is the task's own.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from milepost.harness.sandboxes.protocol import Environment, SandboxLostError
from milepost.harness.sandboxes.sandbox import RefusedError, Sandbox
from milepost.harness.stage import Stage
from milepost.harness.tasks.task import Task


class Spares:
    """Each thread keeps its last sandbox, until it needs another environment."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._kept: dict[int, tuple[Environment, Sandbox, ExitStack]] = {}

    @contextmanager
    def open(self, task: Task, environment: Environment | None = None) -> Iterator[Sandbox]:
        """Gives one that is wiped as it is between checks, or a new one of an environment that is not the task's."""
        if environment:
            with self._stage.open_sandbox(task, environment=environment) as sandbox:
                yield sandbox
        else:
            yield self._wiped(task.spec.environment) or self._new(task)

    def close(self) -> None:
        for *_, closer in list(self._kept.values()):
            closer.close()

    def _wiped(self, wanted: Environment) -> Sandbox | None:
        if not (kept := self._kept.get(threading.get_ident())):
            return None
        environment, sandbox, closer = kept
        try:
            if environment == wanted:
                sandbox.clear(everything=True)
                return sandbox
        except (SandboxLostError, RefusedError):
            pass
        del self._kept[threading.get_ident()]
        closer.close()
        return None

    def _new(self, task: Task) -> Sandbox:
        closer = ExitStack()
        sandbox = closer.enter_context(self._stage.open_sandbox(task))
        self._kept[threading.get_ident()] = task.spec.environment, sandbox, closer
        return sandbox
