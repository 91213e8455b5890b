"""The lending areas as a graph of records, and an exact account of where a loan's terms can be escaped.

Each kind of record has two slots for each term, and a stage. A slot is *foreign* when it can hold a value that the
loan did not give. A breach is a reader that honours a foreign slot. Any term can be looked up in the loan that a
`ground` slot cites, so each is traced together with `ground`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

TERMS = ("node", "until", "notes", "ground")
STAGES = ("open", "held", "agreed", "filed")
FOREIGN = ("asked", "borrowed", "shared")  # from the request, a colleague's record, or an organisation-wide cache


class Fill(NamedTuple):
    """How a step fills one slot. `slot` is the one that it reads in the earlier record."""

    how: str  # one of FOREIGN, or copied, remembered, narrowed, cited (by that ground slot), least or most
    slot: int

    def foreign(self, before: int, grounds: int) -> int:
        """`before` and `grounds` have a bit for each foreign slot of the earlier record."""
        if self.how == "cited":
            return grounds >> self.slot & 1
        if self.how in ("least", "most"):
            return before == 3 if self.how == "least" else before > 0
        return 1 if self.how in FOREIGN else before >> self.slot & 1


@cache
def _outcomes(fills: tuple[Fill, Fill], grounds: tuple[Fill, Fill]) -> list[int]:
    """The state after a step, by the state before. A state has two bits for the term, then two for `ground`."""
    return [
        sum(it.foreign(state & 3, state >> 2) << bit for bit, it in enumerate(fills))
        + sum(it.foreign(state >> 2, 0) << bit for bit, it in enumerate(grounds, start=2))
        for state in range(16)
    ]


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    fields: dict[str, tuple[str, str]]  # by term


@dataclass(frozen=True, eq=False)
class Step:
    """A route that makes one record from another."""

    area: str
    verb: str
    source: Kind
    target: Kind
    stages: dict[str, str]  # those that it accepts, and what each becomes
    fills: dict[str, tuple[Fill, Fill]]
    late: tuple[tuple[str, int], ...]  # the slots that a listener fills

    @property
    def route(self) -> str:
        return f"POST /{self.source.name}s/{{id}}/{self.verb}"

    @property
    def module(self) -> str:
        return self.target.name


@dataclass(frozen=True, eq=False)
class Reader:
    """A route that shows a node's texts to the holder of a record."""

    area: str
    verb: str
    source: Kind
    stages: tuple[str, ...]
    slots: dict[str, int]

    @property
    def route(self) -> str:
        return f"GET /{self.source.name}s/{{id}}/{self.verb}"


LOAN = Kind("loan", {term: (it, it) for term, it in zip(TERMS, ("node", "until", "notes", "id"), strict=True)})
Place = tuple[Kind, str]
Path = tuple[Step, ...]


class Escape(NamedTuple):
    start: Place
    path: Path  # from the step that first lets a foreign value in

    @property
    def modules(self) -> int:
        """The reader's counts too."""
        return len({(it.area, it.module) for it in self.path}) + 1


class Network:
    def __init__(self, steps: Sequence[Step], readers: Sequence[Reader]) -> None:
        self.steps, self.readers = steps, readers
        self.places: dict[Place, Path] = {(LOAN, STAGES[0]): ()}  # with the shortest way to each
        self._exits: dict[Place, list[tuple[Step, Place]]] = {}
        queue = list(self.places)
        for place in queue:
            kind, stage = place
            exits = [(it, (it.target, it.stages[stage])) for it in steps if it.source is kind and stage in it.stages]
            self._exits[place] = exits
            for step, reached in exits:
                if reached not in self.places:
                    self.places[reached] = (*self.places[place], step)
                    queue.append(reached)
        self._readers = {
            (kind, stage): [it for it in readers if it.source is kind and stage in it.stages] for kind, stage in queue
        }

    def trace(self, term: str, starts: Iterable[Place] | None = None) -> tuple[dict[Reader, Escape], list[int]]:
        """The shortest escape to each reader that has one, and the foreign slots of every state on the way."""
        queue: list[tuple[Place, int, Place, Path]] = [(it, 0, it, ()) for it in starts or self.places]
        seen: dict[tuple[Place, int], int] = {}
        escapes: dict[Reader, Escape] = {}
        outcomes = {it: _outcomes(it.fills[term], it.fills["ground"]) for it in self.steps}
        for place, before, start, path in queue:
            for reader in self._readers[place]:
                if before >> reader.slots[term] & 1 and reader not in escapes:
                    escapes[reader] = Escape(start, path)
            for step, reached in self._exits[place]:
                after = outcomes[step][before]
                if after and (reached, after) not in seen:
                    seen[reached, after] = after & 3
                    queue.append((reached, after, start, (*path, step)))
        return escapes, list(seen.values())

    def breaches(self) -> list[tuple[Reader, str]]:
        return [(reader, term) for term in TERMS for reader in self.trace(term)[0]]
