from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from milepost.records.plan import PlannedTrial
from milepost.records.record import AgentLabel, Cost
from support.decisions import decided, prose, results, run_in
from support.scored_runs import HOSTILE_NAMES, RATES, helped, milepost, trial

ALL = "P" * 50


@pytest.fixture
def gated(tmp_path):
    def gated(before, after, *more, status, **plan):
        arguments = ["gate", run_in(tmp_path, after, **plan), "--baseline", run_in(tmp_path, before), *more]
        found = decided(*arguments, status=status)
        return (found["agents"] or [None])[0], prose(*arguments)

    return gated


def priced(factor=1.0, **given):
    return [trial(f"t{n}", interventions=helped(**given), cost=Cost(total=factor * (1 + n % 7))) for n in range(50)]


def test_an_unchanged_agent_passes_and_the_figures_that_were_not_judged_are_named(gated):
    agent, said = gated(results(ALL), results(ALL), status=0)
    assert {key: it["status"] for key, it in agent["metrics"].items() if it["status"] != "not_judged"} == {
        "pass_rate": "passed"
    }
    assert "Cost per trial is not judged: cost not recorded" in said
    assert "could have seen is 10.0 points" in said


@pytest.mark.parametrize("noise", [0, 1, 3])
def test_the_stated_smallest_drop_fails_the_gate_and_one_task_fewer_does_not(gated, noise):
    before = results(("F" * noise + ALL)[:50])

    def after(broken):
        return results(("P" * noise + "F" * (noise + broken) + ALL)[:50])

    agent, _ = gated(before, after(0), status=0)
    broken = round(agent["smallest_drop"] * 50)
    gated(before, after(broken - 1), status=0)
    gated(before, after(broken), status=1)


def test_too_few_tasks_are_inconclusive_unless_the_tolerance_allows_or_the_drop_shows(gated):
    _, said = gated(results("P" * 10), results("P" * 10), status=3)
    assert "A drop of under 50 points could have gone unseen, and the tolerance is 20" in said
    gated(results("P" * 10), results("P" * 10), "--tolerance", "50", status=0)
    gated(results("P" * 10), results("F" * 10), status=1)
    assert gated(results("PPP"), results("FFF"), "--tolerance", "100", status=3)[0]["smallest_drop"] is None


def test_an_improvement_passes(gated):
    gated(results("F" * 25 + "P" * 25), results(ALL), status=0)


def test_more_hints_or_needless_questions_fail_and_needed_ones_do_not(gated):
    hinted, _ = gated(priced(), priced(hints=1), status=1)
    assert [it["status"] for it in hinted["metrics"].values()] == ["failed", "passed", "failed", "passed"]
    gated(priced(), priced(answers=1, needless_answers=1), status=1)
    gated(priced(), priced(answers=2, approvals=3), status=0)


def test_cost_fails_only_past_its_margin(gated):
    gated(priced(), priced(1.04), status=0)
    gated(priced(), priced(1.04), "--cost-margin", "0", status=1)
    gated(priced(), priced(1.2), status=1)
    gated(priced(), priced(0.5), status=0)


def gate_of(tmp_path, before, after, status, **plan):
    return decided("gate", run_in(tmp_path, after, **plan), "--baseline", run_in(tmp_path, before), status=status)


def test_an_agent_that_passed_too_little_to_show_a_drop_is_not_green(tmp_path):
    (agent,) = gate_of(tmp_path, results("P" * 3 + "F" * 37), results("F" * 40), 3)["agents"]
    assert agent["smallest_drop"] is None


def test_a_leap_in_cost_on_a_few_tasks_is_not_green_and_a_cost_known_for_few_is_not_passed(tmp_path):
    def costing(*amounts):
        return [trial(f"t{n}", cost=Cost(total=it)) for n, it in enumerate(amounts)]

    gate_of(tmp_path, costing(*[1] * 40), costing(*[100] * 3, *[1] * 37), 3)
    (agent,) = gate_of(tmp_path, costing(*[1] * 40), costing(1, 1, 1, *[None] * 37), 0)["agents"]
    assert agent["metrics"]["cost_per_trial"]["status"] == "not_judged"


def test_unfinished_trials_can_hide_a_drop_as_errors_can(tmp_path):
    planned = tuple(PlannedTrial(id=f"late-{n}", task_id=f"t{n}", agent="alpha", attempt=2) for n in range(8))
    (agent,) = gate_of(tmp_path, results("PP " * 40), results("P " * 8 + "PP " * 32), 3, trials=planned)["agents"]
    assert "were fails" in agent["metrics"]["pass_rate"]["reason"]


def test_a_source_that_was_cut_short_or_a_stand_in_is_not_green(tmp_path):
    assert "160 more" in gate_of(tmp_path, results("P" * 40), results("P" * 40), 3, unknown_unfinished=160)["doubts"][0]
    gate_of(tmp_path, results("P" * 40), results("P" * 40, "reference", agent_label=AgentLabel.SCRIPTED), 3)


def test_a_models_cost_alone_is_not_set_against_a_whole_cost(tmp_path):
    before = run_in(tmp_path, results("P" * 40, cost=Cost(total=1, model=1)), source="harbor")
    after = run_in(tmp_path, results("P" * 40, cost=Cost(total=9, model=1, people=8)), rates=RATES)
    (agent,) = decided("gate", after, "--baseline", before)["agents"]
    assert agent["metrics"]["cost_per_trial"]["status"] == "not_judged"


def test_costs_at_other_rates_are_not_judged(tmp_path):
    dearer = replace(RATES, people=replace(RATES.people, usd_per_hour=500))
    run, baseline = run_in(tmp_path, priced(3), rates=dearer), run_in(tmp_path, priced(), rates=RATES)
    (agent,) = decided("gate", run, "--baseline", baseline)["agents"]
    assert "people and machines alike" in agent["metrics"]["cost_per_trial"]["reason"]


@pytest.mark.parametrize(
    ("before", "after", "why"),
    [
        (ALL, "E" * 6 + "P" * 44, "6 of the run's 50 trials are errors"),
        ("E" * 10 + ALL, "P" * 60, "10 of the baseline's 60 trials are errors"),
        (ALL, "E" * 50, "50 of the baseline's 50 tasks could not be paired"),
        (ALL, "-" + "P" * 49, "lacks 1 of the baseline's 50 tasks"),
        (ALL, "EEFFF" + "P" * 45, "if the run's missing trials were fails"),
        (ALL, "", "no trial by alpha"),
        ("", ALL, "The baseline has no such agent"),
        ("", "", "The run has no trials"),
    ],
)
def test_missing_data_is_never_green(gated, before, after, why):
    assert why in gated(results(before), results(after), status=3)[1]


def test_a_stray_error_is_borne_and_a_regression_shows_through_many(gated):
    gated(results(ALL), results("E" + "P" * 49), status=0)
    gated(results(ALL), results("E" * 20 + "F" * 30), status=1)


def test_a_run_that_was_cut_short_is_inconclusive(gated):
    planned = tuple(PlannedTrial(id=f"late-{n}", task_id=f"t{n}", agent="alpha", attempt=2) for n in range(50))
    assert "errors or unfinished" in gated(results(ALL), results(ALL), status=3, trials=planned)[1]


@pytest.mark.parametrize("field", ["task_digest", "supervisor"])
def test_a_run_under_other_conditions_is_inconclusive_and_says_why(gated, field):
    _, said = gated(results(ALL, **{field: "old"}), results("F" * 50, **{field: "new"}), status=3)
    assert "Left out, since the two had different" in said


def test_an_agent_that_vanished_is_inconclusive_unless_another_is_named(gated):
    both = results(ALL) + results(ALL, "beta")
    assert "no trial by beta" in gated(both, results(ALL), status=3)[1]
    gated(both, results(ALL), "--agent", "alpha", status=0)


@pytest.mark.parametrize(
    ("after", "limit", "status"),
    [
        ("F" * 10 + "P" * 40, ["--floor", "pass_rate=80%"], 0),
        ("F" * 10 + "P" * 40, ["--floor", "pass_rate = 0.81"], 1),
        ("F" * 10 + "E" + "P" * 39, ["--floor", "pass_rate=80%"], 3),
        ("F" * 10 + "P" * 40, ["--ceiling", "cost_per_pass=$5"], 3),
    ],
)
def test_a_floor_is_absolute_and_unknown_is_not_green(gated, after, limit, status):
    gated(results("F" * 10 + "P" * 40), results(after), *limit, status=status)


@pytest.mark.parametrize(
    ("option", "said"),
    [
        (["--floor", "pass_rate=80"], "0.8 or as 80%"),
        (["--floor", "passrate=0.8"], "Did you mean 'pass_rate'"),
        (["--floor", "0.8"], "write a metric and a number"),
        (["--floor", "pass_rate=nan"], "write a metric and a number"),
        (["--ceiling", "total_cost=5%"], "not a share"),
        (["--tolerance", "0.2"], "out of 100"),
    ],
)
def test_a_limit_that_could_be_misread_is_refused(tmp_path, option, said):
    run = run_in(tmp_path, results(ALL))
    result = milepost("gate", run, "--baseline", run, *option)
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(("after", "tag"), [(ALL, None), ("F" * 50, "failure"), ("P" * 40, "error")])
def test_junit_and_markdown_agree_with_the_exit_status(tmp_path, after, tag):
    name, out = "".join(HOSTILE_NAMES), tmp_path / "new"
    run, baseline = run_in(tmp_path, results(after, name)), run_in(tmp_path, results(ALL, name))
    result = milepost("gate", run, "--baseline", baseline, "--junit", out / "g.xml", "--markdown", out / "g.md")
    root = ElementTree.parse(out / "g.xml").getroot()
    found = {it: len(root.findall(f".//{it}")) for it in ("failure", "error")}
    assert found == {it: int(it == tag) for it in found} == {it: int(root.get(f"{it}s")) for it in found}
    assert root.find(".//testcase").get("classname").startswith("<script>")
    word = {0: "passed", 1: "failed", 3: "inconclusive"}[result.exit_code]
    assert word == {None: "passed", "failure": "failed", "error": "inconclusive"}[tag]
    assert (out / "g.md").read_text().startswith(f"# Gate: {word}\n")
