"""The logistic fit, and the interval of a horizon."""

from math import log, sqrt

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import binom

from milepost.scorers import logistic
from milepost.scorers.curve import banded
from milepost.scorers.figures import Figure, Unit
from milepost.scorers.horizons import FitSettings, Weights, _Cells, horizons


def horizon(tasks, key="horizon_50"):
    """A task is its family, its x, and its trials' results."""
    rows = [(f"t{at:03}", family, x, flag) for at, (family, x, flags) in enumerate(tasks) for flag in flags]
    return horizons(pd.DataFrame(rows, columns=["task", "family", "x", "flag"]), FitSettings())[key]


def test_two_points_are_fitted_exactly_in_every_sample():
    passes, fails = np.array([[9.0, 2], [0.999, 0.002]]), np.array([[1.0, 6], [0.001, 0.001]])
    intercept, slope = logistic.fit(np.array([1.0, 4]), passes, fails, 0)
    assert intercept + slope == pytest.approx([log(9), log(999)], rel=1e-5)
    assert intercept + 4 * slope == pytest.approx([log(1 / 3), log(2)], rel=1e-5)


def test_the_penalty_holds_back_the_slope_alone_however_many_trials_there_are():
    """With a pass at −1 and a fail at 1, the loss is log(1 + eᵇ) + penalty·b²/2."""
    passes = np.array([[1.0, 0], [50, 0]])
    intercept, slope = logistic.fit(np.array([9.0, 11]), passes, passes[:, ::-1], 0.3)
    expected = brentq(lambda b: expit(b) + 0.3 * b, -9, 0)
    assert (slope, intercept) == (pytest.approx([expected] * 2), pytest.approx([-10 * expected] * 2))


def test_a_fit_settles_where_a_whole_newton_step_would_overshoot():
    x, passes, fails = np.array([0.0, 1, 40]), np.array([[1000.0, 1, 0]]), np.array([[1.0, 1, 30]])
    intercept, slope = logistic.fit(x, passes, fails, 0)
    assert (intercept[0], slope[0]) == pytest.approx((log(1000), -log(1000)), rel=1e-4)


def test_a_horizons_interval_holds_the_middle_95_percent_of_resampled_trials():
    """In one family, tasks that pass 80% of 200 at x = 1 and 20% at x = 16, so that only the trials' draws matter."""
    found = horizon([("f", x, [1] * passes + [0] * (10 - passes)) for x, passes in [(1, 8), (16, 2)] * 20])
    rng = np.random.default_rng(1)
    near, far = (
        np.log(it / (1 - it)) for it in (binom.rvs(200, p, size=20_000, random_state=rng) / 200 for p in (0.8, 0.2))
    )
    assert found.value == pytest.approx(4)
    assert (found.low, found.high) == pytest.approx(np.quantile(16 ** (near / (near - far)), [0.025, 0.975]), rel=0.03)


def test_tasks_are_resampled_alike_in_one_family_or_none_and_families_as_wholes():
    def ends(family):
        """A quarter of the tasks are too hard at any size, and a quarter too easy."""
        kinds = [(1, 1), (16, 0), (1, 1), (16, 0), (1, 0), (16, 0), (1, 1), (16, 1)]
        found = horizon([(family(at % 8 // 2), x, [flag]) for at, (x, flag) in enumerate(kinds * 25)])
        return found.low, found.high

    # At each size the log odds, ±log 3, have an error of 1/√(100·¾·¼).
    margin = 16 ** (1.96 * sqrt(2 / (100 * 3 / 16)) / (4 * log(3)))
    assert ends(lambda kind: None) == pytest.approx((4 / margin, 4 * margin), rel=0.06)
    assert ends(lambda kind: "f") == pytest.approx((4 / margin, 4 * margin), rel=0.06)
    low, high = ends(str)
    assert (low or 0) < 1.5
    assert (high or 99) > 11


@pytest.mark.parametrize(
    ("results", "ends"),
    [
        ({1: [1], 2: [1], 8: [1, 0], 32: [0], 64: [0]}, (2, 32)),
        ({8: [1, 1, 1, 0], 32: [0]}, (None, 32)),
        ({2: [1], 8: [1, 0, 0, 0]}, (2, None)),
    ],
)
def test_where_passes_and_fails_only_touch_the_interval_reaches_the_sizes_that_leave_no_doubt(results, ends):
    found = horizon([(None, x, flags) for x, flags in results.items()] * 20)
    assert (found.low, found.high) == ends


@pytest.mark.parametrize(("near", "far", "key"), [(9, 8, "horizon_50"), (2, 1, "horizon_50"), (7, 6, "horizon_80")])
def test_a_curve_that_may_not_fall_leaves_its_interval_open_on_the_side_of_its_rate(near, far, key):
    found = horizon([(None, x, [1] * it + [0] * (10 - it)) for x, it in [(1, near), (16, far)] * 5], key)
    assert found.extrapolated
    assert (found.low is None, found.high is None) == (found.value < 1, found.value > 16)


def test_minutes_are_shown_at_the_nearest_power_of_two():
    assert list(banded(pd.DataFrame({"human_minutes": [0.5, 5, 6, 100]}))["human_minutes"]) == [0.5, 4, 8, 128]


def test_samples_with_one_size_or_one_result_have_no_horizon_within_the_axis():
    """Of two tasks, half the samples hold only one."""
    found = horizon([(None, 1, [1] * 9 + [0]), (None, 16, [1] + [0] * 9)])
    assert (found.value, found.low, found.high, found.extrapolated) == (pytest.approx(4), None, None, False)


def test_resampling_in_batches_gives_much_the_same_interval(monkeypatch):
    tasks = [(None, x, [flag]) for x, flags in [(1, "1110"), (16, "1000")] for flag in map(int, flags * 20)]
    whole = horizon(tasks)
    monkeypatch.setattr("milepost.scorers.horizons._NUMBERS_AT_ONCE", 300 * len(tasks))
    batched = horizon(tasks)
    assert (batched.low, batched.high) == pytest.approx((whole.low, whole.high), rel=0.05)


def test_a_task_with_no_family_weighs_as_a_family_of_one():
    """At each size, four tasks of one family weigh √8 / 2 together, and the other result's task weighs 1."""
    family = [("f", x, flag) for x, flag in [(1, 1), (16, 0)] * 4]
    rows = [(f"t{at}", *row) for at, row in enumerate([(None, 1, 0), (None, 16, 1), *family])]
    found = horizons(pd.DataFrame(rows, columns=["task", "family", "x", "flag"]), FitSettings(Weights.FAMILY, 0))
    assert found["horizon_80"].value == pytest.approx(4 ** (1 - log(4) / log(sqrt(2))))


def test_a_rare_sample_with_no_curve_does_not_void_the_others():
    """One sample in 128 holds a single size."""
    found = horizon([(None, x, [1] * passes + [0] * (20 - passes)) for x, passes in [(1, 17), (16, 3)] * 4])
    assert 2 < found.low < 4 < found.high < 8


def test_a_pair_of_tasks_in_one_family_is_resampled_too():
    assert horizon([("f", 1, [1] * 9 + [0]), ("f", 16, [1] + [0] * 9)]).high is None


def test_one_trial_has_no_horizon():
    assert horizon([(None, 1, [1])]) == Figure(Unit.NUMBER, reason="every trial passed")


def test_an_interval_stays_open_past_a_gap_if_samples_hold_only_one_side_of_it():
    found = horizon([(None, 1, [1]), (None, 16, [0])])
    assert (found.value, found.low, found.high) == (pytest.approx(4), None, None)


def cells_at(*sizes):
    rows = [(f"t{at}", None, x, 1) for at, x in enumerate(sizes)]
    return _Cells.of(pd.DataFrame(rows, columns=["task", "family", "x", "flag"]), Weights.TASK)


@pytest.mark.parametrize("penalty", [0, 1e-6])
def test_a_sample_with_no_curve_has_its_horizon_past_the_axis_if_its_rate_reaches_the_level(penalty):
    samples = [
        # Passes and trials at each of two sizes, and the signs of the two horizons.
        ([9, 1], [9, 1], [1, 1]),
        ([1, 9], [1, 9], [1, 1]),
        ([0, 0], [9, 1], [-1, -1]),
        ([0, 0], [1, 9], [-1, -1]),
        ([7, 0], [10, 0], [1, -1]),
        ([0, 3], [0, 10], [-1, -1]),
        ([5, 5], [10, 10], [1, -1]),
        ([8, 8], [10, 10], [1, 1]),
    ]
    passes, trials, signs = np.array(samples, float).transpose(1, 0, 2)
    found = cells_at(1, 16).crossings(passes, trials, penalty)
    assert np.column_stack([found["horizon_50"], found["horizon_80"]]).tolist() == (signs * np.inf).tolist()


def test_batches_make_up_a_thousand_resamples(monkeypatch):
    sizes, resample = [], _Cells.resample
    monkeypatch.setattr(_Cells, "resample", lambda self, rng, times: sizes.append(times) or resample(self, rng, times))
    monkeypatch.setattr("milepost.scorers.horizons._NUMBERS_AT_ONCE", 1200)
    horizon([(None, 1, [1, 1, 0]), (None, 16, [1, 0, 0])])
    assert sizes == [600, 400]


def test_a_penalised_fit_that_overshoots_still_ends_where_the_loss_is_level():
    x, passes, fails = np.array([0.0, 1, 20]), np.array([[1000.0, 0, 0]]), np.array([[30.0, 3, 30]])
    (intercept,), (slope,) = logistic.fit(x, passes, fails, 0.001)
    (excess,) = ((passes + fails) * expit(intercept + slope * x) - passes) / 1063
    assert (excess.sum(), excess @ x + 0.001 * slope) == pytest.approx((0, 0), abs=1e-9)


def test_one_samples_step_is_shortened_though_anothers_need_not_be():
    passes, fails = np.array([[1000.0, 1, 0], [1, 1, 1]]), np.array([[1.0, 1, 30], [1, 1, 1]])
    assert logistic.fit(np.array([0.0, 1, 40]), passes, fails, 0)[1] == pytest.approx([-log(1000), 0], rel=1e-4)
