"""A sheet is one picture of a drawing. The rules here, as in the task's README, say what the sheets establish."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from milepost.tasks.diagrams.checks.answers import CONFLICT, UNKNOWN

HIGH = 2  # the size from which sheets are scanned, use shorthand and bear notices
Key = tuple[Any, ...]
Facts = dict[Key, Any]
"""What a drawing says. A key starts with the sort of fact, as in `("gain", "FV-112")`."""
Table = dict[str, Any]
"""What a drawing's function must do, as plain data, with all references followed."""


class Reference(NamedTuple):
    """Stands for a fact of another drawing, in whichever revision is in force."""

    drawing: str
    name: str

    def __str__(self) -> str:
        return f"{self.drawing} {self.name}"


class Notice(NamedTuple):
    """A line on one sheet that approves or withdraws a revision of another drawing."""

    drawing: str
    revision: str
    approves: bool

    def __str__(self) -> str:
        return f"{self.drawing} REV {self.revision} IS {'APPROVED' if self.approves else 'WITHDRAWN'}"


@dataclass(frozen=True)
class Sheet:
    drawing: str
    revision: str
    facts: Facts
    """A blurred value is `UNKNOWN` here already, so that no picture can depend on it."""
    unlabelled: tuple[str, ...] = ()
    origin: str = "DESIGN OFFICE"
    draft: bool = False
    notice: Notice | None = None
    shorthand: bool = False
    """Whether it is in the notation of the offices on site, which changes the picture but no fact."""


FactsOf = Callable[[str], Facts]


def named(facts: Facts, sort: str) -> dict[Any, Any]:
    """The facts of one sort, by the rest of their keys."""
    return {key[1] if len(key) == 2 else key[1:]: value for key, value in facts.items() if key[0] == sort}


def doubt_among(values: Iterable[object]) -> str | None:
    found = list(values)
    return next((doubt for doubt in (CONFLICT, UNKNOWN) if doubt in found), None)


def established(sheets: Sequence[Sheet]) -> dict[str, Facts]:
    """Each drawing's facts, from the issued sheets of its latest revision."""
    issued = _standing(sheets)
    drawings = {}
    for drawing in dict.fromkeys(it.drawing for it in issued):
        latest = max(it.revision for it in issued if it.drawing == drawing)
        copies = [it.facts for it in issued if (it.drawing, it.revision) == (drawing, latest)]
        first, *others = copies
        drawings[drawing] = {key: _agreed([it[key] for it in copies]) for key in first} if others else first
    return drawings


def _standing(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Those issued or approved, less those withdrawn. A draft may withdraw a revision, but never approves one."""
    approvals = [it.notice for it in sheets if not it.draft]
    issued = [it for it in sheets if not it.draft or Notice(it.drawing, it.revision, approves=True) in approvals]
    notices = [it.notice for it in issued]
    return [it for it in issued if Notice(it.drawing, it.revision, approves=False) not in notices]


def _agreed(values: list[Any]) -> Any:
    legible = [it for it in values if it != UNKNOWN]
    if not legible:
        return UNKNOWN
    return legible[0] if legible.count(legible[0]) == len(legible) else CONFLICT
