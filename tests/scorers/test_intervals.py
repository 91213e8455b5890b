import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from support.coverage_simulation import World, cost_coverage, rate_coverage
from support.scored_runs import figure_of, groups_of, tally, trial


def interval(records):
    figure = figure_of(records, "pass_rate")
    return figure.low, figure.high


def wilson(passes, trials):
    return pytest.approx(tuple(binomtest(passes, trials).proportion_ci(method="wilson")))


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 40), st.integers(1, 40))
def test_one_trial_a_task_gives_wilsons_interval(passes, fails):
    assert interval(tally(passes, fails)) == wilson(passes, passes + fails)


@pytest.mark.parametrize("passes", [0, 4, 10])
def test_repeats_that_always_agree_add_nothing(passes):
    assert interval([record for _ in range(8) for record in tally(passes, 10 - passes)]) == wilson(passes, 10)


def test_repeats_are_worth_no_more_than_independent_trials():
    assert interval([*tally(50, 0), *tally(0, 50)]) == wilson(50, 100)


def test_families_that_pass_or_fail_whole_count_as_one_each():
    records = [trial(f"t{n}", "accepted" if n < 20 else "failed", family=f"f{n // 10}") for n in range(50)]
    assert interval(records) == wilson(2, 5)
    assert groups_of(records)[0].population == "families"


def test_one_family_is_clustered_by_task():
    assert interval(tally(3, 7, family="only")) == wilson(3, 10)
    assert groups_of(tally(3, 7, family="only"))[0].population == "tasks"


def test_grouping_by_task_describes_more_attempts_at_it():
    [group] = groups_of([trial(outcome="accepted" if n < 3 else "failed") for n in range(10)], by=["task"])
    assert group.population == "attempts"
    assert (group.metrics["pass_rate"].low, group.metrics["pass_rate"].high) == wilson(3, 10)


@pytest.mark.parametrize(
    "world",
    [
        World(10, 1, 0.5, 0),
        World(10, 10, 0.05, 0.6),
        World(20, 5, 0.95, 0.3, uneven=True),
        World(50, 2, 0.2, 0.9),
        World(200, 3, 0.5, 0.3),
        World(50, 3, 0.8, 0.3, families=5, family_correlation=0.5, uneven=True),
    ],
    ids=str,
)
def test_intervals_hold_the_true_rate_at_least_92_times_in_100(world):
    assert 0.92 <= rate_coverage(world, 1000) < 1


def test_cost_intervals_hold_the_true_mean_where_costs_are_mildly_skewed():
    assert 0.92 <= cost_coverage(World(50, 3, 0, 0), 1000, sigma=0.5) < 0.98
