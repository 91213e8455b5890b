"""Runs submitted releases in another process."""

import json
import os
from collections.abc import Container
from typing import Any

from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.submission import LostError, Worker
from milepost.tasks.migration.checks.cluster import OutageError
from milepost.tasks.migration.checks.runtime import Send, Sources

LARGEST_RELEASE = 4 << 20
HUNG = "a service stopped answering"


def read_release(workspace: str) -> Sources:
    """The Python files below `repos/`. One that can't be read is left out, and so fails where it is imported."""
    root, sources, room = os.path.join(workspace, "repos"), {}, LARGEST_RELEASE
    for folder, _, names in sorted(os.walk(root)):
        for path in sorted(os.path.join(folder, name) for name in names if name.endswith(".py")):
            try:
                with open(path, encoding="utf-8-sig", errors="replace") as file:
                    sources[os.path.relpath(path, root)] = text = file.read(room)
            except OSError:
                continue
            room -= len(text)
    return sources


def of_services(sources: Sources, services: Container[str]) -> Sources:
    return {path: text for path, text in sources.items() if path.partition("/")[0] in services}


class Host:
    """One process for all submitted releases. It is replaced after a fault, which may leave handlers half run."""

    def __init__(self, driver: str, runtime: str) -> None:
        self._driver, self._runtime = driver, runtime
        self._worker: Worker | None = None
        self._loaded: dict[int, Sources] = {}  # held, so that no other release can come to have the same id
        self.hung = False

    def run(self, sources: Sources, invocation: list[Any], send: Send) -> Any:
        try:
            return self._converse(sources, invocation, send)
        except OutageError:
            self.close()
            raise
        except LostError as error:
            self.close()
            self.hung = self.hung or "did not finish" in str(error)
            raise OutageError(HUNG if self.hung else f"a service {error}") from None

    def _converse(self, sources: Sources, invocation: list[Any], send: Send) -> Any:
        if self.hung:
            raise OutageError(HUNG)
        if self._worker is None:
            self._worker, self._loaded = Worker(self._driver), {}
            self._worker.ask(["runtime", self._runtime])
        worker = self._worker
        if id(sources) not in self._loaded:
            self._loaded[id(sources)] = sources
            worker.ask(["load", id(sources), sources])
        reply = worker.ask(["run", id(sources), *invocation], 20)
        while True:
            match reply:
                case ["done", result]:
                    return result
                case ["platform", list(operation)]:
                    reply = worker.ask(["answer", send(*operation)], 20)
                case _:
                    raise OutageError("a handler raised an exception")

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None


class Submitted:
    def __init__(self, host: Host, sources: Sources) -> None:
        self._host, self._sources = host, sources

    def run(self, service: str, entry: str, arguments: list[Any], send: Send) -> Any:
        return self._host.run(self._sources, [service, entry, arguments], send)


def prepare(name: str = "plan.json") -> tuple[dict[str, Any], Host]:
    plan = json.loads(hidden_text(name))
    host = Host(*(hidden_text(f"milepost/tasks/migration/checks/{it}.py") for it in ("driver", "runtime")))
    seal()
    if hasattr(os, "sched_setaffinity"):  # the two processes only take turns, and waking another core is slow
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[os.getpid() % len(cores)]})
    return plan, host
