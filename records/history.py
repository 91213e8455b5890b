"""Reads a trial's events, which may span several sittings."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from milepost.records import events as e
from milepost.records.events import InterventionKind, LoggedEvent

Wanted = TypeVar("Wanted")

SET_ASIDE = ".paused"  # in the name of a checkpoint of work that was not submitted
INTERRUPTED = "the run was interrupted during a request, which may have been billed"

# What a resumed trial does again. Spend and steps are never among these.
_REDONE = (
    *(e.AgentStopped, e.Submitted, e.Judged, e.RolledBack, e.Checkpointed),
    *(e.MilestoneEnded, e.MilestoneStarted, e.TrialEnded, e.Sealed),
)


def events_of(log: Iterable[LoggedEvent], kind: type[Wanted]) -> list[Wanted]:
    return [line.event for line in log if isinstance(line.event, kind)]


def in_force(log: Iterable[LoggedEvent]) -> list[LoggedEvent]:
    """The log less what was done again after an interruption, so that nothing counts twice."""
    kept: list[LoggedEvent] = []
    asked_in_vain: dict[int, LoggedEvent] = {}  # of a script, in work that was lost
    for line in log:
        match line.event:
            case e.TrialResumed():
                cut = _resumption_point(kept)
                kept[cut:] = [later for later in kept[cut:] if not _is_redone(later.event)]
                asked_in_vain |= {id(later): later for later in kept[cut:] if _request_in(later)}
            case e.MilestoneStarted():
                asked_in_vain.clear()
            case e.Intervened() if request := _request_in(line):
                if first := next((it for it in asked_in_vain.values() if _request_in(it) == request), None):
                    kept.remove(asked_in_vain.pop(id(first)))
        kept.append(line)
    return kept


def less_lost_work(log: Sequence[LoggedEvent]) -> list[LoggedEvent]:
    """Of a log in force, what counts against the trial's own limits. The agent has to do lost work again."""
    kept: list[LoggedEvent] = []
    for line in log:
        if isinstance(line.event, e.TrialResumed):
            lost = kept[(cut := _resumption_point(kept)) :]
            # An agent with no model takes one step a round, and does not take it again.
            has_model = any(not request.oversight for request in events_of(lost, e.ModelRequested))
            spared = (e.TrialStarted, e.TrialResumed) if has_model else (e.TrialStarted, e.TrialResumed, e.StepTaken)
            kept[cut:] = [later for later in lost if isinstance(later.event, spared)]
        kept.append(line)
    return kept


def of_last_milestone(log: Sequence[LoggedEvent]) -> list[e.Event]:
    events = [line.event for line in log]
    return events[max((at for at, event in enumerate(events) if isinstance(event, e.MilestoneStarted)), default=0) :]


def of_last_round(log: Sequence[LoggedEvent]) -> list[e.Event]:
    """A round that a supervisor cut short begins again under the same number."""
    events = of_last_milestone(log)
    starts = [(event.round, at) for at, event in enumerate(events) if isinstance(event, e.RoundStarted)]
    return events[next((at for number, at in starts if number == starts[-1][0]), 0) :]


def lost_calls(log: Sequence[LoggedEvent]) -> list[e.ModelCalled]:
    """An ending for each request that was on its way when the harness was killed."""
    ended = {line.event.request for line in log if isinstance(line.event, e.ModelCalled | e.ModelDeclined)}
    return [
        e.ModelCalled(
            request=sent.request,
            model=sent.model,
            role=sent.role,
            oversight=sent.oversight,
            tokens=None,
            usd=None,
            unknown_because=INTERRUPTED,
            seconds=0,
            used=False,
        )
        for sent in events_of(log, e.ModelRequested)
        if sent.request not in ended
    ]


def _resumption_point(log: Sequence[LoggedEvent]) -> int:
    """Just after the last round's submission was saved; failing that, after the last that was saved of its work."""
    began = max((at for at, line in enumerate(log) if isinstance(line.event, e.RoundStarted)), default=-1)
    point, submitted = began + 1, False
    for at, line in enumerate(log[point:] if began >= 0 else (), point):
        match line.event:
            case e.Submitted():
                submitted = True
            case e.Checkpointed() if submitted:
                return at + 1
            case e.Checkpointed(name=name) if SET_ASIDE in name:
                point = at + 1
            case e.Judged():  # a workspace that could not be saved
                break
    return point


def _request_in(line: LoggedEvent) -> tuple[InterventionKind, str] | None:
    """A request that no real person spent time on. A question goes by its answer, since it may be reworded."""
    if not (isinstance(event := line.event, e.Intervened) and event.request and not event.by):
        return None
    return event.kind, (event.kind is InterventionKind.ANSWER and event.reply) or event.request


def _is_redone(event: e.Event) -> bool:
    rework = isinstance(event, e.Intervened) and event.kind in (InterventionKind.HINT, InterventionKind.REPAIR)
    decided = isinstance(event, e.Reviewed) and (
        event.reason is e.HoldReason.MILESTONE or event.act is not e.Act.CONTINUE
    )
    return rework or decided or isinstance(event, _REDONE)
