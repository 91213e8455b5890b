"""Each kind of figure and its interval, against its formula written out plainly."""

from math import exp, nan, sqrt
from operator import itemgetter
from statistics import mean, stdev

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, t

from milepost.scorers.estimators import CostPer, Mean, OwnFigure, Quantile, Rate, Repeats, Spread, Total, Variance
from milepost.scorers.figures import Counts, Figure, Unit
from milepost.scorers.grouping import Grouping
from milepost.scorers.intervals import divide

Z = norm.ppf(0.975)
X, Y = itemgetter("x"), itemgetter("y")


def figures(estimator, *agents, families=None, **more):
    """An agent is a list of tasks, and a task a list of its trials' `x`. None is an error, which cost nothing."""
    rows = [
        (agent, f"t{task}", families[task] if families else None, x or 0, x is not None, True)
        for agent, tasks in enumerate(agents)
        for task, trials in enumerate(tasks)
        for x in trials
    ]
    table = pd.DataFrame(rows, columns=["agent", "task", "family", "x", "scored", "finished"]).assign(**more)
    return estimator(Grouping(table, ["agent"])).figures(Unit.NUMBER, ["none"] * len(agents))


def figure(estimator, tasks, **more):
    (found,) = figures(estimator, tasks, **more)
    return found


def numbers(found):
    return found.value, found.low, found.high


def wilson(rate, size):
    half = Z * sqrt(Z**2 + 4 * size * rate * (1 - rate))
    return pytest.approx((rate, *((2 * size * rate + Z**2 + it) / (2 * (size + Z**2)) for it in (-half, half))))


def size_of(rates):
    clusters, rate = len(rates), mean(rates)
    return clusters * (clusters * rate * (1 - rate) + 0.5) / (sum((it - rate) ** 2 for it in rates) + 0.5)


def log_t(tops, bottoms, less=0):
    """Student's t on the logarithm of Σ tops / Σ bottoms, with its error by the delta method."""
    ratio, count = sum(tops) / sum(bottoms), len(tops)
    error = stdev(top - ratio * bottom for top, bottom in zip(tops, bottoms, strict=True)) * sqrt(count) / sum(tops)
    margin = t.ppf(0.975, count - 1) * error
    return pytest.approx(tuple(ratio * exp(it) - less for it in (0, -margin, margin)))


MIXED = [[1, 1, 1, 1], [1, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0], [1, 1, 1, 1], [1, 1, 1, 1]]


def test_a_rate_of_repeated_tasks_has_wilsons_interval_at_the_effective_size():
    mixed, even = figures(Rate(X), MIXED, [[1, 0], [1, 0, 1, 0]] * 6)
    assert numbers(mixed) == wilson(2 / 3, size_of([1, 0.75, 0.25, 0, 1, 1]))
    # Tasks that agree so closely are held to Kish's count of the trials, each weighing 1 / (12 · its task's).
    assert numbers(even) == wilson(0.5, 1 / (12 / 24**2 + 24 / 48**2))


def test_families_are_the_clusters_where_they_differ_more_than_tasks():
    assert numbers(figure(Rate(X), MIXED, families="aabbcc")) == wilson(2 / 3, size_of([0.875, 0.125, 1]))


def test_unequal_families_get_kishs_count_and_a_task_with_none_stands_alone():
    found = figure(Rate(X), [[1]] * 4 + [[0]] * 4, families=["a"] * 4 + ["b", "b", None, None])
    shares = [4 / 8, 2 / 8, 1 / 8, 1 / 8]
    clusters = 1 / sum(it**2 for it in shares)
    spread = clusters**2 * sum((it * 0.5) ** 2 for it in shares)
    assert numbers(found) == wilson(0.5, clusters * (clusters / 4 + 0.5) / (spread + 0.5))


@pytest.mark.parametrize("other", [("b", None), (None, 0)], ids=["only errors", "no family"])
def test_one_scored_family_is_no_sample_of_families(other):
    found = figure(Rate(X), [[1], [1], [1], [other[1]]], families=["a", "a", "a", other[0]])
    assert numbers(found) == (wilson(1, 3) if other[1] is None else wilson(0.75, 4))


@pytest.mark.parametrize("costs", [[1, 3], [0, 2, 7]])
def test_a_mean_has_students_interval_on_the_logarithm_over_its_tasks(costs):
    tasks = [[cost / 2, cost * 1.5] for cost in costs]
    assert numbers(figure(Mean(X), [*tasks, [None]])) == log_t(costs, [1] * len(costs))


def test_a_means_interval_is_the_wider_of_those_by_task_and_by_family():
    assert numbers(figure(Mean(X), [[1], [2], [5], [6]], families="aabb")) == log_t([3, 11], [2, 2])
    assert numbers(figure(Mean(X), [[1], [6], [2], [5.01]], families="aabb")) == log_t([1, 6, 2, 5.01], [1] * 4)


def test_one_task_gives_a_mean_no_interval():
    assert numbers(figure(Mean(X), [[1, 3]])) == (2, None, None)


@pytest.mark.parametrize(("is_share", "expected"), [(True, wilson(0.5, 4)), (False, log_t([1, 1, 0, 0], [1] * 4))])
def test_a_tasks_own_figure_has_an_interval_over_tasks_whatever_their_families(is_share, expected):
    assert numbers(figure(OwnFigure(X, Y, is_share), [[1], [1], [0], [0]], families="aabb", y=1)) == expected


def test_cost_for_each_pass_has_the_interval_of_a_ratio_in_which_tasks_with_no_pass_count():
    assert numbers(figure(CostPer(Y), [[0.5], [2], [4, 8]], cost=X, y=[0, 1, 1, 1])) == log_t([0.5, 2, 12], [0, 1, 2])


def test_a_variance_has_the_interval_of_spend_over_budget_less_one():
    assert numbers(figure(Variance(X), [[1], [2], [9]], budget=[2, 2, 4])) == log_t([1, 2, 9], [2, 2, 4], less=1)


def test_the_spread_of_cost_is_over_tasks_with_two_scored_attempts():
    found = figure(Spread(X), [[1, 3, None], [2, 4, 9], [5]])
    assert numbers(found) == log_t([stdev([1, 3]) / 2, stdev([2, 4, 9]) / 5], [1, 1])


def test_a_total_is_unknown_with_no_finished_trial_and_has_no_interval():
    some, none = figures(Total(X), [[3]], [[4]], finished=[True, False])
    assert (some, none) == (Figure(Unit.NUMBER, 3), Figure(Unit.NUMBER, reason="none"))


@pytest.mark.parametrize(("level", "expected"), [(0.5, (50.5, 41, 60)), (0.95, (95.05, 91, 100))])
def test_a_quantiles_interval_is_that_of_the_share_below_it(level, expected):
    """The share is within 1.96·√(level·(1−level)/100) of the level: 40.2 to 59.8 of 100, or 90.7 to 99.3."""
    _, found = figures(Quantile(X, level), [[1000], [None]], [[None], *([x] for x in range(100, 0, -1))])
    assert numbers(found) == pytest.approx(expected)


def test_a_quantiles_interval_widens_where_a_tasks_times_agree():
    """Twenty tasks give a share of 28.1% to 71.9%."""
    tasks = [list(range(5 * task + 1, 5 * task + 6)) for task in range(20)]
    assert numbers(figure(Quantile(X, 0.5), tasks)) == (50.5, 29, 72)


@pytest.mark.parametrize(("count", "expected"), [(1, (1, None, None)), (3, (2, None, None)), (4, (2.5, 1, 4))])
def test_a_median_of_few_trials_has_only_the_ends_that_the_data_can_place(count, expected):
    assert numbers(figure(Quantile(X, 0.5), [[x] for x in range(1, count + 1)])) == expected


def test_pass_at_k_has_an_interval_over_its_tasks_and_bounds_for_its_errors():
    found = figure(Repeats(X, 2, every=True), [[1, 1, None], [1, 0], [None, None]])
    assert numbers(found) == wilson(0.5, 2)
    assert (found.bounds, found.unknown_trials) == (pytest.approx((1 / 9, 2 / 3)), 0)


def test_one_undecided_trial_voids_a_rate_and_pass_at_k_but_leaves_their_bounds():
    for estimator in (Rate(X), Repeats(X, 1, every=True)):
        assert figure(estimator, [[1], [nan]]) == Figure(Unit.NUMBER, reason="none", unknown_trials=1, bounds=(0.5, 1))
        assert figure(estimator, [[nan], [None]]).bounds is None


def test_a_figure_is_partial_only_with_a_value_and_trials_that_it_leaves_out():
    cases = [Figure(Unit.USD, 1), Figure(Unit.USD, unknown_trials=1), Figure(Unit.USD, 1, unknown_trials=1)]
    assert [it.partial for it in cases] == [False, False, True]
    assert (cases[0].unknown_trials, cases[0].extrapolated) == (0, False)


def test_a_single_attempt_voids_pass_at_2_and_an_error_is_never_one_of_the_passes():
    assert figure(Repeats(X, 2, every=True), [[1], [1, 1]]).value is None
    assert figure(Repeats(Y, 2, every=False), [[1, 1, 1, None]], y=[1, 0, 0, 1]).value == pytest.approx(2 / 3)


def test_one_unknown_amount_voids_a_mean_but_only_marks_a_variance():
    assert figure(Mean(X), [[1], [nan]]).value is None
    found = figure(Variance(X), [[3], [5], [None]], budget=[2, nan, 2])
    assert (found.value, found.unknown_trials) == (0.5, 1)


def test_times_tied_with_a_quantile_count_as_below_it():
    """Tasks then agree so closely that all 60 trials count, and the interval stays among the 20 that are tied."""
    tasks = [[at, at] for at in range(10)] + [[50, 100 + at] for at in range(20)]
    assert numbers(figure(Quantile(X, 0.5), tasks)) == (50, 50, 50)


def test_a_group_has_its_own_key_counts_label_and_population():
    rows = [
        (1.0, "a", "f", "accepted", "scripted"),
        (1.0, "b", "g", "failed", None),
        (1.0, "c", "g", "error", "scripted"),
        (1.0, "d", "g", "unfinished", "scripted"),
        (2.5, "a", "f", "cancelled", "simulated"),
        (nan, "a", "f", "accepted", None),
    ]
    table = pd.DataFrame(rows, columns=["steps", "task", "family", "outcome", "agent_label"])
    ended = {"scored": ~table["outcome"].isin(["error", "unfinished"]), "finished": table["outcome"] != "unfinished"}
    grouping = Grouping(table.assign(**ended), ["steps"])
    assert [repr(it["steps"]) for it in grouping.keys()] == ["1", "2.5", "None"]  # noqa: SIM118
    assert grouping.counts()[0] == Counts(3, 1, 1, tasks=3, scored_tasks=2, accepted=1, failed=1, cancelled=0)
    assert grouping.counts()[1] == Counts(1, 0, 0, tasks=1, scored_tasks=1, accepted=0, failed=0, cancelled=1)
    assert grouping.labels() == ["partly scripted", "simulated", None]
    assert grouping.populations() == ["families", "tasks", "tasks"]


def test_a_quotient_with_nothing_to_divide_by_is_unknown_and_not_infinite():
    assert list(divide(np.array([6.0, 1]), np.array([3.0, 0]))) == pytest.approx([2, nan], nan_ok=True)
