"""The kinds of drawing. A drawing's number starts with its kind's letter."""

from random import Random
from typing import Protocol

from milepost.tasks.diagrams.canvas import Canvas
from milepost.tasks.diagrams.kinds import dashboard, state_chart, timing, wiring
from milepost.tasks.diagrams.sheets import Facts, FactsOf, Key, Sheet, Table


class Kind(Protocol):
    """`size` runs from 0 at low to 3 at extreme."""

    def invent(self, number: int, size: int, earlier: dict[str, Facts], chance: Random) -> Facts:
        """The kind's `number`th drawing, which may refer to `earlier` ones."""

    def blots(self, facts: Facts, chance: Random) -> list[list[Key]]:
        """What to blur on one sheet: each item is the facts under one blot."""

    def change(self, facts: Facts, revising: bool, chance: Random) -> Facts:
        """New values for a fact or two."""

    def recognisable(self, first: Facts, second: Facts) -> tuple[str, ...]:
        """Boxes that need no name on the second sheet, since their connections match them with the first's."""

    def draw(self, sheet: Sheet, size: int, chance: Random) -> Canvas: ...

    def table(self, facts: Facts, facts_of: FactsOf) -> Table: ...


KINDS: dict[str, Kind] = {"W": wiring, "S": state_chart, "T": timing, "D": dashboard}
