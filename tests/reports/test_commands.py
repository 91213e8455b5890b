import csv
import io
import json

import pytest

from milepost.records.record import Budget, BudgetSource, Cost
from milepost.reports.head_count import summary_table
from milepost.reports.terminal import score_table
from milepost.scorers import flags
from milepost.scorers.head_count import head_counts
from milepost.scorers.table import tabulate
from support.decisions import prose, results, run_in
from support.paths import SAMPLES
from support.scored_runs import (
    HOSTILE_NAMES,
    groups_of,
    helped,
    imported,
    milepost,
    printed_groups,
    run_of,
    saved,
    simulated_run,
    tally,
    trial,
)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return imported(SAMPLES / "trials.csv", tmp_path_factory.mktemp("example") / "run")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    return saved(simulated_run(HOSTILE_NAMES, tasks=1), tmp_path_factory.mktemp("hostile"))


def test_the_worked_example_gives_its_table(example):
    expected = {
        "first_try_rate": 0.375,
        "first_pass_rate": 0.5,
        "pass_rate": 0.625,
        "accepted_rate": 0.75,
        "intervention_rate": 0.375,
        "rework_rate": 0.5,
        "cancellation_rate": 0.125,
        "cost_variance": 0.3,
        "overrun_rate": 0.5,
        "cost_cv": 0.5556,
        "cost_per_accepted": 10.8,
    }
    [group] = printed_groups("score", example)
    assert (group["agent"], group["trials"], group["errors"], group["tasks"]) == ("alpha", 8, 1, 4)
    assert {key: group["metrics"][key]["value"] for key in expected} == pytest.approx(expected, abs=5e-5)


def test_errors_are_noted_on_stderr_and_the_exit_status_is_0(example):
    result = milepost("score", example)
    assert result.exit_code == 0
    assert "Errors: 1 of 8 trials" in result.stderr
    assert "37.5–50.0%" in result.stdout


def test_every_null_has_a_reason(example):
    groups = printed_groups("score", example, "--by", "outcome,task", "--k", "1,2")
    figures = [figure for group in groups for figure in group["metrics"].values()]
    assert all((figure["value"] is None) == ("reason" in figure) for figure in figures)


def test_the_workload_curve_has_a_group_for_each_agent_and_tier(example):
    found = [(g["agent"], g["workload"], g["metrics"]["pass_rate"]["value"]) for g in printed_groups("curve", example)]
    assert found == [("alpha", "low", 1), ("alpha", "medium", 0.5), ("alpha", "high", 0.5)]


def test_a_numeric_curve_gives_horizons_and_its_points_in_every_format(tmp_path):
    records = [
        trial(f"t{size}-{n}", "accepted" if n < passes else "failed", milestone_count=size)
        for size, passes in {2: 9, 8: 6}.items()
        for n in range(10)
    ]
    command = ("curve", saved(run_of(records), tmp_path), "--x", "milestones")
    [group] = printed_groups(*command)
    assert group["metrics"]["horizon_50"]["extrapolated"]
    assert [point["milestones"] for point in group["points"]] == [2, 8]
    assert "! Extrapolated" in milepost(*command).stdout
    rows = csv.DictReader(io.StringIO(milepost(*command, "--format", "csv").stdout))
    assert {row["milestones"] for row in rows} == {"", "2", "8"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("score", "--by", "agnet"), "Did you mean 'agent'"),
        (("score", "--k", "0"), "whole numbers"),
        (("score", "--k", "1,,x"), "whole numbers"),
        (("score", "missing"), "not a run folder"),
        (("curve", "--metric", "pas_rate"), "Did you mean 'pass_rate'"),
        (("curve", "--penalty", "nan"), "from 0 up"),
        (("curve", "--x", "steps"), "Try --x workload"),
    ],
)
def test_bad_input_exits_2_with_a_remedy(example, arguments, words):
    result = milepost(*arguments, example)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


@pytest.mark.parametrize("command", ["score", "curve"])
@pytest.mark.parametrize("format_", ["table", "csv", "json"])
def test_a_run_with_no_trials_says_so(tmp_path, command, format_):
    result = milepost(command, saved(run_of([]), tmp_path), "--format", format_)
    assert result.exit_code == 0
    assert "no trials" in result.stderr


@pytest.mark.parametrize("command", ["score", "curve"])
def test_names_stay_text_and_keep_their_label_in_the_terminal(hostile, command):
    lines = milepost(command, hostile).stdout.split("\n")
    assert all(line.isprintable() and len(line) <= 100 for line in lines)
    rows = [line for line in lines if line.startswith("\\x1b[31mred")]
    assert rows
    assert all("[simulated]" in row for row in rows)


def test_names_cannot_act_as_formulas_in_csv(hostile):
    rows = list(csv.DictReader(io.StringIO(milepost("score", hostile, "--format", "csv").stdout)))
    assert {"'=cmd()", "a|b", "\\x1b[31mred\\u202e"} <= {row["agent"] for row in rows}
    assert {row["agent_label"] for row in rows} == {"simulated"}
    assert any(float(row["value"]) < 0 for row in rows if row["value"])


def test_json_keeps_names_exactly_and_is_safe_to_print(hostile):
    text = milepost("score", hostile, "--format", "json").stdout
    assert text.strip().isprintable()
    found = {(group["agent"], group["agent_label"]) for group in json.loads(text)["groups"]}
    assert found == {(name, "simulated") for name in HOSTILE_NAMES}


def test_a_partial_figure_is_marked_in_every_format(tmp_path):
    budgeted = trial("a", cost=Cost(total=3), budget=Budget(usd=2, source=BudgetSource.USER))
    run = saved(run_of([budgeted, trial("b")]), tmp_path)
    assert printed_groups("score", run)[0]["metrics"]["cost_variance"]["partial"]
    assert "+50.0%*" in milepost("score", run).stdout
    rows = csv.DictReader(io.StringIO(milepost("score", run, "--format", "csv").stdout))
    assert next(row for row in rows if row["metric"] == "cost_variance")["unknown_trials"] == "1"


def test_the_summary_has_one_row_for_each_agent_within_100_columns():
    text = summary_table(simulated_run([f"{'long' * 20}{n}{'name' * 20}" for n in range(3)]))
    rows = [line for line in text.splitlines() if "[simulated]" in line]
    assert len(rows) == len({row.split("[")[0] for row in rows}) == 3
    assert all("$" in row and " of " in row for row in rows)
    assert max(map(len, text.splitlines())) <= 100
    assert "assumed human time" in text


def test_rounding_never_turns_nearly_all_into_all():
    assert ">99.9%" in score_table(groups_of(tally(2999, 1)))


def test_the_summarys_counts_are_those_of_the_scorers():
    run = simulated_run(["alpha", "beta"])
    table = tabulate([run])
    for count in head_counts(run):
        own = table[(table["agent"] == count.agent) & table["scored"]]
        assert (count.scored, count.passed_unaided, count.passed) == (
            len(own),
            flags.first_pass(own).sum(),
            flags.passed(own).sum(),
        )
        assert count.passed_unaided < count.passed < count.scored
        assert count.usd_at_least == pytest.approx(table[table["agent"] == count.agent]["cost"].sum())


def test_compare_says_why_it_is_more_cautious_than_the_report(tmp_path):
    run = run_in(
        tmp_path, results("P" * 8, interventions=helped()) + results("F" * 6 + "PP", "beta", interventions=helped())
    )
    said = prose("compare", run)
    assert "Too close to call" in said
    assert "as in a report, it counts (p = 0.031)" in said
