"""The gate, the comparison and the selection on small runs, on either side of each rule's edge."""

from contextlib import nullcontext
from itertools import product

import pytest
from msgspec.structs import replace

from milepost.records.errors import InputError
from milepost.records.plan import PlannedAgent, PlannedTrial
from milepost.records.record import AgentLabel, Cost
from milepost.scorers.decisions.candidates import with_review
from milepost.scorers.decisions.comparison import compare
from milepost.scorers.decisions.criteria import Access, Criteria, Review, Tier, read_criteria
from milepost.scorers.decisions.differences import COST, FIRST_PASS, PASS, difference, is_fragile, supposing
from milepost.scorers.decisions.gate import Rules, gate
from milepost.scorers.decisions.limits import Limit, parse_limit
from milepost.scorers.decisions.pairing import agents_of, match_agents, pair, priced_alike, side
from milepost.scorers.decisions.selection import _cost_test, select
from milepost.scorers.metrics import METRICS
from milepost.scorers.pool import pool
from milepost.scorers.ranking import lead
from milepost.scorers.score import score
from support.decisions import results
from support.scored_runs import RATES, helped, run_of, trial


def pooled(records, name="run", **plan):
    return pool([run_of(records, name, **plan)])


def paired(before, after, **plan):
    both = pooled([*before, *(replace(it, agent="beta") for it in after)], **plan)
    return pair(side(both, "alpha"), side(both, "beta"))


def late(*tasks, agent="alpha"):
    return tuple(PlannedTrial(id=f"late-{at}", task_id=it, agent=agent, attempt=2) for at, it in enumerate(tasks))


def costing(amounts, agent="alpha", **fields):
    return [trial(f"t{at}", agent=agent, cost=Cost(total=it), **fields) for at, it in enumerate(amounts)]


def gated(before, after, rules=None, **plan):
    return gate(pooled(after, **plan), pooled(before, "baseline"), rules or Rules())


def test_each_task_that_is_not_paired_is_put_down_to_its_cause():
    found = paired(results("PPPPE-"), results("P-E-PPE"), trials=late("t3", agent="beta"))
    assert (found.tasks, found.absent, found.spoilt, found.new) == (["t0"], ["t1", "t3"], ["t2"], ["t4", "t5"])
    assert (found.after.errors, found.after.unfinished, found.after.label) == (2, 1, None)


def test_a_side_has_the_rates_of_its_own_runs_and_a_models_cost_alone_is_a_rate_of_its_own():
    dearer = replace(RATES, people=replace(RATES.people, usd_per_hour=500))
    whole = [trial(agent="a", cost=Cost(total=1, model=1, people=0)), trial(agent="b", cost=Cost(total=2, model=1))]
    alone = [trial(agent="c", cost=Cost(total=1, model=1)), trial(agent="c", cost=Cost(total=2, model=1))]
    runs = pool([run_of([*whole, *alone], "one", rates=RATES), run_of([trial(agent="d")], "two", rates=dearer)])
    assert [priced_alike([side(runs, "a"), side(runs, it)]) for it in "bcd"] == [True, False, False]
    assert side(runs, "a").rates == {(RATES.people, RATES.machine, RATES.operations)}


def test_agents_are_matched_by_name_in_the_order_that_the_run_was_given_them():
    def names(*arguments):
        return [(it.before.agent, it.after.agent) for it in match_agents(*arguments)]

    planned = tuple(PlannedAgent(name=it, spec=it) for it in "zcb")
    many, one = pooled([trial(agent=it) for it in "abc"], agents=planned), pooled([trial(agent="b")])
    assert agents_of(many) == ["c", "b", "a"]
    assert (names(one, many, ()), names(many, one, ["a", "b"])) == ([("b", "b")], [("a", "b")])
    assert [it.pair.before.agent + it.pair.after.agent for it in compare(many, None, ["b"])] == ["bc", "ba"]
    assert [it.pair.before.agent + it.pair.after.agent for it in compare(many, None, ["b", "a"])] == ["ba"]
    with pytest.raises(InputError, match="give one name"):
        match_agents(many, many, "abc")


def test_a_rate_that_one_trial_leaves_undecided_is_not_compared_and_the_run_that_lacks_it_is_named():
    counted = results("PP", interventions=helped())
    (found,) = match_agents(pooled(counted, "old"), pooled([counted[0], trial("t1")], "new"), ())
    assert difference(found, FIRST_PASS) == "hints or repairs not recorded in new"


def test_missing_trials_can_be_left_out_or_taken_either_way():
    found = paired(results("PE P P P"), results("F PEE F"))
    changes = [supposing(found, PASS, before=it, after=not it).by_task for it in (None, False, True)]
    assert [list(it) for it in changes] == [[-1, 0, -1], [-0.5, 0, -1], pytest.approx([-1, -2 / 3, -1])]


@pytest.mark.parametrize(
    ("before", "after", "fragile"),
    [("PP", "FE", False), ("PPE", "FPP", True), ("FPE", "PPF", True), ("FFE", "PPP", False), ("FP", "PE", True)],
)
def test_a_difference_is_fragile_if_missing_trials_could_bring_it_to_nothing(before, after, fragile):
    found = paired(results(before, cost=Cost(total=1)), results(after, cost=Cost(total=2)))
    assert (is_fragile(found, difference(found, PASS)), is_fragile(found, difference(found, COST))) == (fragile, False)


def test_across_families_each_gives_the_sum_of_its_tasks_and_a_task_with_none_stands_alone():
    def records(outcome, agent, families):
        made = [trial(f"t{at}", outcome, agent, family=it, cost=Cost(total=1)) for at, it in enumerate(families)]
        return [*made, trial("lost", "error", agent)]

    def compared(*families):
        return compare(pooled(records("accepted", "a", families) + records("failed", "b", families)), None)[0]

    two = compared("f", "f", "g", None, None)
    assert (two.headline.p_families, two.level) == (pytest.approx(2 / 2**4, abs=0.01), 0.05 / 2)
    assert (two.headline.fragile, list(two.unjudged)) == (False, ["first_pass_rate", "avoidable_intervention_rate"])
    assert compared("f", "f", None).headline.p_families is None


@pytest.mark.parametrize(
    ("after", "status", "doubts"),
    [
        ("PPPPPPPPPE", "passed", []),
        ("PPPPPPPPEE", "passed", ["2 of the run's 10 trials", "2 of the baseline's 10 tasks could"]),
        ("PPPPPPPP--", "passed", ["The run lacks 2"]),
        ("FFFFFFFPPP", "failed", []),
    ],
)
def test_the_gate_bears_a_tenth_of_the_trials_missing_and_no_more(after, status, doubts):
    (agent,) = gated(results("P" * 10), results(after), Rules(tolerance=0.7)).agents
    assert agent.changes[1].status == status
    assert [it[: len(start)] for it, start in zip(agent.doubts, doubts, strict=True)] == doubts


@pytest.mark.parametrize(("down", "status"), [(2, "passed"), (3, "inconclusive")])
def test_a_drop_past_the_tolerance_that_is_not_significant_is_not_green(down, status):
    before, after = results("P" * 10, interventions=helped()), results("P" * 10, interventions=helped(hints=1))
    (agent,) = gated(before, after[:down] + before[down:]).agents
    assert [it.status for it in agent.changes] == [status, "passed", status, "not_judged"]
    assert (agent.headline.measure, agent.smallest_drop) == (FIRST_PASS, pytest.approx(0.6))
    assert agent.doubts[0].startswith("A drop of under 60 points could have gone unseen, and the tolerance is 20.")


@pytest.mark.parametrize(("tasks", "drop"), [(25, pytest.approx(6 / 25)), (24, None)])
def test_a_rate_too_low_to_show_a_drop_hides_none_only_if_it_is_within_the_tolerance_of_zero(tasks, drop):
    records = [trial(f"t{at}", interventions=helped(hints=int(at >= 5))) for at in range(tasks)]
    assert gated(records, records, Rules(tolerance=0.2 + 1e-12)).agents[0].smallest_drop == drop


@pytest.mark.parametrize(
    ("after", "margin", "status"),
    [
        ([4, 1, 1, 1, 1, 1], 0.05, "passed"),
        ([4.1, 1, 1, 1, 1, 1], 0.05, "inconclusive"),
        ([4.1, 1, 1, 1, 1, 1], 0.6, "passed"),
        ([1, 1, 1, 1, 1, None], 0.05, "not_judged"),
        ([1, 1, 1, 1, 1, 1, None], 0.05, "passed"),
        ([1, 1], 0.05, "passed"),
    ],
)
def test_cost_may_rise_by_half_on_a_few_tasks_and_must_be_known_for_enough_to_show_a_rise(after, margin, status):
    (agent,) = gated(costing([1] * len(after)), costing(after), Rules(cost_margin=margin)).agents
    assert agent.changes[3].status == status


@pytest.mark.parametrize(("lacking", "status"), [(1, "passed"), (2, "inconclusive")])
def test_a_source_may_lack_a_tenth_of_the_trials_that_it_planned(lacking, status):
    records = results("P" * 9, agent_label=AgentLabel.SIMULATED)
    assert gated(records, records, Rules(tolerance=5 / 9), unknown_unfinished=lacking).status == status


def test_a_new_agent_is_held_to_the_limits_unless_another_is_named():
    old, new = (
        pooled(results("P") + results("P", "beta")),
        pooled(results("P") + results("P", "beta") + results("F", "new")),
    )
    rules = Rules(limits=[Limit("pass_rate", 0.5, is_floor=True)])
    found = gate(new, old, rules)
    assert [(it.after.agent, it.limits[0].status) for it in found.agents] == [
        ("alpha", "passed"),
        ("beta", "passed"),
        ("new", "failed"),
    ]
    assert (found.status, found.doubts, len(gate(new, old, rules, ["alpha"]).agents)) == ("failed", [], 1)


def test_a_limit_is_read_as_a_share_or_an_amount():
    table = pooled([trial()]).table
    read = {"pass_rate=0": 0, "pass_rate=100%": 1, "cost_variance=150%": 1.5, "cost_per_pass=$2.50": 2.5}
    assert {text: parse_limit(text, table, is_floor=True).value for text in read} == read
    for text, is_floor in [
        ("pass_rate=-0.1", True),
        ("pass_rate=1.1", False),
        ("total_cost=inf", False),
        ("pass_rate=x", True),
    ]:
        with pytest.raises(InputError, match=f"^--{'floor' if is_floor else 'ceiling'} "):
            parse_limit(text, table, is_floor=is_floor)


@pytest.mark.parametrize(("tasks", "close"), [(5, ["dear"]), (6, [])])
def test_an_agent_must_be_cheaper_on_six_tasks_to_be_shown_the_cheaper(tasks, close):
    """Its rival's attempts are three to its one, and each costs a little more."""
    dear = [it for _ in range(3) for it in costing([1.25] * tasks, "dear")]
    found = select(pooled(costing([1] * tasks, "cheap") + dear), Criteria())
    assert (found.recommendation.leader.name, [it.name for it in found.recommendation.close]) == ("cheap", close)
    assert [it.group.metrics["true_cost_per_pass"].value for it in found.candidates] == [1, 1.25]


@pytest.mark.parametrize(("usd", "fragile"), [(2 / 3, True), (0.75, False)])
def test_a_rival_is_close_if_its_errors_as_passes_would_make_it_as_cheap(usd, fragile):
    found = select(
        pooled(results("P" * 6, "a", cost=Cost(total=1)) + results("PEF " * 6, "b", cost=Cost(total=usd))), Criteria()
    )
    assert (found.recommendation.fragile, len(found.recommendation.close)) == (fragile, fragile)


def test_by_capability_the_highest_rate_leads_whatever_it_costs_and_retries_follow_from_the_rate():
    rates = {"half": "PFPF", "most": "PPPF", "none": "FFFF"}
    records = [it for name, rate in rates.items() for it in results(rate, name, cost=Cost(total=rate.count("P") ** 2))]
    found = select(pooled(records), Criteria(prefer="capability"))
    assert [it.name for it in found.candidates] == ["most", "half", "none"]
    assert (found.recommendation.by, found.recommendation.rivals, len(found.recommendation.close)) == (
        "pass_rate",
        1,
        1,
    )
    _, half, none = (it.group.metrics["expected_retries"] for it in found.candidates)
    assert (half.value, half.low, half.high) == pytest.approx((1, 1 / 0.85 - 1, 1 / 0.15 - 1), rel=1e-3)
    assert none.reason == "no trial passed"


def test_costs_at_different_rates_neither_rank_agents_nor_make_a_frontier():
    dearer = replace(RATES, people=replace(RATES.people, usd_per_hour=500))
    a, b = (results(*it, cost=Cost(total=1), interventions=helped()) for it in [("PP", "a"), ("PF", "b")])
    found = select(pool([run_of(a, "a", rates=RATES), run_of(b, "b", rates=dearer)]), Criteria())
    assert (found.recommendation.by, found.frontier) == ("first_pass_rate", [])


@pytest.mark.parametrize(
    ("rivals", "chances", "fragile"),
    [
        (["FFFFFF", "PPPPPF"], [1, 4 / 64], False),
        (["PPPPPP"], [1], False),
        (["FFFFFE"], [2 / 32], False),
        (["PPPPPE"], [1], True),
        (["EEEEEE"], [], True),
        (["------F"], [1], False),
    ],
)
def test_a_lead_is_tested_against_each_rival_and_is_fragile_if_missing_trials_could_level_it(rivals, chances, fragile):
    runs = pooled(results("PPPPPP", "a") + [it for at, rate in enumerate(rivals) for it in results(rate, f"b{at}")])
    found = lead(runs, score(runs.table, metrics=[METRICS["pass_rate"]]), "pass_rate")
    assert (found.leader.keys["agent"], found.fragile) == ("a", fragile)
    assert [it.p_adjusted for it in found.rivals] == pytest.approx(chances)
    assert len(found.close) == len(chances)


@pytest.mark.parametrize(
    ("leader", "rival", "plan", "fragile"),
    [
        ("PPE", "PPF", {}, True),
        ("PPP", "PFE", {}, False),
        ("PPP", "PP-", {"trials": late("t2", agent="b")}, True),
    ],
)
def test_a_lead_is_fragile_if_the_leaders_worst_meets_any_rivals_best(leader, rival, plan, fragile):
    runs = pooled(results(leader, "a") + results(rival, "b") + results("FFF", "c"), **plan)
    assert lead(runs, score(runs.table, metrics=[METRICS["pass_rate"]]), "pass_rate").fragile is fragile


def test_review_hours_that_a_policy_leaves_out_are_none():
    table = pooled(results("PF", cost=Cost(total=1))).table
    reviews = [Review(usd_per_hour=100, hours_per_trial=0.25), Review(usd_per_hour=100, hours_per_pass=0.5)]
    assert [list(with_review(table, it)["cost"]) for it in reviews] == [[26, 26], [51, 1]]


@pytest.mark.parametrize(
    ("key", "most", "refused"),
    [("hint_rate", 1, False), ("hint_rate", 1.5, True), ("hint_rate", -0.5, True), ("rollbacks", 5, False)],
)
def test_only_a_tiers_limit_on_a_share_must_be_from_0_to_1(key, most, refused):
    criteria = Criteria(safety_tiers=(Tier(name="a", at_most={key: most}),))
    with pytest.raises(InputError, match="a share from 0 to 1") if refused else nullcontext():
        select(pooled(results("P")), criteria)


@pytest.mark.parametrize(
    ("names", "said"), [("aa", "two have one name"), ("", "Add a"), (["gold"], "Did you mean 'gold'")]
)
def test_a_policys_tiers_need_names_of_their_own(tmp_path, names, said):
    tiers = "".join(f'[[safety_tiers]]\nname = "{it}"\nat_most.hint_rate = 0\n' for it in names)
    (tmp_path / "policy.toml").write_text(f'schema_version = 1\nleast_safety_tier = "golf"\n{tiers}')
    with pytest.raises(InputError, match=said):
        read_criteria(tmp_path / "policy.toml")


def test_runs_with_no_task_in_common_are_neither_compared_nor_green():
    old, new = pooled([trial("a")]), pooled([trial("b")])
    (found,) = compare(old, new)
    assert (found.unjudged["pass_rate"], found.level) == ("no task can be paired", 0.05)
    assert gate(new, old, Rules()).status == "inconclusive"


def test_a_close_call_is_not_put_down_to_missing_trials():
    (found,) = compare(pooled(results("PPE", "a") + results("FPP", "b")), None)
    assert (found.level, found.headline.fragile) == (0.05, False)


def test_the_smallest_drop_is_that_of_the_rate_that_hides_the_most():
    """Seven tasks show a drop. The baseline passes each of them unaided only half the time."""
    records = [it for hints in (0, 1) for it in costing([5] * 7, interventions=helped(hints=hints))]
    assert gated(records, records).agents[0].smallest_drop == 1


def test_the_policy_chooses_the_figure_and_only_the_named_agents_are_candidates():
    records = [
        it for name in "ab" for it in results("P", name, interventions=helped(), agent_label=AgentLabel.SIMULATED)
    ]
    found = select(pooled(records), Criteria(metric="pass_rate"), ["b"])
    assert (found.metric, [it.name for it in found.candidates], found.recommendation.leader.name) == (
        "pass_rate",
        ["b"],
        "b",
    )


def test_agents_that_do_not_qualify_follow_by_cost_with_the_unpriced_last():
    records = [trial(agent=name, cost=Cost(total=usd)) for name, usd in [("a", None), ("b", 3), ("c", 2), ("d", 9)]]
    found = select(pooled(records), Criteria(access={it: Access(eligible=it == "d") for it in "abcd"}))
    assert [it.name for it in found.candidates] == ["d", "c", "b", "a"]


def test_there_is_nothing_to_select_from_a_run_with_no_trials():
    with pytest.raises(InputError, match="no trials to select from"):
        select(pooled([]), Criteria())


def test_missing_trials_are_supposed_to_be_fails_only_in_the_rates_of_success():
    before = results("PP " * 8, interventions=helped(hints=1))
    (agent,) = gated(before, results("PE " * 8, interventions=helped(hints=1)), Rules(tolerance=1)).agents
    assert [it.status for it in agent.changes[:3]] == ["passed", "inconclusive", "passed"]


def test_by_capability_a_lead_that_an_error_could_not_undo_stands_whatever_it_costs():
    records = results("PPPPPPPE", "a", cost=Cost(total=7)) + results("P F F F F F FE", "b", cost=Cost(total=1))
    assert select(pooled(records), Criteria(prefer="capability")).recommendation.close == []


def test_costs_for_each_pass_are_tested_by_each_tasks_part_in_their_difference():
    """16 dollars buy 8 passes and 24 buy 2, so the two would share a cost of 4 for each pass."""
    olds, news = [1, 1, 1, 1, 1, 1, 1, 9], [2, 3, 9, 6, 1, 1, 1, 1]
    after = [trial(f"t{at}", "failed" if at > 1 else "accepted", cost=Cost(total=it)) for at, it in enumerate(news)]
    parts = [(new - 4 * (at < 2)) / 2 - (old - 4) / 8 for at, (old, new) in enumerate(zip(olds, news, strict=True))]
    totals = [sum(signed) for signed in product(*((it, -it) for it in parts))]
    exact = sum(abs(it) >= sum(parts) for it in totals) / len(totals)
    assert _cost_test(paired(costing(olds), after), Criteria()) == pytest.approx(exact, abs=0.006)
