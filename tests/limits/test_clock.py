"""The agent's clock and the run's, on a time that the test moves."""

from types import SimpleNamespace

import pytest

from milepost.harness.errors import AgentStoppedError, RunPausedError
from milepost.harness.limits import clock as clocks
from milepost.harness.limits import run_limits
from milepost.harness.limits.allowance import Allowance
from milepost.harness.limits.clock import Activity, Clock
from milepost.harness.limits.ledger import Spend
from milepost.harness.limits.run_limits import RunLimits
from milepost.records.plan import Caps
from milepost.records.record import Stop


@pytest.fixture
def wall(monkeypatch):
    wall = SimpleNamespace(now=1000)
    for module in (clocks, run_limits):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: wall.now))
    return wall


def test_the_clock_runs_only_while_it_is_set_running(wall):
    clock = Clock()
    wall.now += 1
    with clock.set(running=True):
        wall.now += 2
        with clock.set(running=False):
            wall.now += 4
        wall.now += 8
    wall.now += 16
    assert clock.seconds == 2 + 8


def test_the_clock_stays_stopped_until_the_last_wait_is_over(wall):
    clock = Clock(100)
    with clock.set(running=True):
        with clock.waiting():
            wall.now += 1
            with clock.waiting():
                wall.now += 2
            wall.now += 4
        wall.now += 8
    assert clock.seconds == 108


def test_a_wait_does_not_stop_the_clock_while_other_work_goes_on(wall):
    clock = Clock()
    with clock.set(running=True), clock.waiting():
        with clock.busy():
            wall.now += 1
        wall.now += 2
    assert clock.seconds == 1


def test_an_excused_activity_gives_back_only_its_share_of_the_time(wall):
    clock, failed_call = Clock(), Activity()
    with clock.set(running=True), clock.busy(failed_call):
        wall.now += 1
        with clock.busy():
            wall.now += 10
    clock.excuse(failed_call)
    assert clock.seconds == 5


def test_a_trial_has_the_seconds_that_it_has_not_used_and_none_pass_while_it_awaits_oversight(wall):
    allowance = Allowance(RunLimits(Caps(), Spend()), Caps(seconds=10), Spend(), 4)
    with allowance.clock.set(running=True):
        with allowance.awaiting_oversight():
            wall.now += 100
        wall.now += 5.5
        assert (allowance.seconds_left, allowance.is_over()) == (0.5, False)
        wall.now += 3
    assert (allowance.seconds_left, allowance.is_over()) == (0, True)
    with pytest.raises(AgentStoppedError, match="its limit of 10 seconds") as stopped:
        allowance.require_step()
    assert stopped.value.stop is Stop.SECONDS


def test_the_run_pauses_when_its_seconds_are_up_on_the_wall_clock(wall):
    run = RunLimits(Caps(seconds=10), Spend())
    allowance = Allowance(run, Caps(), Spend(), 0)
    wall.now += 9.5
    assert not run.is_pausing()
    wall.now += 0.5
    with pytest.raises(RunPausedError, match="the run reached its limit of 10 seconds"):
        allowance.check()
    assert run.pause.limit is Stop.SECONDS
