"""The arithmetic of the decisions, at the edges that the docs give."""

from math import ceil, exp, sqrt

import numpy as np
import pytest
from scipy.stats import norm

from milepost.records.record import CheckResult, MilestoneRecord, RoundRecord
from milepost.scorers.decisions.candidates import Test as Held
from milepost.scorers.decisions.comparison import Comparison, Finding, flips
from milepost.scorers.decisions.concerns import Gathering, gatherings
from milepost.scorers.decisions.differences import AVOIDABLE, COST, FIRST_PASS, PASS, Difference, amount_interval
from milepost.scorers.decisions.gate import AgentGate, Change, Gate, Rules, Status, adjusted_chances, smallest_drop
from milepost.scorers.decisions.limits import Limit
from milepost.scorers.decisions.significance import Tails, holm, paired_test, sign_flip
from milepost.scorers.figures import Figure, Group, Unit
from milepost.scorers.ranking import Lead, Rival, cheapest, contenders, frontier, ranked
from support.scored_runs import trial

Z = norm.ppf(0.975)


def paired(*tasks, measure=PASS):
    """A task is its values before and after: one each, or a list."""
    olds, news = ([np.atleast_1d(task[side]).astype(float) for task in tasks] for side in (0, 1))
    return Difference(measure, [f"t{at}" for at in range(len(tasks))], olds, news)


def moved(down, up, same, **more):
    return paired(*[(1, 0)] * down, *[(0, 1)] * up, *[(1, 1)] * same, **more)


def finding(difference, chance=1.0, fragile=False):
    return Finding(difference, chance, chance, None, fragile)


def test_a_rates_difference_has_bonett_and_prices_interval():
    down, up = (8 + 1) / 22, (2 + 1) / 22
    half = Z * sqrt((down + up - (up - down) ** 2) / 22)
    assert moved(8, 2, 10).interval == pytest.approx((up - down - half, up - down + half))
    assert (moved(3, 0, 0).interval[0], moved(0, 3, 0).interval[1]) == (-1, 1)
    assert moved(20, 0, 0).interval[1] == pytest.approx(-20 / 22 + Z * sqrt((1 - (20 / 22) ** 2) / 22))
    assert moved(0, 20, 0).interval[0] == pytest.approx(-moved(20, 0, 0).interval[1])


@pytest.mark.parametrize("changes", [[0, 0], [3], [0.1 + 0.2, 0.3, 0.3], [1e9, 1e9 + 1e-3]])
def test_costs_that_all_moved_alike_have_no_interval(changes):
    assert amount_interval(np.array(changes)) is None


def test_a_costs_difference_has_students_interval_however_small_it_is():
    assert paired((0, 0), (0, 2e-12), measure=COST).interval == pytest.approx((-11.706e-12, 13.706e-12), 1e-4, 0)


def test_a_rounding_error_is_no_change_and_no_p_is_above_one():
    assert sign_flip(np.array([0.1 + 0.2 - 0.3] * 9)) == Tails(1, 1)
    assert (holm([0.7, 0.8]), Tails(0.7, 0.7).either) == ([1, 1], 1)


@pytest.mark.parametrize("sign", [-1, 1])
def test_past_every_draw_p_is_hoeffdings_bound(sign):
    changes = np.linspace(0.005, 0.01, 60)
    tails = sign_flip(sign * changes)
    bound = exp(-(changes.sum() ** 2) / (2 * (changes**2).sum()))
    assert (tails.lower, tails.higher)[::sign] == pytest.approx((1, bound), rel=1e-9, abs=0)


@pytest.mark.parametrize("sign", [-1, 1])
def test_past_every_draw_p_is_at_most_one_in_the_draws_and_the_result_itself(sign):
    tails = sign_flip(sign * np.array([1000] + [1] * 39))
    assert min(tails.lower, tails.higher) == 1 / 20_001


@pytest.mark.parametrize("sign", [-1, 1])
def test_unequal_attempts_past_every_deal_are_bounded_by_the_range_of_a_tasks_deals(sign):
    """A task's difference is 2, and dealing 1, 2, 3 and 4 afresh puts it between −2 and 2."""
    few, many = [np.array([4.0])] * 40, [np.array([1.0, 2, 3])] * 40
    assert paired_test(*(many, few)[::sign]).either == pytest.approx(2 * exp(-2 * 80**2 / (40 * 4**2)), 1e-9, 0)


def test_with_unequal_attempts_the_larger_of_the_two_tests_counts():
    """Three deals in five give the one pass to the side with three attempts, and signs are even."""
    few, many = [np.zeros(2)] * 2 + [np.ones(2)], [np.array([1.0, 0, 0])] * 2 + [np.ones(2)]
    assert paired_test(few, many).higher == pytest.approx(0.6**2, abs=0.01)
    assert paired_test(many, few).lower == pytest.approx(0.6**2, abs=0.01)
    assert paired_test([np.ones(3)], [np.zeros(2)]) == Tails(0.5, 1)


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        (finding(moved(0, 1, 9), 0.05), "better"),
        (finding(moved(0, 1, 9), 0.051), "too_close"),
        (finding(moved(0, 1, 9), 0.01, fragile=True), "too_close"),
        (finding(moved(1, 0, 9, measure=FIRST_PASS), 0.01), "worse"),
        (finding(moved(1, 0, 9, measure=AVOIDABLE), 0.01), "better"),
        (finding(moved(1, 0, 9, measure=COST), 0.01), "better"),
    ],
)
def test_an_adjusted_p_of_five_percent_or_less_decides(found, verdict):
    assert found.verdict == verdict


def test_flips_run_from_the_worst_fall_to_the_best_rise():
    found = flips(paired(([1, 0], [1, 1, 1]), (1, 1), ([1, 1], [0, 0, 1])))
    assert [(it.task, it.before, it.after, it.rose) for it in found] == [
        ("t2", (2, 2), (1, 3), False),
        ("t0", (1, 2), (3, 3), True),
    ]


def test_the_tasks_still_needed_are_connors_count_with_a_continuity_correction():
    found = Comparison(None, {PASS.key: finding(paired(*[([1, 1], 0)] * 5, *[(0, 1)] * 3, *[(1, 1)] * 22))}, {}, 0.01)
    differing, change = 8 / 30, 2 / 30
    needed = (norm.ppf(0.995) * sqrt(differing) + norm.ppf(0.8) * sqrt(differing - change**2)) ** 2 / change**2
    assert found.more_tasks == ceil(needed + 1 / change) - 30
    assert found.more_trials == ceil(found.more_tasks * 65 / 30)


@pytest.mark.parametrize(
    ("found", "more"),
    [
        (finding(moved(2, 0, 0)), 4),
        (finding(moved(9, 0, 0)), 1),
        (finding(moved(9, 0, 0), 0.05), None),
        (finding(moved(2, 2, 0)), None),
    ],
)
def test_six_tasks_all_one_way_are_the_least_that_settle_a_close_call(found, more):
    compared = Comparison(None, {FIRST_PASS.key: found, PASS.key: finding(moved(1, 0, 9))}, {}, 0.05)
    assert (compared.more_tasks, compared.more_trials) == (more, more and 2 * more)


def test_eight_tasks_all_one_way_are_the_least_at_a_level_of_one_percent():
    assert Comparison(None, {PASS.key: finding(moved(2, 0, 0))}, {}, 0.01).more_tasks == 8 - 2


def test_with_no_rate_to_compare_nothing_is_said_to_be_needed():
    found = Comparison(None, {}, {}, 0.05)
    assert (found.flips, found.more_tasks, found.more_trials) == ([], None, None)


@pytest.mark.parametrize(
    ("rate", "level", "drop"),
    [
        (moved(0, 0, 35), 0.05 / 4, 7 / 35),
        (moved(0, 0, 5), 1 / 32, 1),
        (moved(0, 0, 4), 0.05, None),
        (moved(1, 3, 16), 0.05, 6 / 20),  # 7 down and 1 up gives 9/256
        (moved(3, 1, 16), 0.05, 6 / 20),
        (paired(*[([1, 0], [1, 0])] * 4, *[(1, 1)] * 3, *[(0, 0)] * 3), 0.05, (3 + 2 * 0.5) / 10),
    ],
)
def test_the_smallest_drop_is_of_the_fewest_passing_tasks_that_would_show_through_the_noise(rate, level, drop):
    assert smallest_drop(rate, level) == pytest.approx(drop)


def test_the_gate_tests_only_for_the_worse_and_cost_only_past_its_margin():
    def chance(found):
        return adjusted_chances([found], Rules())[0]

    assert [chance(moved(3, 0, 0, measure=it)) for it in (PASS, AVOIDABLE)] == [1 / 8, 1]
    assert [chance(paired(*[(100, it)] * 3, measure=COST)) for it in (104.9, 105.1)] == [1, 1 / 8]


def test_a_limit_is_met_at_its_value_and_settled_only_if_missing_trials_agree():
    floor, ceiling = Limit("k", 0.3, is_floor=True), Limit("k", 0.3, is_floor=False)
    assert [(floor.holds(it), ceiling.holds(it)) for it in (0.29, 0.1 + 0.2, 0.31)] == [(0, 1), (1, 1), (1, 0)]
    cases = [(0.4, None), (0.2, None), (None, None), (0.4, (0.2, 0.5)), (None, (0.3, 0.5))]
    settled = [floor.settled_by(Figure(Unit.SHARE, value, bounds=bounds)) for value, bounds in cases]
    assert settled == [True, False, None, None, True]
    assert Held(floor, Figure(Unit.SHARE, 0.4, 0.35)).is_sure
    assert not Held(floor, Figure(Unit.SHARE, 0.4, 0.35, bounds=(0.2, 0.5))).is_sure


@pytest.mark.parametrize(
    ("counts", "marked"),
    [((2, 2, 0, 9), False), ((3, 6, 4, 16), True), ((3, 6, 4, 15), False)],
)
def test_three_failures_gather_if_they_come_at_twice_the_rate_of_the_others(counts, marked):
    assert Gathering("security", *counts).is_marked is marked


def test_a_check_gathers_once_for_each_milestone_of_a_scored_trial():
    def submitted(passed):
        results = [("security", passed), ("function", False), ("speed", True), ("style", True)]
        checks = tuple(CheckResult(milestone="a", name=it, passed=ok, seconds=0, concern=it) for it, ok in results)
        return RoundRecord(passed=False, judged_at=0, checks=checks)

    milestones = (MilestoneRecord(id="a", status="failed", rounds=(submitted(False), submitted(True))),) * 3
    records = [trial(milestones=milestones), trial(outcome="error", milestones=milestones * 2), trial()]
    assert gatherings(records) == {"alpha": [Gathering("security", 3, 3, 3, 9)]}


def agent(name, rate, cost=None, label=None, unpriced=0):
    usd = Figure(Unit.USD, cost, unknown_trials=unpriced)
    metrics = {"pass_rate": Figure(Unit.SHARE, rate), "cost_per_trial": usd, "cost_per_pass": usd}
    return Group({"agent": name}, label, None, None, metrics)


def test_agents_rank_by_rate_and_stand_ins_compete_only_if_no_other_was_measured():
    lost, none, some, ideal = (
        agent("lost", None),
        agent("none", 0),
        agent("some", 0.5),
        agent("ideal", 1, 0, "scripted"),
    )
    assert ranked([lost, none, ideal, some], "pass_rate") == [ideal, some, none, lost]
    assert contenders([ideal, none, lost], "pass_rate") == [none, lost]
    assert contenders([ideal, lost], "pass_rate") == [ideal, lost]


def test_an_agent_with_no_cost_is_off_the_frontier_and_leaves_the_cheapest_unknown():
    free, cheap, unpriced = agent("free", 0.1, 0), agent("cheap", 0.5, 0.5), agent("unpriced", 1, unpriced=1)
    others = [agent("twin", 0.5, 0.5), agent("worse", 0.4, 0.5), agent("dear", 0.5, 2), agent("lost", None, 0.1)]
    assert frontier([*others, unpriced, cheap, free]) == ["free", "cheap", "twin"]
    assert (cheapest([cheap, agent("none", 0), free]), cheapest([free, unpriced])) == (free, None)


def test_a_rival_is_behind_only_if_it_is_significantly_lower():
    cases = [(moved(1, 0, 9), 0.05), (moved(1, 0, 9), 0.051), (moved(0, 1, 9), 0.01), (None, 0)]
    assert [Rival(None, *case).is_behind for case in cases] == [True, False, False, False]
    assert Lead(None, tuple(Rival(at, *case) for at, case in enumerate(cases)), False).close == [1, 2, 3]


def test_an_exact_tie_with_a_draw_counts_whatever_the_size_of_the_numbers():
    """Of the 8 totals of ±0.1, ±0.2 and ±0.3, two are 0 and three are below it."""
    for unit in (1, 1e12 / 3):
        tails = sign_flip(np.array([0.1, 0.2, -0.3]) * unit)
        assert (tails.lower, tails.higher) == pytest.approx((5 / 8, 5 / 8), abs=0.015)


@pytest.mark.parametrize(("tasks", "draws"), [(450, 4_000_000 // 450), (2100, 2000)])
def test_many_tasks_get_fewer_draws_but_at_least_2000(tasks, draws):
    assert sign_flip(np.array([10**6] + [1.0] * (tasks - 1))).higher == 1 / (draws + 1)


def test_any_failure_fails_the_gate_and_otherwise_any_doubt_leaves_it_inconclusive():
    def agent(status=Status.PASSED, doubts=()):
        return AgentGate(None, None, [Change("k", status)], (), None, doubts)

    doubted = agent(doubts=["thin"])
    cases = [agent(Status.NOT_JUDGED), doubted, agent(Status.INCONCLUSIVE), agent(Status.FAILED, ["thin"])]
    statuses = [Gate(Rules(), [agent(), it], ()).status for it in cases]
    assert statuses == ["passed", "inconclusive", "inconclusive", "failed"]


def test_the_gates_headline_is_a_rate_of_success_or_nothing():
    changes = [Change("k", Status.NOT_JUDGED), Change("k", Status.PASSED, moved(1, 0, 0, measure=COST))]
    assert AgentGate(None, None, changes, (), None, ()).headline is None
    rate = Change("k", Status.PASSED, moved(1, 0, 0))
    assert AgentGate(None, None, [*changes, rate], (), None, ()).headline is rate.difference


@pytest.mark.parametrize("order", [1, -1])
def test_the_noise_is_the_lesser_of_the_rises_and_the_falls_however_small_each_is(order):
    """Among ±½ three times, four whole falls give a p of 70/1024, and five give 77/2048."""
    tasks = [*[(1, [1, 0])] * 3, *[(0, 1)] * 2]
    assert smallest_drop(paired(*(it[::order] for it in tasks), *[(1, 1)] * 5), 0.05) == pytest.approx(0.5)
