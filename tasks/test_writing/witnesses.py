"""Finds where a faulty controller breaks the specification."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from milepost.tasks.test_writing.checks.controllers import Call
from milepost.tasks.test_writing.revision import Fault, Revision

STATUS: Call = ("status",)
WALK_COMMANDS = 20
LONGEST_RANDOM_WAIT = 10


@dataclass(frozen=True)
class Step:
    """A call, and the values that the specification allows at `path` in its answer."""

    call: Call
    allowed: tuple[object, ...]
    path: tuple[str, ...] = ()


Witness = tuple[Step, ...]


def witness(revision: Revision, fault: Fault, script: Iterable[Call]) -> Witness | None:
    """The start of `script`, up to the first answer or status that no correct controller could give."""
    right, wrong = revision.controllers.correct(0), revision.controllers.faulty(fault.machine, fault.old, fault.new)
    steps = []
    for call in script:
        steps.append(Step(call, tuple(right.reasons(*call)) or ("ok",)))
        right.call(*call)
        if wrong.call(*call) not in steps[-1].allowed:
            return tuple(steps)
        if wrong.call(*STATUS) != right.call(*STATUS):
            found = dict(_fixed_fields(wrong))
            path, value = next((path, value) for path, value in _fixed_fields(right) if found[path] != value)
            return (*steps, Step(STATUS, (value,), path))
    return None


def _fixed_fields(post: Any) -> Iterator[tuple[tuple[str, ...], object]]:
    for part in post.parts:
        yield from (((part.name, key), value) for key, value in part.status().items())
    yield ("power",), post.power()


def random_walks(revision: Revision, random: Random, calls: int) -> list[list[Call]]:
    """Scripts that cost at most `calls` with a `status()` after each command."""
    commands = [(name, it[:LONGEST_RANDOM_WAIT]) for name, it in revision.commands.items() if name != "status"]

    def draw() -> Call:
        name, choices = random.choice(commands)
        arguments = random.choice(choices)
        return (name, *arguments)

    return [[draw() for _ in range(WALK_COMMANDS)] for _ in range(calls // (2 * WALK_COMMANDS))]
