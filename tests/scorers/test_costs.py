import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.records.record import Budget, BudgetSource, Cost
from support.scored_runs import figure_of, groups_of, helped, trial


def costing(total, task="t", outcome="accepted", budget=None, **fields):
    planned = None if budget is None else Budget(usd=budget, source=BudgetSource.USER)
    cost = total if isinstance(total, Cost) else Cost(total=total)
    return trial(task, outcome, cost=cost, budget=planned, **fields)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.floats(0.01, 100), min_size=2, max_size=4), min_size=1, max_size=4))
def test_spread_and_variance_follow_their_formulas(tasks):
    records = [costing(cost, f"t{n}", budget=n + 1) for n, costs in enumerate(tasks) for cost in costs]
    spread = statistics.mean(statistics.stdev(costs) / statistics.mean(costs) for costs in tasks)
    budget = sum(record.budget.usd for record in records)
    assert figure_of(records, "cost_cv").value == pytest.approx(spread, abs=1e-9)
    assert figure_of(records, "cost_variance").value == pytest.approx(sum(map(sum, tasks)) / budget - 1, abs=1e-9)


def test_a_pass_bears_the_cost_of_errors_failures_and_repaired_trials():
    records = [
        costing(1, "a", interventions=helped()),
        costing(2, "b", interventions=helped(repairs=1)),
        costing(4, "c", "failed"),
        costing(8, "d", "error"),
    ]
    assert figure_of(records, "cost_per_pass").value == 15
    assert figure_of(records, "cost_per_accepted").value == 7.5
    assert figure_of(records, "cost_per_trial").value == pytest.approx(7 / 3)


def test_one_unknown_price_voids_the_totals_and_says_why():
    [group] = groups_of([costing(1, "a"), costing(Cost(at_least=2.5, unknown_because="no price for x/y"), "b")])
    for key in ("total_cost", "cost_per_pass", "cost_per_accepted", "cost_per_trial"):
        assert (group.metrics[key].value, group.metrics[key].unknown_trials) == (None, 1)
        assert "no price for x/y; the known part of the total is $3.50" in group.metrics[key].reason


@pytest.mark.parametrize(("key", "expected"), [("cost_variance", 0.5), ("overrun_rate", 1)])
def test_a_budget_figure_over_some_trials_is_marked_partial(key, expected):
    figure = figure_of([costing(3, "a", budget=2), costing(100, "b")], key)
    assert (figure.value, figure.partial, figure.unknown_trials) == (expected, True, 1)


def test_assumed_human_cost_stays_out_of_metered_spend():
    cost = Cost(total=31, model=0.75, tools=0, sandbox=0.25, storage=0, operations=0, people=30, people_assumed=30)
    metrics = groups_of([costing(cost, budget=2)])[0].metrics
    keys = ("cost_variance", "metered_cost_variance", "metered_cost", "assumed_people_cost", "model_cost")
    assert [metrics[key].value for key in keys] == [14.5, -0.5, 1, 30, 0.75]


def test_a_bare_total_says_nothing_of_metered_spend():
    assert figure_of([costing(3, budget=2)], "metered_cost_variance").value is None


def test_giving_up_early_shows_in_the_variance_by_outcome():
    metrics = groups_of([costing(15, "a", budget=10), costing(1, "b", "failed", budget=10)])[0].metrics
    keys = ("cost_variance", "cost_variance_accepted", "cost_variance_failed", "cost_variance_cancelled")
    assert [metrics[key].value for key in keys] == [-0.2, 0.5, -0.9, None]


def test_spending_exactly_the_budget_is_no_overrun():
    assert figure_of([costing(0.1 + 0.2, budget=0.3)], "overrun_rate").value == 0


def test_nothing_is_divided_by_zero():
    metrics = groups_of([costing(0, outcome="failed", budget=0), costing(0, outcome="failed", budget=0)])[0].metrics
    assert metrics["cost_per_pass"].reason == "no trial passed"
    assert metrics["cost_variance"].reason == "the budget is zero"
    assert metrics["cost_cv"].value is None
    assert metrics["total_cost"].value == 0


def test_costs_that_show_no_spread_get_no_interval():
    figure = figure_of([costing(2, "a"), costing(2, "b")], "cost_per_trial")
    assert (figure.value, figure.low, figure.high) == (2, None, None)
