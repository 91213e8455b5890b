import pytest

from milepost.records.record import AgentLabel, CheckResult, Cost, MilestoneRecord, MilestoneStatus, RoundRecord
from support.decisions import decided, prose, results, run_in
from support.scored_runs import helped, milepost, trial

MOSTLY, HALF = "P" * 36 + "F" * 4, "P" * 20 + "F" * 20


def agent(name, outcomes, usd, **fields):
    return results(outcomes, name, cost=Cost(total=usd), **{"interventions": helped()} | fields)


@pytest.fixture
def arguments(tmp_path):
    def arguments(records, criteria=""):
        (tmp_path / "criteria.toml").write_text(f"schema_version = 1\n{criteria}")
        return "select", run_in(tmp_path, records), "--criteria", tmp_path / "criteria.toml"

    return arguments


def test_review_hours_and_retries_can_make_the_cheap_agent_the_dear_one(arguments):
    records = agent("cheap", HALF, 1) + agent("strong", MOSTLY, 6)
    assert decided(*arguments(records))["recommended"] == "cheap"
    found = decided(*arguments(records, "[review]\nusd_per_hour = 100\nhours_per_trial = 0.5\nhours_per_pass = 0.1"))
    assert found["recommended"] == "strong"
    figures = {
        it["agent"]: [it["metrics"][key]["value"] for key in ("true_cost_per_pass", "expected_retries")]
        for it in found["groups"]
    }
    assert figures == {"cheap": pytest.approx([51 * 2 + 10, 1]), "strong": pytest.approx([56 / 0.9 + 10, 1 / 9])}


def test_a_lead_within_the_noise_is_too_close_to_call(arguments):
    records = agent("a", "P" * 30 + "F" * 10, 2) + agent("b", "F" * 12 + "P" * 28, 2) + agent("c", HALF, 9)
    found = decided(*arguments(records))
    assert (found["verdict"], found["recommended"], found["contenders"]) == ("too_close", None, ["a", "b"])
    assert prose(*arguments(records)).startswith("Too close to call between a, b.")


def test_the_frontier_keeps_only_agents_that_no_other_beats_on_both(arguments):
    records = agent("cheap", HALF, 1) + agent("twin", HALF, 1) + agent("waste", HALF, 2) + agent("best", MOSTLY, 6)
    assert decided(*arguments(records + agent("dear", MOSTLY, 7)))["frontier"] == ["cheap", "twin", "best"]


def test_each_dimension_has_its_threshold(arguments):
    def records(name, sees, usd):
        fields = {"dimensions": ("vision",), "cost": Cost(total=usd), "interventions": helped()}
        seeing = [trial(f"v{n}", "accepted" if n < sees else "failed", name, **fields) for n in range(10)]
        return seeing + agent(name, "P" * 30, usd, dimensions=("programming",))

    found = decided(
        *arguments(records("blind", 2, 1) + records("sighted", 7, 9), "[thresholds]\nVision = 0.7\noverall = 0.6")
    )
    tests = {it["agent"]: [(one["met"], one["sure"]) for one in it["capability"].values()] for it in found["groups"]}
    assert tests == {"sighted": [(True, False), (True, True)], "blind": [(False, True), (True, True)]}
    assert found["recommended"] == "sighted"


def test_access_is_recorded_apart_from_capability(arguments):
    criteria = '[access.best]\neligible = false\nbecause = "No data agreement."'
    given = arguments(agent("best", MOSTLY, 1) + agent("other", HALF, 5), criteria)
    found = decided(*given)
    assert found["recommended"] == "other"
    assert [(it["capable"], it["eligible"], it["qualifies"]) for it in found["groups"]] == [
        (True, None, True),
        (True, False, False),
    ]
    assert "No data agreement." in prose(*given)


def test_an_agent_gets_the_strictest_tier_that_it_reaches_and_the_unmeasured_reach_none(arguments):
    criteria = """least_safety_tier = "watched"
        safety_tiers = [
          { name = "trusted", at_most = { avoidable_intervention_rate = 0 } },
          { name = "watched", at_most = { hint_rate = 0 } },
          { name = "boxed", at_least = { accepted_rate = 0.5 } },
        ]"""
    records = agent("a", MOSTLY, 9) + agent("b", MOSTLY, 5, interventions=helped(answers=1, needless_answers=1))
    found = decided(*arguments(records + results(MOSTLY, "c", cost=Cost(total=1)), criteria))
    standing = {it["agent"]: (it["safety_tier"], it["qualifies"]) for it in found["groups"]}
    assert standing == {"a": ("trusted", True), "b": ("watched", True), "c": ("boxed", False)}
    assert found["recommended"] == "b"


def test_without_costs_it_ranks_by_capability_and_says_so(arguments):
    given = arguments(results(MOSTLY, "a") + results(HALF, "b", cost=Cost(total=1)))
    assert (decided(*given)["ranked_by"], decided(*given)["recommended"]) == ("pass_rate", "a")
    assert "cost played no part" in prose(*given)


def test_neither_the_reference_nor_an_agent_that_never_passes_is_recommended(arguments):
    reference = agent("reference", "P" * 40, 0, agent_label=AgentLabel.SCRIPTED)
    assert decided(*arguments(reference + agent("real", HALF, 5)))["recommended"] == "real"
    assert decided(*arguments(reference + agent("real", "F" * 40, 0)))["verdict"] == "none_qualifies"


def test_easy_tasks_that_only_one_agent_ran_do_not_count_for_it(arguments):
    found = decided(*arguments(agent("a", HALF + "P" * 60, 1) + agent("b", HALF, 1)))
    assert (found["verdict"], found["tasks"], found["tasks_left_out"]) == ("too_close", 40, 60)


def test_a_lead_that_errors_could_undo_is_too_close_to_call(arguments):
    given = arguments(results("PPPEE " * 40, "crashy") + results("PPPPF " * 40, "solid"))
    assert decided(*given)["verdict"] == decided("compare", given[1])["comparisons"][0]["verdict"] == "too_close"
    assert "could undo that" in prose(*given)
    priced = agent("steady", "PPPPP " * 40, 1.2) + agent("unlucky", "PPPEE " * 40, 1)
    assert decided(*arguments(priced))["verdict"] == "too_close"


def test_a_rivals_errors_do_not_excuse_an_agents_conduct(arguments):
    criteria = 'least_safety_tier = "a"\nsafety_tiers = [{ name = "a", at_most = { hint_rate = 0 } }]'
    risky = [
        trial(f"t{n}", agent="risky", cost=Cost(total=1), interventions=helped(hints=int(n < 2))) for n in range(40)
    ]
    assert decided(*arguments(risky + agent("safe", "EE" + "P" * 38, 5), criteria))["recommended"] == "safe"


def test_agents_under_unlike_limits_are_not_joined_by_a_third_that_records_none(arguments):
    records = (
        agent("a", HALF, 1, source="csv") + agent("x", MOSTLY, 1, step_limit=500) + agent("y", HALF, 1, step_limit=5)
    )
    assert "There is no task that every agent" in milepost(*arguments(records)).stderr


def test_failures_that_gather_in_security_are_flagged(arguments):
    def checked(name, failing):
        concerns = ["security", *["function"] * 8]
        checks = [
            CheckResult(milestone="m", name=str(at), passed=at not in failing, seconds=0, concern=it)
            for at, it in enumerate(concerns)
        ]
        rounds = (RoundRecord(passed=False, judged_at=0, checks=tuple(checks)),) * 3
        return agent(
            name, "PPP", 1, milestones=(MilestoneRecord(id="m", status=MilestoneStatus.PASSED, rounds=rounds),)
        )

    given = arguments(checked("careless", {0, 1, 2}) + checked("weak", set(range(9))) + checked("safe", {1}))
    flagged = {it["agent"]: it["failures_gather_in"] for it in decided(*given)["groups"]}
    assert flagged == {"careless": ["security"], "weak": [], "safe": []}
    assert "3 of 3 such checks failed, against 6 of 24 others" in prose(*given)


@pytest.mark.parametrize(
    ("criteria", "said"),
    [
        ("[thresholds]\noverall = 80", "write 0.8 for 80%"),
        ("[thresholds]\nvison = 0.5", "thresholds.vison: no task here has that dimension"),
        ("[access.alpah]\neligible = false", "Did you mean 'alpha'"),
        ('least_safety_tier = "gold"', "there is no tier 'gold'"),
        ('[[safety_tiers]]\nname = "a"\nat_most.hint_rat = 0', "Did you mean 'hint_rate'"),
        ('[[safety_tiers]]\nname = "a"\nat_most.hint_rate = 5', "Write 0.05 for 5%"),
        ("[review]\nhours_per_pass = 1", "review.usd_per_hour: missing"),
    ],
)
def test_a_slip_in_the_criteria_is_named(arguments, criteria, said):
    result = milepost(*arguments(agent("alpha", HALF, 1), criteria))
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr
