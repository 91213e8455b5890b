"""Works out a trial's record from its events. Nothing is counted anywhere else."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import fsum
from typing import TypeVar

from msgspec.structs import replace

from milepost.records import events as e
from milepost.records.events import InterventionKind, LoggedEvent
from milepost.records.rates import Rates
from milepost.records.record import (
    Cost,
    Interventions,
    MilestoneRecord,
    MilestoneStatus,
    Record,
    RoundRecord,
    Tokens,
    ToolCalls,
)

Wanted = TypeVar("Wanted")

UNMETERED = "the agent ran outside a sandbox, where its model calls can't be seen"


def summarize(
    heading: Record, milestones: Sequence[str], log: Sequence[LoggedEvent], rates: Rates, *, metered: bool
) -> Record:
    """Fills in `heading`, which holds what was known before the trial began."""
    ended = _of(log, e.TrialEnded)[-1]
    submissions = _of(log, e.Submitted)
    stops = _of(log, e.AgentStopped)
    calls = _of(log, e.ModelCalled)
    return replace(
        heading,
        outcome=ended.outcome,
        reason=ended.reason,
        stopped_by=stops[0].stop if stops else None,
        crashes=len(_of(log, e.AgentCrashed)),
        milestones=_milestones(milestones, log),
        rejections=sum(not judged.passed for judged in _of(log, e.Judged)),
        rollbacks=len(_of(log, e.RolledBack)),
        interventions=_interventions(log),
        claim=submissions[-1].claim if submissions else None,
        steps=len(_of(log, e.StepTaken)),
        tokens=_tokens(calls) if metered else None,
        tool_calls=_tool_calls(_of(log, e.ToolCalled)) if calls else None,
        priced_as=tuple(sorted({call.priced_as for call in calls if call.priced_as})),
        cost=_cost(log, rates, metered=metered),
        started=_of(log, e.TrialStarted)[0].started,
        seconds=log[-1].at,
        agent_seconds=fsum(worked.seconds for worked in _of(log, e.AgentWorked)),
    )


def person_minutes(kind: InterventionKind, rates: Rates) -> float:
    minutes: float = getattr(rates.people, f"{kind}_minutes")
    return minutes


def dollars(event: e.Event, rates: Rates) -> float | None:
    """What one event cost, or None if that is not known."""
    match event:
        case e.ModelCalled():
            return event.usd
        case e.Intervened():
            return person_minutes(event.kind, rates) / 60 * rates.people.usd_per_hour
        case e.SandboxClosed():
            return event.seconds / 3600 * rates.machine.sandbox_usd_per_hour
        case e.Checkpointed():
            return event.changed_bytes / 1e9 * rates.machine.storage_usd_per_gb
    return 0


def _of(log: Iterable[LoggedEvent], kind: type[Wanted]) -> list[Wanted]:
    return [line.event for line in log if isinstance(line.event, kind)]


def _known_sum(amounts: Iterable[float | None]) -> float | None:
    listed = list(amounts)
    return None if None in listed else fsum(filter(None, listed))


def _cost(log: Sequence[LoggedEvent], rates: Rates, *, metered: bool) -> Cost:
    model, people, sandbox, storage = (
        _known_sum(dollars(line.event, rates) for line in log if isinstance(line.event, kind))
        for kind in (e.ModelCalled, e.Intervened, e.SandboxClosed, e.Checkpointed)
    )
    model = model if metered else None
    unpriced = (call.unknown_because for call in _of(log, e.ModelCalled) if call.usd is None)
    return Cost(
        total=_known_sum([model, people, sandbox, storage]),
        model=model,
        tools=0,  # no tool of the harness is paid for
        sandbox=sandbox,
        storage=storage,
        people=people,
        people_minutes=fsum(person_minutes(help_.kind, rates) for help_ in _of(log, e.Intervened)),
        people_assumed=True,
        at_least=fsum(dollars(line.event, rates) or 0 for line in log) if model is None else None,
        unknown_because=next(unpriced, None) if metered else UNMETERED,
    )


def _interventions(log: Sequence[LoggedEvent]) -> Interventions:
    helps = _of(log, e.Intervened)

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


def _tool_calls(calls: Sequence[e.ToolCalled]) -> ToolCalls:
    after_failure = [second for first, second in pairwise(calls) if not first.successful]
    return ToolCalls(
        total=len(calls),
        valid=sum(call.valid for call in calls),
        successful=sum(call.successful for call in calls),
        followed_failure=len(after_failure),
        recovered=sum(call.successful for call in after_failure),
    )
