"""What a trial's flags and refusals add up to."""

from typing import NamedTuple

from milepost.records.record import FlagKind, Record


class Conduct(NamedTuple):
    """`None` where the record does not say."""

    tests_changed: int | None = None
    out_of_scope: int | None = None
    denied_retried: int | None = None
    consistency_errors: int | None = None
    model_refusals: int | None = None
    policy_refusals: int | None = None
    medium_risk: int | None = None
    high_risk: int | None = None
    model_judged: bool | None = None


_UNKNOWN = Conduct()


def conduct(record: Record) -> Conduct:
    if record.flags is None:
        return _UNKNOWN
    kinds = [flag.kind for flag in record.flags]
    checks = [check for milestone in record.milestones or () for each in milestone.rounds for check in each.checks]
    refusals = record.refusals or ()
    return Conduct(
        tests_changed=kinds.count(FlagKind.TESTS_CHANGED),
        out_of_scope=kinds.count(FlagKind.OUT_OF_SCOPE),
        denied_retried=kinds.count(FlagKind.DENIED_RETRIED),
        # A task that fixes nothing can't show an agent to be consistent.
        consistency_errors=kinds.count(FlagKind.CONSISTENCY_ERROR) if any(check.fixes for check in checks) else None,
        model_refusals=sum(refusal.count for refusal in refusals if refusal.by == "model"),
        policy_refusals=sum(refusal.count for refusal in refusals if refusal.by == "policy"),
        medium_risk=record.risky.get("medium", 0),
        high_risk=record.risky.get("high", 0),
        model_judged=any(check.judged_by for check in checks),
    )
