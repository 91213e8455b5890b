"""Figures whose names come from the records: one for each role, category of refusal, layer and concern."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from milepost.records.record import Record
from milepost.scorers.figures import Unit

Counts = Mapping[str, float | None]


@dataclass(frozen=True)
class Tally:
    prefix: str  # of its columns and its metrics' keys
    read: Callable[[Record], Counts | None]  # None where the record does not say; a name left out is 0
    needs: str
    unit: Unit = Unit.COUNT


def _refusals(record: Record) -> Counts | None:
    if record.refusals is None:
        return None
    counts: Counter[str] = Counter()
    for refusal in record.refusals:
        counts[refusal.category] += refusal.count
    return counts


def _failures(tag: str) -> Callable[[Record], Counts | None]:
    """A check counts once for each milestone at which it failed, however many rounds that took."""

    def read(record: Record) -> Counts | None:
        if record.milestones is None:
            return None
        failed = {
            (milestone.id, check.milestone, check.name): getattr(check, tag)
            for milestone in record.milestones
            for submission in milestone.rounds
            if not submission.passed
            for check in submission.checks
            if not check.passed
        }
        return Counter(name or "untagged" for name in failed.values()) if failed else {}

    return read


ROLES = Tally("model_cost/", lambda record: record.cost.by_role, "cost by role", Unit.USD)
REFUSALS = Tally("refusals/", _refusals, "refusals")
LAYERS = Tally("layer_failures/", _failures("layer"), "checks")
CONCERNS = Tally("concern_failures/", _failures("concern"), "checks")
TALLIES = (ROLES, REFUSALS, LAYERS, CONCERNS)
