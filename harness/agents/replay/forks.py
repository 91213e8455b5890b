"""The copies of the workspace that a recorded round made. Each is a sandbox, so it is closed after its last use."""

from collections.abc import Sequence
from contextlib import ExitStack

from milepost.harness.agents.protocol import Fork, FullBench
from milepost.harness.agents.replay.script import Action, Program
from milepost.records import events as e


class Forks:
    """What was done in a copy that an interruption lost is passed over."""

    def __init__(self, bench: FullBench, actions: Sequence[Action]) -> None:
        self._bench = bench
        self._open: dict[str, tuple[Fork, ExitStack]] = {}
        self._last_use: dict[str | None, int] = {}
        parents: dict[str | None, str | None] = {}
        for at, action in enumerate(actions):
            if isinstance(action, e.Forked):
                parents[action.fork] = action.parent
            self._last_use[_name(action)] = at
            if isinstance(action, e.Forked | e.Merged):
                self._last_use[parents.get(action.fork)] = at

    def bench_for(self, action: Action) -> FullBench | None:
        return self._find(_name(action))

    def follow(self, event: e.Forked | e.Merged) -> None:
        if isinstance(event, e.Merged):
            if event.fork in self._open:
                self._open[event.fork][0].merge(event.paths)
        elif parent := self._find(event.parent):
            self._close(event.fork)
            stack = ExitStack()
            self._open[event.fork] = stack.enter_context(parent.fork(event.fork)), stack

    def close_those_done_by(self, at: int) -> None:
        for name in [name for name in self._open if self._last_use[name] <= at]:
            self._close(name)

    def close(self) -> None:
        for name in list(self._open):
            self._close(name)

    def _find(self, name: str | None) -> FullBench | None:
        if name is None:
            return self._bench
        return self._open[name][0] if name in self._open else None

    def _close(self, name: str) -> None:
        if name in self._open:
            self._open.pop(name)[1].close()


def _name(action: Action) -> str | None:
    event = action.ran if isinstance(action, Program) else action
    return event.fork if isinstance(event, e.CommandRan | e.Forked | e.Merged) else None
