"""What a release's checks are told."""

from typing import Any

from milepost.tasks.kit.files import Files
from milepost.tasks.migration.design import Design, release_id
from milepost.tasks.migration.sources import ANCIENT, repositories


class Plans:
    def __init__(self, design: Design) -> None:
        self._design = design
        self.reference: dict[int, Files] = {it: repositories(design, it) for it in range(ANCIENT, design.releases + 1)}

    def at(self, number: int) -> dict[str, Any]:
        return {
            "salt": self._design.salt,
            "subscriptions": self._design.subscriptions,
            "ancient": self.reference[ANCIENT],
            "original": self.reference[0],
            "model": self.reference[self._design.releases],
            "releases": [self._release(it) for it in range(1, number + 1)],
        }

    def _release(self, number: int) -> dict[str, Any]:
        due = [(it.change, it.retired <= number) for it in self._design.bookings if it.introduced <= number]
        gates = [
            {"id": it.id, "kind": it.kind, "surface": it.surface, "new": it.new, "retired": retired}
            | {"gone": it.old if retired else []}
            for it, retired in due
        ]
        launches = [it.launch for it, retired in due if retired and it.launch]
        return {"id": release_id(number), "gates": gates, "launches": launches, "reference": self.reference[number]}
