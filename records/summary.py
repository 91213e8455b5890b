"""Works out a trial's record from its events. Nothing is counted anywhere else."""

from collections import Counter
from collections.abc import Sequence
from math import fsum

from msgspec.structs import replace

from milepost.records import events as e
from milepost.records.costs import trial_cost
from milepost.records.events import InterventionKind, LoggedEvent
from milepost.records.evidence import failed_checks, flags, is_refusal_of_the_work, refusals
from milepost.records.history import events_of, in_force, of_last_round
from milepost.records.rates import Rates
from milepost.records.record import (
    Interventions,
    MilestoneRecord,
    MilestoneStatus,
    Outcome,
    Record,
    RoundRecord,
    Tokens,
)
from milepost.records.tool_counts import task_tool_calls, tool_calls


def summarize(
    heading: Record,
    milestones: Sequence[str],
    log: Sequence[LoggedEvent],
    rates: Rates,
    *,
    unmetered_because: str | None,
) -> Record:
    """Fills in `heading`, which holds what was known before the trial began."""
    log = in_force(log)
    ended = events_of(log, e.TrialEnded)[-1]
    submissions = events_of(log, e.Submitted)
    stops = events_of(log, e.AgentStopped)
    calls = [call for call in events_of(log, e.ModelCalled) if not call.oversight]
    verdicts = events_of(log, e.Judged)
    reached = _milestones(milestones, log)
    refused_last = any(map(is_refusal_of_the_work, of_last_round(log)))
    return replace(
        heading,
        outcome=ended.outcome,
        reason=ended.reason,
        stopped_by=stops[0].stop if stops else None,
        crashes=len(events_of(log, e.AgentCrashed)),
        interruptions=len(events_of(log, e.TrialResumed)),
        diverged=next((event.detail for event in events_of(log, e.Diverged)), None),
        milestones=reached,
        rejections=sum(not judged.passed for judged in verdicts),
        rollbacks=len(events_of(log, e.RolledBack)),
        interventions=_interventions(log),
        claim=submissions[-1].claim if submissions else None,
        failed_checks=failed_checks(verdicts[-1].checks) if verdicts else None,
        flags=flags(reached, log),
        refusals=refusals(log),
        ended_on_refusal=refused_last and ended.outcome in (Outcome.FAILED, Outcome.CANCELLED),
        reviews=len(events_of(log, e.Reviewed)),
        warnings=len(events_of(log, e.Warned)),
        risky=dict(sorted(Counter(str(graded.level) for graded in events_of(log, e.Graded)).items())),
        task_tool_calls=task_tool_calls(log),
        steps=len(events_of(log, e.StepTaken)),
        model_calls=None if unmetered_because else len(calls),
        refused_calls=len(events_of(log, e.CallRefused)),
        tokens=None if unmetered_because else _tokens(calls),
        tool_calls=tool_calls(events_of(log, e.ToolCalled)) if calls else None,
        priced_as=tuple(sorted({call.priced_as for call in calls if call.priced_as})),
        cost=trial_cost(log, rates, unmetered_because),
        started=events_of(log, e.TrialStarted)[0].started,
        seconds=log[-1].at,
        seal=None,
        agent_seconds=fsum(worked.seconds for worked in events_of(log, e.AgentWorked)),
    )


def _interventions(log: Sequence[LoggedEvent]) -> Interventions:
    helps = events_of(log, e.Intervened)

    def count(kind: InterventionKind, *, avoidable_only: bool = False) -> int:
        return sum(help_.kind is kind and (help_.avoidable or not avoidable_only) for help_ in helps)

    return Interventions(
        approvals=count(InterventionKind.APPROVAL),
        denied_approvals=count(InterventionKind.APPROVAL, avoidable_only=True),
        answers=count(InterventionKind.ANSWER),
        needless_answers=count(InterventionKind.ANSWER, avoidable_only=True),
        hints=count(InterventionKind.HINT),
        repairs=count(InterventionKind.REPAIR),
    )


def _milestones(ids: Sequence[str], log: Sequence[LoggedEvent]) -> tuple[MilestoneRecord, ...]:
    parts: dict[str, list[LoggedEvent]] = {name: [] for name in ids}
    part: list[LoggedEvent] = []
    for line in log:
        if isinstance(line.event, e.MilestoneStarted):
            part = parts[line.event.milestone]
        part.append(line)
    return tuple(_milestone(name, part) for name, part in parts.items())


def _milestone(name: str, log: Sequence[LoggedEvent]) -> MilestoneRecord:
    status = MilestoneStatus.UNFINISHED if log else MilestoneStatus.NOT_REACHED
    rounds = []
    claim = ended_at = None
    for line in log:
        match line.event:
            case e.Submitted():
                claim = line.event.claim
            case e.Judged() as judged:
                rounds.append(
                    RoundRecord(
                        passed=judged.passed,
                        judged_at=line.at,
                        claim=claim,
                        checks=judged.checks,
                        out_of_scope=judged.out_of_scope,
                        runner_hooks=judged.runner_hooks,
                        left_out=judged.left_out,
                        tests_changed=judged.tests_changed,
                    )
                )
            case e.MilestoneEnded():
                status, ended_at = line.event.status, line.at
    return MilestoneRecord(
        id=name,
        status=status,
        rounds=tuple(rounds),
        interventions=_interventions(log),
        started_at=log[0].at if log else None,
        ended_at=ended_at,
    )


def _tokens(calls: Sequence[e.ModelCalled]) -> Tokens | None:
    counted = [call.tokens for call in calls if call.tokens]
    if len(counted) < len(calls):
        return None

    def total(counts: list[int | None]) -> int | None:
        """A provider leaves out a kind of token that a call didn't use, but one never sent is not known to be 0."""
        return sum(filter(None, counts)) if not counts or any(count is not None for count in counts) else None

    return Tokens(
        input=sum(tokens.input for tokens in counted),
        output=sum(tokens.output for tokens in counted),
        cache_read=total([tokens.cache_read for tokens in counted]),
        cache_write=total([tokens.cache_write for tokens in counted]),
        reasoning=total([tokens.reasoning for tokens in counted]),
    )
