"""Prices a trial's events."""

from collections.abc import Iterable, Iterator, Sequence
from math import fsum

from milepost.records import events as e
from milepost.records.events import LoggedEvent
from milepost.records.history import events_of
from milepost.records.rates import Rates
from milepost.records.record import Cost

ASSUMED = (e.Intervened, e.Reviewed)
PEOPLE = (*ASSUMED, e.PersonWorked)


def dollars(event: e.Event, rates: Rates) -> float | None:
    """What one event cost, or None if that is not known."""
    match event:
        case e.ModelCalled():
            return event.usd
        case e.ToolCalled(valid=True) | e.TaskToolCalled(ran=True):
            return rates.tools.get(event.tool, 0)
        case e.HostedToolUsed():
            return rates.tools[event.tool] * event.calls if event.tool in rates.tools else None
        case e.Intervened() | e.Reviewed() | e.PersonWorked():
            return _minutes(event, rates) / 60 * rates.people.usd_per_hour
        case e.SandboxClosed():
            return event.seconds / 3600 * rates.machine.sandbox_usd_per_hour
        case e.Checkpointed():
            return event.changed_bytes / 1e9 * rates.machine.storage_usd_per_gb
        case e.TrialStarted():
            return rates.operations.usd_per_trial
    return 0


def trial_cost(log: Sequence[LoggedEvent], rates: Rates, unmetered_because: str | None) -> Cost:
    events = [line.event for line in log]

    def part(*kinds: type) -> float | None:
        return _known_sum(dollars(event, rates) for event in events if isinstance(event, kinds))

    def metered(amounts: Iterable[float | None]) -> float | None:
        return None if unmetered_because else _known_sum(amounts)

    calls = [call for call in events_of(log, e.ModelCalled) if not call.oversight]
    oversight = [call.usd for call in events_of(log, e.ModelCalled) if call.oversight]
    total = metered(dollars(event, rates) for event in events)
    return Cost(
        total=total,
        model=metered(call.usd for call in calls),
        tools=part(e.ToolCalled, e.HostedToolUsed, e.TaskToolCalled),
        sandbox=part(e.SandboxClosed),
        storage=part(e.Checkpointed),
        operations=_known_sum([part(e.TrialStarted), *oversight]),
        people=part(*PEOPLE),
        people_minutes=fsum(_minutes(event, rates) for event in events if isinstance(event, PEOPLE)),
        people_assumed=part(*ASSUMED),
        retries=metered(dollars(event, rates) for event in _retried(events)),
        by_role={
            role: metered(call.usd for call in calls if call.role == role)
            for role in sorted({call.role for call in calls if call.role})
        },
        at_least=fsum(dollars(event, rates) or 0 for event in events) if total is None else None,
        at_most=metered(_highest(events, rates)) if total is None else None,
        unknown_because=unmetered_because or next(_why_unknown(events, rates), None),
    )


def _known_sum(amounts: Iterable[float | None]) -> float | None:
    listed = list(amounts)
    return None if None in listed else fsum(filter(None, listed))


def _minutes(event: e.Intervened | e.Reviewed | e.PersonWorked, rates: Rates) -> float:
    if isinstance(event, e.PersonWorked):
        return event.seconds / 60
    assumed: float = getattr(rates.people, f"{event.kind if isinstance(event, e.Intervened) else 'review'}_minutes")
    return 0 if event.by else assumed  # a real person's time is measured instead


def _retried(events: Iterable[e.Event]) -> Iterator[e.Event]:
    """Model and tool calls made after a rejection, and replies that were paid for but never used."""
    correcting = False
    for event in events:
        if isinstance(event, e.RoundStarted):
            correcting = event.round > 1
        if isinstance(event, e.ModelCalled) and event.oversight:
            continue
        wasted = isinstance(event, e.ModelCalled) and not event.used
        if wasted or (
            correcting and isinstance(event, e.ModelCalled | e.ToolCalled | e.HostedToolUsed | e.TaskToolCalled)
        ):
            yield event


def _highest(events: Sequence[e.Event], rates: Rates) -> Iterator[float | None]:
    """A call whose bill never came cost no more than was reserved for it."""
    reserved = {event.request: event.most_usd for event in events if isinstance(event, e.ModelRequested)}
    for event in events:
        unbilled = isinstance(event, e.ModelCalled) and event.tokens is None
        yield reserved.get(event.request) if unbilled and isinstance(event, e.ModelCalled) else dollars(event, rates)


def _why_unknown(events: Iterable[e.Event], rates: Rates) -> Iterator[str | None]:
    for event in events:
        if isinstance(event, e.ModelCalled) and event.usd is None:
            yield event.unknown_because
        elif isinstance(event, e.HostedToolUsed) and event.tool not in rates.tools:
            yield f"no price for the hosted tool {event.tool}"
