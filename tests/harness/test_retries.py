"""Seeing a trial through its sittings, on a time that passes only in sleep."""

from datetime import UTC, datetime
from itertools import pairwise
from types import SimpleNamespace

import pytest

from milepost.harness import trial_runner
from milepost.harness.ending import INTERRUPTED, Ending
from milepost.harness.limits.ledger import Spend
from milepost.harness.limits.run_limits import RunLimits
from milepost.records import events as e
from milepost.records.plan import Caps
from milepost.records.record import Outcome
from milepost.records.run_folder import MEMORY
from support.scored_runs import RATES, trial

NOW = datetime(2025, 1, 1, tzinfo=UTC)
ERROR = e.TrialEnded(outcome=Outcome.ERROR, reason="lost")
ACCEPTED, BROKEN = Ending(e.TrialEnded(outcome=Outcome.ACCEPTED)), Ending(ERROR)
SANDBOX_LOST, ENGINE_LOST = Ending(ERROR, may_pass=True), Ending(ERROR, may_pass=True, stops_the_run=True)


@pytest.fixture
def sat(tmp_path, monkeypatch):
    def sat(*endings, retries=3, earlier=(), stopped_at=None):
        seen = SimpleNamespace(now=100, sittings=[], notes=[], limits=RunLimits(Caps(), Spend()))
        events = [e.TrialStarted(trial_id="t", started=NOW), *(ending.event for ending in earlier)]

        def sleep(seconds):
            seen.now += seconds
            if stopped_at and seen.now >= stopped_at:
                seen.limits.stop("interrupted")

        def sit(shared, slot):
            events.append((ending := endings[len(seen.sittings)]).event)
            seen.sittings.append(seen.now)
            return ending

        monkeypatch.setattr(trial_runner, "time", SimpleNamespace(monotonic=lambda: seen.now, sleep=sleep))
        monkeypatch.setattr(trial_runner, "read_events", lambda _: [e.LoggedEvent(at=0, event=it) for it in events])
        monkeypatch.setattr(trial_runner, "why_unmetered", lambda *_: None)
        shared = SimpleNamespace(
            ready=SimpleNamespace(
                settings=SimpleNamespace(retries=retries), rates=RATES, stage=SimpleNamespace(backend=None)
            ),
            limits=seen.limits,
            watcher=SimpleNamespace(note=seen.notes.append),
            folder_of=lambda slot: tmp_path,
            heading=lambda slot: trial(),
            open_journal=lambda slot: SimpleNamespace(folder=tmp_path, seal=lambda record: record),
        )
        (tmp_path / MEMORY).mkdir(exist_ok=True)
        slot = SimpleNamespace(id="t", agent=None, task=SimpleNamespace(milestones=()))
        record = trial_runner.run_trial(shared, slot, sit)
        seen.outcome, seen.remembers = record and record.outcome, (tmp_path / MEMORY).exists()
        return seen

    return sat


def test_retries_come_after_1_4_16_and_then_60_seconds_until_they_are_spent(sat):
    seen = sat(*[SANDBOX_LOST] * 9, retries=5)
    waits = [later - earlier for earlier, later in pairwise(seen.sittings)]
    assert waits == pytest.approx([1, 4, 16, 60, 60], abs=0.11)
    assert seen.notes[1] == "t: lost. It goes on in 4 s (retry 2 of 5)."
    assert (seen.outcome, seen.limits.pause) == ("error", None)


@pytest.mark.parametrize(
    ("endings", "outcome", "run_pauses"),
    [
        ([ENGINE_LOST, ACCEPTED], "accepted", False),
        ([ENGINE_LOST] * 4, "error", True),
        ([BROKEN], "error", False),
        ([Ending(INTERRUPTED)], None, False),
    ],
)
def test_only_a_passing_fault_is_retried_and_only_a_trial_that_may_go_on_keeps_its_memory(
    sat, endings, outcome, run_pauses
):
    seen = sat(*endings)
    assert (len(seen.sittings), seen.outcome, seen.limits.is_pausing()) == (len(endings), outcome, run_pauses)
    assert seen.remembers is (outcome != "accepted")


def test_a_pause_cuts_the_wait_short_and_leaves_no_record(sat):
    seen = sat(*[SANDBOX_LOST] * 4, stopped_at=103)
    assert (len(seen.sittings), seen.outcome, seen.now) == (2, None, pytest.approx(103, abs=0.11))


@pytest.mark.parametrize(("earlier", "sittings"), [([BROKEN, ACCEPTED], 0), ([BROKEN], 1)])
def test_a_trial_that_ended_before_a_kill_is_played_again_only_after_an_error(sat, earlier, sittings):
    seen = sat(ACCEPTED, earlier=earlier)
    assert (len(seen.sittings), seen.outcome) == (sittings, "accepted")
