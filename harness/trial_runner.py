"""Sees one trial to its end or its pause, whatever goes wrong, and makes its record."""

import traceback
from datetime import UTC, datetime
from functools import partial

from milepost.harness.agents.protocol import Assignment, Finishing
from milepost.harness.checks.judge import BrokenCheckError
from milepost.harness.errors import HarnessError, RunPausedError
from milepost.harness.journal import Journal
from milepost.harness.planning import Slot
from milepost.harness.preparation import why_unmetered
from milepost.harness.sitting import Shared, Sitting
from milepost.records import events as e
from milepost.records.history import events_of, in_force, lost_calls
from milepost.records.record import Outcome, Record
from milepost.records.run_folder import TRIALS, read_events
from milepost.records.summary import summarize


def run_trial(shared: Shared, slot: Slot) -> Record | None:
    """None if it paused."""
    ready = shared.ready
    heading = slot.heading(ready.settings, ready.stage.backend.name, ready.controls.digest)
    keys = [route.endpoint.key for route in ready.routes]
    journal = Journal(ready.settings.out / TRIALS / slot.id, partial(_announce, shared, heading), keys)
    # A trial may have ended just before the harness was killed, with no record yet.
    endings = events_of(in_force(journal.events), e.TrialEnded)
    if (not endings or endings[-1].outcome is Outcome.ERROR) and not _sit(shared, slot, heading, journal):
        return None
    record = summarize(
        heading,
        [milestone.id for milestone in slot.task.milestones],
        read_events(journal.folder),  # as they were written, with secrets masked
        ready.rates,
        unmetered_because=why_unmetered(slot.agent, ready.stage),
    )
    return journal.seal(record)


def _announce(shared: Shared, heading: Record, event: e.Event) -> None:
    shared.watcher.on_event(event)
    if shared.notifier and isinstance(event, e.Warned):
        shared.notifier.send(heading, event)


def _sit(shared: Shared, slot: Slot, heading: Record, journal: Journal) -> bool:
    """Gives whether the trial ended."""
    for call in lost_calls(journal.events):
        journal.log(call)
    now = datetime.now(UTC)
    journal.log(e.TrialResumed(resumed=now) if journal.events else e.TrialStarted(trial_id=slot.id, started=now))
    agent = None
    ended: e.TrialEnded | e.TrialPaused
    try:
        seeds = shared.ready.settings.selection.seeds
        agent = slot.agent.kind.create(
            Assignment(slot.task, slot.attempt, slot.id, journal.folder, shared.watcher.note, seeds)
        )
        ended = Sitting(shared, slot, heading, journal).play(agent)
    except RunPausedError as pause:
        ended = e.TrialPaused(reason=str(pause))
    except HarnessError as error:
        ended = e.TrialEnded(outcome=Outcome.ERROR, reason=str(error))
        if shared.ready.stage.closed:  # its sandbox was taken from it
            ended = e.TrialPaused(reason="the run was interrupted")
        if isinstance(error, BrokenCheckError):
            journal.attach("error.log", error.output)
    except Exception as error:  # a fault of ours costs one trial, not the run
        ended = e.TrialEnded(outcome=Outcome.ERROR, reason=f"Milepost failed: {error!r}")
        journal.attach("error.log", traceback.format_exc())
    journal.log(ended)
    if isinstance(agent, Finishing):
        agent.finish()
    return isinstance(ended, e.TrialEnded)
