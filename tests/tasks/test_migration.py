"""The migration family's drills, in this process and through the judge."""

import pytest

from milepost.records.record import Workload
from milepost.tasks.migration.checks import drills
from milepost.tasks.migration.checks.exam import run_drills
from milepost.tasks.migration.checks.trusted import Trusted
from milepost.tasks.migration.design import compose
from milepost.tasks.migration.plan import Plans
from milepost.tasks.migration.sources import repositories

DRILLS = [drills.ship, drills.replica_by_replica, drills.back_after_backfill]


@pytest.mark.parametrize("workload", Workload)
def test_every_release_has_a_step_due_and_groundwork_has_a_release_to_go_in(workload):
    for seed in range(100):
        design = compose(workload, seed)
        due = {number for it in design.bookings for number in (it.introduced, it.retired)}
        assert due == set(range(1, design.releases + 1))
        assert all(it.announced < it.introduced for it in design.bookings if it.change.prepare)


@pytest.mark.parametrize("change", ["reserve-units", "charge-reference", "member-key"])
def test_skipped_groundwork_passes_its_release_and_fails_the_next(change):
    design = compose(Workload.HIGH, 1)
    plans = Plans(design)
    (number,) = (it.introduced for it in design.bookings if it.change.id == change)
    line = [Trusted(repositories(design, it, {change: "unprepared"})) for it in range(1, number + 1)]
    assert not any(run_drills(plans.at(number - 1), line[:-1], DRILLS).values())
    assert any(run_drills(plans.at(number), line, DRILLS).values())


def test_a_broken_earlier_release_is_not_blamed_on_this_one():
    plans = Plans(compose(Workload.LOW, 1))
    line = [Trusted({}), Trusted(plans.reference[2])]
    assert run_drills(plans.at(2), line, DRILLS) == dict.fromkeys(DRILLS, "")


@pytest.mark.parametrize("source", ["def (", "import os\nos._exit(0)", "def handle(ctx, *_):\n    ctx.put(1, 2, 3)"])
def test_garbled_work_is_rejected_with_its_figures(court, source):
    trial = court("migration", "low", 1)
    finding = trial.judge(trial.milestones[0], {"repos/billing/service.py": source})["release-01/rollout"]
    assert not finding.abnormal
    assert finding.figures == {"rollouts_run": 3, "rollouts_held": 0}


def test_a_service_that_fails_by_itself_is_named_by_the_unit_check(court):
    trial = court("migration", "low", 1)
    first, path = trial.milestones[0], "repos/billing/service.py"
    source = trial.reference(first)[path] + "\n\ndef handle(ctx, method, request):\n    return {}\n"
    finding = trial.judge(first, {path: source})["release-01/unit"]
    assert not finding.passed
    assert not finding.abnormal
    assert "billing" in finding.feedback
