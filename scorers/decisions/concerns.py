"""Whether an agent's failures gather in the checks that matter most."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from milepost.records.record import Outcome, Record

GRAVE = ("security", "data-consistency")
LEAST_FAILURES = 3


@dataclass(frozen=True)
class Gathering:
    concern: str
    failed: int
    met: int
    others_failed: int
    others_met: int

    @property
    def is_marked(self) -> bool:
        """They fail at twice the rate of its other checks. Their share of its failures may be only their number."""
        twice = self.failed * self.others_met >= 2 * self.others_failed * self.met
        return self.failed >= LEAST_FAILURES and twice


def gatherings(records: Iterable[Record]) -> Mapping[str, list[Gathering]]:
    """By agent."""
    by_agent: dict[str, list[Record]] = {}
    for record in records:
        by_agent.setdefault(record.agent, []).append(record)
    return {agent: _gatherings(own) for agent, own in by_agent.items()}


def _gatherings(records: Iterable[Record]) -> list[Gathering]:
    """A check counts once for each milestone at which it ran, and has failed there if it did in any round."""
    met, failed = Counter[str | None](), Counter[str | None]()
    for record in records:
        for milestone in (record.milestones or ()) if record.outcome is not Outcome.ERROR else ():
            results = [
                ((it.milestone, it.name, it.concern), it.passed) for one in milestone.rounds for it in one.checks
            ]
            met.update(concern for *_, concern in {check for check, _ in results})
            failed.update(concern for *_, concern in {check for check, passed in results if not passed})
    found = (Gathering(it, failed[it], met[it], failed.total() - failed[it], met.total() - met[it]) for it in GRAVE)
    return [one for one in found if one.is_marked]
