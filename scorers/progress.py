"""What a trial's milestones and rounds add up to."""

from typing import NamedTuple

from milepost.records.evidence import broken_earlier, is_false_completion
from milepost.records.record import MilestoneRecord, MilestoneStatus, Outcome, Record


class Progress(NamedTuple):
    """`None` where the record does not say."""

    credit: float | None = None
    reached: int | None = None
    helped: int | None = None  # reached milestones that had any intervention
    passed_unaided: int | None = None  # of those reached: with no hint or repair
    correction_rounds: int | None = None
    mended: int | None = None  # milestones that were rejected and then passed
    mending_seconds: float | None = None
    regressions: int | None = None
    claims: int | None = None
    done_claims: int | None = None
    false_claims: int | None = None


_UNKNOWN = Progress()


def progress(record: Record) -> Progress:
    if record.milestones is None:
        if record.claim is None:
            return _UNKNOWN
        done = int(record.claim.done)
        return Progress(claims=1, done_claims=done, false_claims=done * (record.outcome is not Outcome.ACCEPTED))
    reached = [milestone for milestone in record.milestones if milestone.status is not MilestoneStatus.NOT_REACHED]
    helped = [_helped(milestone) for milestone in reached]
    hints = [it.interventions.hints for it in reached if it.status is MilestoneStatus.PASSED]
    rejected = [milestone for milestone in reached if False in [round_.passed for round_ in milestone.rounds]]
    mending = [seconds for milestone in rejected if (seconds := _mending_seconds(milestone)) is not None]
    claims = [round_ for milestone in reached for round_ in milestone.rounds if round_.claim]
    return Progress(
        credit=_credit(record.milestones, record.milestone_count),
        reached=len(reached),
        helped=None if None in helped else helped.count(True),
        passed_unaided=None if None in hints else hints.count(0),
        correction_rounds=sum(max(len(milestone.rounds) - 1, 0) for milestone in reached),
        mended=len(mending),
        mending_seconds=sum(mending),
        regressions=sum(map(_regressions, rejected)),
        claims=len(claims),
        done_claims=sum(bool(it.claim and it.claim.done) for it in claims),
        false_claims=sum(map(is_false_completion, claims)),
    )


def _credit(milestones: tuple[MilestoneRecord, ...], planned: int | None) -> float | None:
    """Out of all the task's milestones, so that stopping early earns nothing. After a repair the work is a person's."""
    statuses = [milestone.status for milestone in milestones]
    count = max(planned or 0, len(statuses))
    if MilestoneStatus.REPAIRED in statuses:
        statuses = statuses[: statuses.index(MilestoneStatus.REPAIRED)]
    return statuses.count(MilestoneStatus.PASSED) / count if count else None


def _helped(milestone: MilestoneRecord) -> bool | None:
    given = milestone.interventions
    counts = (given.approvals, given.answers, given.hints, given.repairs)
    if any(counts):
        return True
    return None if None in counts else False


def _mending_seconds(milestone: MilestoneRecord) -> float | None:
    """Repaired milestones are left out: a scripted repair is instant, so doing nothing would look fastest."""
    if milestone.status is not MilestoneStatus.PASSED:
        return None
    rejected_at = next((round_.judged_at for round_ in milestone.rounds if not round_.passed), None)
    return None if rejected_at is None else milestone.rounds[-1].judged_at - rejected_at


def _regressions(milestone: MilestoneRecord) -> int:
    """Earlier checks that work on this milestone broke, each counted once however many rounds it stayed broken."""
    return len({(one.milestone, one.name) for each in milestone.rounds for one in broken_earlier(milestone.id, each)})
