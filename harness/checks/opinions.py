"""A regrade calls no model, so a rubric's recorded result stands."""

from msgspec.structs import replace

from milepost.harness.checks import CHECK_KINDS
from milepost.harness.tasks.task import Milestone
from milepost.records.events import Judged


def with_recorded_opinions(verdict: Judged, recorded: Judged | None, milestone: Milestone) -> Judged:
    """Only for rubrics that the task still has in force."""
    rubrics = {check.id for check in milestone.checks if CHECK_KINDS[check.spec.kind].model_judged}
    kept = tuple(one for one in recorded.checks if f"{one.milestone}/{one.name}" in rubrics) if recorded else ()
    return replace(verdict, passed=verdict.passed and all(one.passed for one in kept), checks=verdict.checks + kept)
