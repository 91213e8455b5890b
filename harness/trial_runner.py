"""Sees one trial to its end or its pause, through as many sittings as that takes, and makes its record."""

import time
from collections.abc import Callable
from itertools import count

from milepost.harness.ending import Ending
from milepost.harness.limits.run_limits import RunLimits
from milepost.harness.memory import forget
from milepost.harness.planning import Slot
from milepost.harness.shared import Shared
from milepost.harness.vetting import why_unmetered
from milepost.records import events as e
from milepost.records.history import events_of, in_force
from milepost.records.record import Outcome, Record
from milepost.records.run_folder import read_events
from milepost.records.summary import summarize

# Three retries then outlast the restart of an engine.
RETRY_SECONDS = (1, 4, 16, 60)
GLANCE_SECONDS = 0.1

Sit = Callable[[Shared, Slot], Ending]


def run_trial(shared: Shared, slot: Slot, sit: Sit) -> Record | None:
    """None if it paused."""
    # A trial may have ended just before the harness was killed, with no record yet.
    endings = events_of(in_force(read_events(shared.folder_of(slot))), e.TrialEnded)
    if (not endings or endings[-1].outcome is Outcome.ERROR) and not _sit_it_out(shared, slot, sit):
        return None
    journal = shared.open_journal(slot)
    record = summarize(
        shared.heading(slot),
        [milestone.id for milestone in slot.task.milestones],
        read_events(journal.folder),  # as they were written, with secrets masked
        shared.ready.rates,
        unmetered_because=why_unmetered(slot.agent, shared.ready.stage.backend),
    )
    if record.outcome is not Outcome.ERROR:
        forget(journal)
    return journal.seal(record)


def _sit_it_out(shared: Shared, slot: Slot, sit: Sit) -> bool:
    """Gives whether the trial ended."""
    retries = shared.ready.settings.retries
    for retry in count(1):
        ending = sit(shared, slot)
        if not ending.may_pass or retry > retries:
            break
        seconds = RETRY_SECONDS[min(retry, len(RETRY_SECONDS)) - 1]
        cause = str(ending.event.reason).rstrip(".")
        shared.watcher.note(f"{slot.id}: {cause}. It goes on in {seconds} s (retry {retry} of {retries}).")
        if not _wait(shared.limits, seconds):
            return False
    if ending.stops_the_run:
        shared.limits.stop(str(ending.event.reason))
    return isinstance(ending.event, e.TrialEnded)


def _wait(limits: RunLimits, seconds: float) -> bool:
    """Gives whether the run is still going."""
    until = time.monotonic() + seconds
    while not limits.is_pausing() and time.monotonic() < until:
        time.sleep(GLANCE_SECONDS)
    return not limits.is_pausing()
