from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit

from milepost.records.errors import InputError
from milepost.records.record import MilestoneRecord, MilestoneStatus
from milepost.scorers.curve import Axis, curve
from milepost.scorers.horizons import FitSettings, Weights
from milepost.scorers.metrics import METRICS
from milepost.scorers.table import tabulate
from support.scored_runs import helped, run_of, trial


def fitted(records, weights=Weights.TASK, penalty=1e-6, metric="pass_rate", axis=Axis.HUMAN_MINUTES):
    [group] = curve(tabulate([run_of(records)]), axis, METRICS[metric], FitSettings(weights, penalty))
    return group


def at(passes_by_minutes, attempts=10):
    return [
        trial(f"t{minutes}", "accepted" if n < passes else "failed", human_minutes=minutes)
        for minutes, passes in passes_by_minutes.items()
        for n in range(attempts)
    ]


@pytest.fixture(scope="module")
def uneven():
    """The true 50% horizon is 32 minutes."""
    rng = np.random.default_rng(0)
    return [
        trial(
            f"t{task}",
            "accepted" if rng.random() < expit(5 - np.log2(minutes)) else "failed",
            human_minutes=float(minutes),
            family=f"f{int(task**0.5)}",
        )
        for task, minutes in enumerate(2 ** rng.uniform(0, 10, 80))
        for _ in range(rng.integers(1, 6))
    ]


@pytest.mark.parametrize(("weights", "penalty"), [(Weights.TASK, 0), (Weights.FAMILY, 0.1)])
def test_horizons_match_a_direct_minimisation_of_the_weighted_loss(uneven, weights, penalty):
    attempts = Counter(record.task_id for record in uneven)
    sizes = Counter({record.task_id: record.family for record in uneven}.values())
    power = 0.5 if weights is Weights.FAMILY else 0
    weight = np.array([1 / attempts[record.task_id] / sizes[record.family] ** power for record in uneven])
    x = np.log2([record.human_minutes for record in uneven])
    sign = np.array([1 if record.outcome == "accepted" else -1 for record in uneven])

    def loss(theta):
        losses = np.logaddexp(0, -sign * (theta[0] + theta[1] * x))
        return np.average(losses, weights=weight) + penalty * theta[1] ** 2 / 2

    a, b = minimize(loss, [0, 0], tol=1e-10).x
    metrics = fitted(uneven, weights, penalty).metrics
    assert metrics["horizon_50"].value == pytest.approx(2 ** (-a / b), rel=1e-4)
    assert metrics["horizon_80"].value == pytest.approx(2 ** ((logit(0.8) - a) / b), rel=1e-4)


def test_the_interval_holds_the_true_horizon_whatever_the_order_of_the_records(uneven):
    horizon = fitted(uneven).metrics["horizon_50"]
    assert horizon.low < 32 < horizon.high < 4 * horizon.low
    assert fitted(uneven[::-1]).metrics["horizon_50"] == horizon


def test_a_crossing_outside_the_data_is_flagged():
    metrics = fitted(at({1: 9, 4: 7})).metrics
    assert (metrics["horizon_50"].extrapolated, metrics["horizon_80"].extrapolated) == (True, False)


@pytest.mark.parametrize(
    ("passes", "reason"),
    [
        ({1: 10, 8: 10}, "every trial passed"),
        ({1: 0, 8: 0}, "every trial failed"),
        ({8: 5}, "one point"),
        ({1: 2, 8: 8}, "does not fall"),
        ({1: 5, 8: 5}, "does not fall"),
    ],
)
def test_there_is_no_horizon_without_a_falling_curve(passes, reason):
    horizon = fitted(at(passes)).metrics["horizon_50"]
    assert horizon.value is None
    assert reason in horizon.reason


@pytest.mark.parametrize("penalty", [0, 1e-6])
def test_a_clean_break_puts_the_horizon_in_the_gap_and_claims_no_precision(penalty):
    records = [
        trial(f"t{minutes}-{n}", "accepted" if minutes < 10 else "failed", human_minutes=minutes)
        for minutes in (4, 64)
        for n in range(30)
    ]
    horizon = fitted(records, penalty=penalty).metrics["horizon_50"]
    assert 4 < horizon.value < 64
    assert horizon.low <= 4 * 1.001
    assert horizon.high >= 64 / 1.001


def test_trials_off_the_axis_make_the_horizon_partial():
    group = fitted([*at({1: 9, 16: 1}), trial("unmeasured"), trial("t1", "error", human_minutes=1)])
    assert group.metrics["horizon_50"].value == pytest.approx(4)
    assert group.metrics["horizon_50"].unknown_trials == 1
    assert [point.keys["human_minutes"] for point in group.points] == [1, 16, None]


def test_an_undecided_rate_has_no_horizon():
    assert "not recorded" in fitted(at({1: 9, 16: 1}), metric="first_pass_rate").metrics["horizon_50"].reason


def test_an_axis_that_nobody_recorded_is_refused_with_the_ones_that_would_work():
    with pytest.raises(InputError, match="Try --x human_minutes"):
        fitted(at({1: 9}), axis=Axis.STEPS)


def stepped(steps, outcome="accepted", task=None, **fields):
    return trial(task or f"t{steps}", outcome, steps=steps, **fields)


def rates_by_allowance(group):
    return {point.keys["steps"]: point.metrics["pass_rate"].value for point in group.points}


def test_a_trial_passes_at_each_allowance_that_it_stayed_within():
    group = fitted([stepped(2), stepped(3), stepped(8), stepped(13), stepped(5, "failed")], axis=Axis.STEPS)
    assert rates_by_allowance(group) == pytest.approx({2: 0.2, 4: 0.4, 8: 0.6, 16: 0.8})
    assert [group.metrics[key].value for key in ("horizon_50", "horizon_80")] == [8, 13]


def test_the_steps_needed_have_an_interval_and_none_reach_a_rate_that_the_agent_never_does():
    records = [stepped(steps, "accepted" if steps <= 70 else "failed") for steps in range(1, 101)]
    metrics = fitted(records, axis=Axis.STEPS).metrics
    # Wilson's interval first reaches up to a half at 41 of 100, and down to it at 60.
    assert (metrics["horizon_50"].low, metrics["horizon_50"].value, metrics["horizon_50"].high) == (41, 50, 60)
    assert metrics["horizon_80"].reason == "the rate never reaches 80%"


def test_a_trial_under_a_low_limit_says_nothing_of_higher_allowances():
    records = [stepped(4, "failed", "t", step_limit=4), stepped(7, task="t", step_limit=100)]
    assert rates_by_allowance(fitted(records, axis=Axis.STEPS)) == {4: 0, 8: 1}


def test_a_pass_with_no_count_of_steps_leaves_the_allowance_curve_unknown():
    group = fitted([stepped(4), stepped(None)], axis=Axis.STEPS)
    assert rates_by_allowance(group) == {4: None}
    assert "not recorded" in group.metrics["horizon_50"].reason


def test_whole_tasks_fail_more_as_they_grow_while_their_milestones_do_not():
    def attempt(task, hints):
        done = [
            MilestoneRecord(id=str(at), status=MilestoneStatus.PASSED, interventions=helped(hints=it))
            for at, it in enumerate(hints)
        ]
        return trial(task, milestone_count=len(hints), milestones=tuple(done), interventions=helped(hints=sum(hints)))

    records = [attempt(f"t{size}", hints) for size in (1, 3) for hints in product((0, 1), repeat=size)]
    points = fitted(records, axis=Axis.MILESTONES).points
    keys = ("first_pass_rate", "milestone_first_pass_rate")
    assert [[point.metrics[key].value for key in keys] for point in points] == [[0.5, 0.5], [0.125, 0.5]]


def test_a_horizon_of_cost_is_refused():
    with pytest.raises(InputError, match="rate of success"):
        fitted(at({1: 9}), metric="total_cost")


def test_a_trial_of_no_steps_or_one_is_within_the_first_allowance():
    assert rates_by_allowance(fitted([stepped(0), stepped(3)], axis=Axis.STEPS)) == {1: 0.5, 2: 0.5, 4: 1}
    assert rates_by_allowance(fitted([stepped(3)], axis=Axis.STEPS)) == {2: 0, 4: 1}


def test_a_task_of_no_milestones_is_off_the_axis():
    horizon = fitted([trial(milestone_count=0)], axis=Axis.MILESTONES).metrics["horizon_50"]
    assert (horizon.reason, horizon.unknown_trials) == ("milestones not recorded", 1)


def test_any_metric_can_be_shown_by_workload():
    group = fitted([trial(workload="low", rollbacks=2)], axis=Axis.WORKLOAD, metric="rollbacks")
    assert (group.keys, group.metrics["rollbacks"].value) == ({"agent": "alpha", "workload": "low"}, 2)


@pytest.mark.parametrize(("axis", "said"), [(Axis.STEPS, "by their limit"), (Axis.MILESTONES, "needs no axis")])
def test_limits_on_steps_are_offered_only_in_place_of_the_steps_taken(axis, said):
    with pytest.raises(InputError, match=said):
        fitted([trial(step_limit=5), trial()], axis=axis)
