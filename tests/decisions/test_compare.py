import numpy as np
import pytest
from markdown_it import MarkdownIt

from milepost.records.record import AgentLabel, Cost
from milepost.scorers.decisions.significance import sign_flip
from support.decisions import decided, prose, results, run_in
from support.scored_runs import HOSTILE_NAMES, helped, milepost, trial


@pytest.fixture
def compared(tmp_path):
    def compared(before, after, *more):
        (found,) = decided("compare", run_in(tmp_path, before), run_in(tmp_path, after), *more)["comparisons"]
        return found

    return compared


def test_eight_down_and_none_up_is_worse_and_the_tasks_are_named(compared):
    found = compared(results("P" * 20), results("F" * 8 + "P" * 12, "beta"))
    rate = found["metrics"]["pass_rate"]
    assert (rate["before"], rate["after"], rate["difference"], rate["p"]) == pytest.approx((1, 0.6, -0.4, 2 / 256))
    assert rate["low"] < -0.4 < rate["high"] < 0
    assert (found["verdict"], found["more_trials"]) == ("worse", None)
    assert [it["task"] for it in found["flipped"]] == [f"t{n}" for n in range(8)]
    assert found["metrics"]["cost_per_trial"]["difference"] is None
    assert "not recorded" in found["metrics"]["first_pass_rate"]["reason"]


@pytest.mark.parametrize(("down", "up", "tasks"), [(5, 3, 30), (3, 0, 20), (1, 0, 50)])
def test_a_close_call_says_how_many_more_trials_would_settle_it(compared, down, up, tasks):
    same = "P" * (tasks - down - up)
    found = compared(results("P" * down + "F" * up + same), results("F" * down + "P" * up + same))
    assert (found["verdict"], found["more_trials"]) == ("too_close", 2 * found["more_tasks"])
    rng, shares = np.random.default_rng(0), np.array([down, up, len(same)]) / tasks
    drawn = [rng.choice([-1.0, 1.0, 0.0], tasks + found["more_tasks"], p=shares) for _ in range(400)]
    assert 0.72 < np.mean([sign_flip(it).either <= 0.05 for it in drawn]) < 0.93


def test_a_task_with_more_attempts_counts_no_more_and_an_error_is_no_fail(compared):
    found = compared(results("PPPP P PE"), results("PPFF F EE"))
    assert found["metrics"]["pass_rate"]["difference"] == -0.75
    assert found["left_out"]["only_errors"] == ["t2"]


@pytest.mark.parametrize(
    ("field", "old", "new", "what"),
    [
        ("task_digest", "sha256:a", "sha256:b", "versions of the task"),
        ("supervisor", "scripted", "none", "supervisors"),
        ("step_limit", 100, 200, "limits"),
        ("cost_limit", None, 5, "limits"),
        ("policy_digest", None, "sha256:p", "policies"),
    ],
)
def test_only_like_is_paired_with_like(compared, tmp_path, field, old, new, what):
    before = [*results("PP", **{field: old}), trial("odd", **{field: old})]
    after = [*results("PP", **{field: old}), trial("odd", "failed", **{field: new})]
    found = compared(before, after)
    assert (found["tasks"], found["left_out"]["unlike"], found["flipped"]) == (2, {what: ["odd"]}, [])
    assert f"different {what}: odd." in prose("compare", run_in(tmp_path, before), run_in(tmp_path, after))


def test_an_imported_run_pairs_with_ours_on_what_both_record(compared):
    ours = results("PF", task_digest="sha256:a", step_limit=9, cost_limit=5, interventions=helped(), cost=Cost(total=1))
    found = compared(results("PP", source="csv"), ours)
    assert [key for key, it in found["metrics"].items() if it["difference"] is not None] == ["pass_rate"]
    assert found["tasks"] == 2


def test_cost_is_paired_by_task_and_an_unknown_cost_loses_only_its_task(compared):
    before = [trial(f"t{n}", cost=Cost(total=10.0**n)) for n in range(4)]
    after = [trial(f"t{n}", cost=Cost(total=10.0**n + n + 1 if n < 3 else None)) for n in range(4)]
    cost = compared(before, after)["metrics"]["cost_per_trial"]
    assert (cost["tasks"], cost["before"], cost["difference"]) == (3, 37, 2)
    assert (cost["low"], cost["high"]) == pytest.approx((2 - 4.3027 / 3**0.5, 2 + 4.3027 / 3**0.5), abs=1e-3)


def test_the_agents_of_one_run_are_each_set_against_the_first_and_corrected_together(tmp_path):
    rivals = [it for name in "bcd" for it in results("F" * 6 + "P" * 4, name)]
    run = run_in(tmp_path, results("P" * 10, "a") + rivals)
    rates = [it["metrics"]["pass_rate"] for it in decided("compare", run)["comparisons"]]
    assert [(it["p"], it["p_adjusted"], it["verdict"]) for it in rates] == [(2 / 64, 6 / 64, "too_close")] * 3
    assert decided("compare", run, "-a", "b", "-a", "a")["comparisons"][0]["verdict"] == "better"


def test_a_difference_in_one_family_is_not_claimed_for_others(tmp_path):
    def records(outcome):
        return [trial(f"{it}{n}", outcome if it == "a" else "accepted", family=it) for it in "abc" for n in range(9)]

    said = prose("compare", run_in(tmp_path, records("accepted")), run_in(tmp_path, records("failed")))
    assert " is worse than " in said
    assert "Too few families show it" in said


def test_agents_that_cannot_be_matched_get_one_clear_error(tmp_path):
    two, other = run_in(tmp_path, results("P", "a") + results("P", "b")), run_in(tmp_path, results("P", "c"))
    for arguments, said in [
        ((two, other), "share no agent's name (a, b against c)"),
        ((two, other, "-a", "a"), "has no agent 'a'"),
        ((other,), "fewer than two agents"),
    ]:
        result = milepost("compare", *arguments)
        assert (result.exit_code, said in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    "name", [*HOSTILE_NAMES, "[a](b) *c* `d` @e #1 www.f.example https://g.example :x: ~~h~~ &lt;"]
)
def test_names_stay_text_in_markdown_and_the_terminal(tmp_path, name):
    label = {"agent_label": AgentLabel.SIMULATED}
    runs = [run_in(tmp_path, [trial(name, outcome, name, **label)]) for outcome in ("accepted", "failed")]
    assert "\x1b" not in milepost("compare", *runs, color=True).output
    tokens = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .parse(milepost("compare", *runs, "--format", "markdown").stdout)
    )
    pieces = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in pieces} == {"text"}
    shown = name if name.isprintable() else ascii(name)[1:-1]
    assert shown in [child.content for child in pieces]
    assert pieces[0].content.startswith(f"{shown} [simulated]")
