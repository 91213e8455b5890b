"""Rewrites a trial's events by a ruling. Whatever was spent stays, at the time that it was spent."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from milepost.harness.recording import RecordedRound, Recording
from milepost.harness.regrade.rules import Ruling
from milepost.records import events as e
from milepost.records.events import LoggedEvent
from milepost.records.history import events_of

_SPEND = (
    *(e.StepTaken, e.ModelRequested, e.ModelDeclined, e.ModelCalled, e.CallRefused, e.ToolCalled, e.HostedToolUsed),
    *(e.AgentWorked, e.PersonWorked, e.Checkpointed, e.SandboxClosed, e.Diverged),
    *(e.BoundsWidened, e.TaskToolCalled, e.Graded, e.Refused),
)


def rewritten(recording: Recording, ruling: Ruling) -> list[LoggedEvent]:
    lines = list(recording.opening)
    for each in recording.rounds:
        if each.name not in ruling.counted:
            lines += _spend(each.lines)
        elif each.name in ruling.sequels:
            lines += _with_sequel(each, ruling)
        else:
            lines += (
                replace(line, event=ruling.verdicts[each.name]) if isinstance(line.event, e.Judged) else line
                for line in each.lines
            )
    ended = ruling.ended or events_of(recording.log, e.TrialEnded)[-1]
    kept = [line for line in lines if not isinstance(line.event, e.TrialEnded | e.Sealed)]
    return [*kept, LoggedEvent(at=recording.log[-1].at, event=ended)]


def _with_sequel(current: RecordedRound, ruling: Ruling) -> Iterator[LoggedEvent]:
    lines = current.lines
    cut = next((at for at, line in enumerate(lines) if isinstance(line.event, e.Judged | e.TrialEnded)), len(lines) - 1)
    yield from lines[:cut]
    already = events_of(lines[:cut], e.AgentStopped)
    for event in (ruling.verdicts.get(current.name), *ruling.sequels[current.name]):
        if event and event not in already:
            yield LoggedEvent(at=lines[cut].at, event=event)
    yield from _spend(lines[cut:])


def _spend(lines: Iterable[LoggedEvent]) -> Iterator[LoggedEvent]:
    return (line for line in lines if isinstance(line.event, _SPEND))
