"""What a report is given: its headline, its breakdowns and its trends."""

from datetime import UTC, datetime

import pytest

from milepost.records.record import Budget, BudgetSource, Cost, FigureRule, Interventions, Scale, Workload
from milepost.scorers.curve import Axis
from milepost.scorers.decisions.comparison import Verdict
from milepost.scorers.figures import Unit
from milepost.scorers.metrics import METRICS, own_metrics
from milepost.scorers.overview import _headline, overview
from milepost.scorers.pool import pool
from milepost.scorers.score import score
from milepost.scorers.subjects import by_dimension, families
from milepost.scorers.table import tabulate
from milepost.scorers.trends import trends
from support.decisions import results
from support.scored_runs import RATES, helped, run_of, trial


def trends_of(*nights):
    runs = pool(
        [run_of(it, f"n{9 - day}", created=datetime(2025, 3, day, tzinfo=UTC)) for day, it in enumerate(nights, 1)]
    )
    return trends(runs, score(runs.table, metrics=[METRICS["pass_rate"]]), "pass_rate")


def test_an_overview_leads_with_the_strictest_rate_that_all_have_and_counts_errors_by_cause():
    usual = {"cost": Cost(total=1), "milestone_count": 2, "budget": Budget(usd=1, source=BudgetSource.USER)}
    records = [
        trial(agent="a", outcome="failed", steps=3, workload=Workload.LOW, **usual),
        trial(agent="b", steps=4, interventions=Interventions(hints=0), **usual),
        *(trial(agent="a", outcome="error", reason=it, **usual) for it in (None, "lost", "lost")),
    ]
    found = overview(pool([run_of(records)]))
    assert (found.headline, found.tiers, found.untiered, found.budget_sources) == ("pass_rate", ["low"], True, ["user"])
    assert (found.like_for_like, found.help_counted, found.frontier, found.cheapest.keys) == (
        True,
        True,
        ["b"],
        {"agent": "b"},
    )
    assert {axis: [it.keys["agent"] for it in agents] for axis, agents in found.curves.items()} == {
        Axis.STEPS: ["b", "a"]
    }
    assert [(it.reason, it.trials) for it in found.causes] == [("lost", 2), (None, 1)]


def test_families_give_the_range_of_their_scale_and_dimensions_their_own_rates():
    records = [
        trial("s", family="f", scale=Scale(lines=10), dimensions=("x",)),
        trial("t", "failed", family="f", scale=Scale(lines=90), dimensions=("y",)),
        trial("u", family="plain"),
        trial("s", agent="beta", family="f", scale=Scale(lines=10), dimensions=("x",)),
    ]
    table = pool([run_of(records)]).table
    agents = score(table, metrics=[])[::-1]
    (family,) = families(table, agents, "pass_rate")
    assert (family.name, family.dimensions, family.scale) == ("f", ["x", "y"], {"lines": (10, 90)})
    assert [it.metrics["pass_rate"].value for it in family.agents] == [1, 0.5]
    rates = [
        {key: it.value for key, it in one.metrics.items()}
        for one in by_dimension(table[table["task"] != "t"], agents, "pass_rate")
    ]
    assert rates == [{"dimension/x": 1}] * 2
    assert [it.metrics["dimension/y"].value for it in by_dimension(table, agents, "pass_rate")] == [None, 0]
    assert by_dimension(table[table["task"] == "s"], agents, "pass_rate") == []


def test_a_task_turns_once_for_each_change_and_twice_for_a_run_with_both_results():
    (trend,) = trends_of(*map(results, ["P PF F P E P", "F P P P P -", "P F P P F F"]))
    assert [(it.task, it.rates, it.turns) for it in trend.flaky] == [("t1", [0.5, 1, 0], 3), ("t0", [1, 0, 1], 2)]
    assert [(it.task, it.rates) for it in trend.broken] == [("t4", [None, 1, 0]), ("t5", [1, None, 0])]
    latest = trend.latest.headline.difference
    assert (latest.before, latest.after) == pytest.approx(((0.5 + 2 / 3 + 0.5 + 3) / 6, 0.5))


@pytest.mark.parametrize(("usd", "moved"), [(21, 0), (21.5, 1)])
def test_a_steady_rise_in_cost_is_news_only_past_five_percent(usd, moved):
    before, after = (results("P" * 8, cost=Cost(total=it)) for it in (20, usd))
    (trend,) = trends_of(before, [*after, trial("new")])
    assert (len(trend.moved(Verdict.WORSE)), trend.moved(Verdict.BETTER)) == (moved, [])


def test_a_trend_needs_a_task_to_recur_and_has_only_the_runs_that_its_agent_was_in():
    alpha, beta = (results("P", name) for name in ("alpha", "beta"))
    (trend,) = trends_of(alpha + beta, alpha, [trial("other", agent="beta")])
    assert (trend.agent.keys, [it.keys["run"] for it in trend.runs]) == ({"agent": "alpha"}, ["n8", "n7"])


def test_first_passes_lead_where_they_are_known_and_costs_at_different_rates_are_not_ranked():
    ours = trial(agent="a", interventions=helped(), cost=Cost(total=1))
    theirs = trial(agent="b", outcome="failed", cost=Cost(total=1, model=1))
    found = overview(pool([run_of([ours, theirs], rates=RATES)]))
    assert (found.headline, found.frontier, found.cheapest) == ("first_pass_rate", [], None)


def test_a_task_with_figures_of_its_own_and_no_family_is_shown_in_their_units():
    rules = tuple(FigureRule(name=it, meaning="", of="x", unit=it) for it in ("share", "number"))
    table = pool([run_of([trial(figures=rules)])]).table
    (family,) = families(table, score(table, metrics=[]), "pass_rate")
    units = [(key, it.unit) for key, it in family.agents[0].metrics.items()]
    assert (family.name, units[1:]) == (None, [("figure/share", Unit.SHARE), ("figure/number", Unit.NUMBER)])
    assert [it.estimator.is_share for it in own_metrics(table)] == [True, False]


def test_first_passes_do_not_lead_where_nobody_counted_hints_even_if_every_trial_failed():
    table = tabulate([run_of(results("F"))])
    assert _headline(table, score(table, metrics=[METRICS["first_pass_rate"], METRICS["pass_rate"]])) == "pass_rate"


def test_a_significant_fall_in_a_rate_is_news_however_small():
    (trend,) = trends_of(results("P" * 200), results("F" * 6 + "P" * 194))
    assert [(it.measure.key, it.change) for it in trend.moved(Verdict.WORSE)] == [("pass_rate", -0.03)]


def test_own_figures_are_listed_by_family_and_then_as_declared():
    rules = tuple(FigureRule(name=it, meaning="", of="x") for it in "ba")
    table = tabulate([run_of([trial("t1", family="z", figures=rules), trial("t2", family="y", figures=rules)])])
    assert [it.key for it in own_metrics(table)] == ["figure/y/b", "figure/y/a", "figure/z/b", "figure/z/a"]
