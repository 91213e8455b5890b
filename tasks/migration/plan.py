"""What a release's checks are told."""

from typing import Any

from milepost.tasks.kit.files import Files
from milepost.tasks.migration.checks.cluster import Cluster
from milepost.tasks.migration.checks.traffic import Traffic
from milepost.tasks.migration.checks.trusted import Trusted
from milepost.tasks.migration.design import Design, release_id
from milepost.tasks.migration.sources import ANCIENT, contended, repositories

# Each one's key field, and the method that shows what it holds.
SELF_CONTAINED = {"billing": ("customer", "account"), "stock": ("sku", "level"), "tax": ("zone", "zone")}


class Plans:
    def __init__(self, design: Design) -> None:
        self._design = design
        self.reference: dict[int, Files] = {it: repositories(design, it) for it in range(ANCIENT, design.releases + 1)}
        self.contended = [contended(design, it) for it in range(design.releases + 1)]

    def at(self, number: int) -> dict[str, Any]:
        return {
            "salt": self._design.salt,
            "subscriptions": self._design.subscriptions,
            "ancient": self.reference[ANCIENT],
            "original": self.reference[0],
            "model": self.reference[self._design.releases],
            "releases": [self._release(it) for it in range(1, number + 1)],
        }

    def ledgers_at(self, number: int) -> dict[str, Any]:
        return {
            "salt": self._design.salt,
            "introduced": {it.change.id: it.introduced for it in self._design.ledgers},
            "accepted": [release_id(it) for it in range(1, number)],
            "reference": self.contended[:number],
        }

    def units(self) -> dict[str, list[Any]]:
        """Requests that need no other service, with release 0's replies."""
        design, original = self._design, Trusted(self.reference[0])
        cases: dict[str, list[Any]] = {it: [] for it in SELF_CONTAINED if it in design.subscriptions}
        traffic = Traffic(list(design.subscriptions), f"{design.salt}/units")
        alone = Cluster({it: [] for it in cases}, "", lambda _: original)
        for service, method, body in [*traffic.opening(), *traffic.journey(), *traffic.journey()]:
            if service in cases:
                subject, look = SELF_CONTAINED[service]
                for asked in [(method, body), (look, {subject: body[subject]})]:
                    cases[service].append([*asked, alone.request(service, *asked)])
        return cases

    def _release(self, number: int) -> dict[str, Any]:
        due = [(it.change, it.retired <= number) for it in self._design.bookings if it.introduced <= number]
        gates = [
            {"id": it.id, "kind": it.kind, "surface": it.surface, "new": it.new, "retired": retired}
            | {"gone": it.old if retired else []}
            for it, retired in due
        ]
        launches = [it.launch for it, retired in due if retired and it.launch]
        return {"id": release_id(number), "gates": gates, "launches": launches, "reference": self.reference[number]}
