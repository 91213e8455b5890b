import csv
import html
import json
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from milepost.records.record import AgentLabel, Cost, Workload
from milepost.records.text import printable
from support.reports import reported, text_of, title_of
from support.scored_runs import (
    HOSTILE_NAMES,
    RATES,
    helped,
    imported,
    milepost,
    printed_groups,
    run_of,
    simulated_run,
    tally,
    trial,
)

LONG_NAME = "provider/" + "long" * 25
BARE = {
    "index.html",
    "report.json",
    "report.md",
    "report.csv",
    "report-trials.csv",
    *(f"ranking.{it}" for it in ("png", "svg", "pdf")),
}


def contents(report):
    return {path.name: path.read_bytes() for path in report.iterdir()}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    run = simulated_run([*HOSTILE_NAMES, LONG_NAME], tasks=2, sandbox="process")
    return reported(tmp_path_factory.mktemp("full"), run)


@pytest.mark.parametrize(
    ("records", "answer"),
    [
        (tally(6, 4), "alpha passed in 60.0% of trials"),
        (tally(6, 4, interventions=helped()), "alpha passed unaided in 60.0% of trials"),
        (tally(6, 4, interventions=helped()) + tally(5, 5, agent="beta"), "No clear leader: the top results"),
        (tally(2, 28) + tally(27, 3, agent="beta"), "beta leads: it passed in 90.0% of trials"),
        (tally(2, 20) + tally(27, 3, agent="beta"), "No clear leader: the agents were not tested alike"),
        (
            tally(0, 10)
            + tally(9, 1, agent="beta")
            + [trial(f"t{n % 10}", "error", "beta") for n in range(30)]
            + [trial(f"t{n}", "error") for n in range(10)],
            "No clear leader: missing trials",
        ),
        (tally(1, 9) + tally(10, 0, agent="reference", agent_label=AgentLabel.SCRIPTED), "alpha passed in 10.0%"),
        ([*tally(2, 28), *tally(27, 3, agent="beta"), trial("t0", "error", "gamma")], "No clear leader: missing"),
        ([trial(outcome="error")], "No trial was scored"),
        ([], "No trial was scored"),
    ],
)
def test_the_answer_claims_no_more_than_the_records_show(records, answer):
    assert title_of(run_of(records)).startswith(answer)


@pytest.mark.parametrize("records", [[], [trial(outcome="error")]])
def test_a_run_with_nothing_scored_still_has_a_page(tmp_path, records):
    assert text_of(reported(tmp_path, run_of(records)), "h1") == "No trial was scored"


def test_the_page_says_what_the_numbers_rest_on(full):
    text = text_of(full)
    for words in (
        "no isolation",
        "uncalibrated",
        "placeholder defaults",
        "$90.00 an hour",
        "are assumptions",
        "The engine stopped answering.",
        "1 unfinished trial",
        "If all failed",
        "Made up for a test.",
        "say nothing about any model",
    ):
        assert words in text


def test_a_bare_table_gets_a_ranking_and_one_note(tmp_path):
    report = reported(tmp_path, run_of(tally(6, 4) + tally(0, 10, agent="beta"), source="csv"))
    assert set(contents(report)) == BARE
    assert "n/a" not in text_of(report)
    assert "workloads, interventions, costs" in text_of(report)


def test_pass_rate_leads_the_workload_plot_where_only_it_is_known(tmp_path):
    report = reported(tmp_path, run_of([trial("a", workload=Workload.LOW), trial("b", workload=Workload.HIGH)]))
    assert "Blue circles and band: passed." in (report / "workload.svg").read_text("utf-8")
    assert "unaided" not in text_of(report)


def test_the_json_holds_the_numbers_that_score_prints(full):
    printed = json.loads(milepost("score", full.parent / "run", "--format", "json").stdout)["groups"]
    written = json.loads((full / "report.json").read_bytes())["groups"]
    assert sorted(written, key=lambda group: group["agent"]) == printed


def test_every_plot_names_and_labels_every_agent(full):
    plots = list(full.glob("*.svg"))
    assert len(plots) == 6
    for plot in plots:
        drawing = plot.read_text("utf-8")
        assert not ElementTree.fromstring(drawing).findall(".//{*}script")
        assert drawing.count("[simulated]") == len(HOSTILE_NAMES) + 1
        assert all(name in drawing for name in ("$x$ $\\frac$", "_hidden", "=cmd()"))
        assert plot.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        assert plot.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_the_same_records_give_the_same_bytes_in_any_order_and_folder(tmp_path):
    run = simulated_run(["alpha"], tasks=2)
    one, other = run_of(run.records, "one"), run_of(run.records[::-1], "other")
    assert contents(reported(tmp_path / "a", one)) == contents(reported(tmp_path / "b", other))


def test_a_new_report_removes_the_old_ones_figures_and_nothing_else(full, tmp_path):
    shutil.copytree(full, tmp_path / "report")
    (tmp_path / "report/mine.png").touch()
    report = reported(tmp_path, run_of(tally(1, 1)))
    assert set(contents(report)) == {*BARE, "mine.png"}


def test_a_steady_edge_task_by_task_leads_though_the_intervals_overlap(tmp_path):
    report = reported(tmp_path, run_of(tally(24, 16) + tally(17, 23, agent="beta")))
    leader, rival = (it["metrics"]["pass_rate"] for it in json.loads((report / "report.json").read_text())["groups"])
    assert rival["high"] > leader["low"]
    assert text_of(report, "h1").startswith("alpha leads")


def test_a_models_cost_alone_is_not_called_the_lowest(tmp_path):
    ours = run_of(tally(9, 1, cost=Cost(total=11, model=1, people=10)), "ours", rates=RATES)
    report = reported(tmp_path, ours, run_of(tally(8, 2, agent="theirs", cost=Cost(total=4, model=4)), "theirs"))
    assert "can’t be set side by side" in text_of(report)
    assert ("lowest cost" in text_of(report), (report / "frontier.png").exists()) == (False, False)


def test_the_checklist_tells_a_lapse_from_what_was_not_recorded(full, tmp_path):
    assert "Agents were isolated ✗ no 128 of 128 trials ran with no isolation" in text_of(full)
    text = text_of(reported(tmp_path, run_of(tally(6, 4), source="csv")))
    assert "Agents were isolated ? not known" in text
    assert "Spending had a hard limit ? not known" in text
    assert "Every trial was scored ✓ yes" in text


def test_names_stay_text_in_markdown_and_in_spreadsheets(full):
    page = MarkdownIt("commonmark").enable("table").render((full / "report.md").read_text("utf-8"))
    assert "<script>" not in page
    assert all(f"<td>{html.escape(printable(name))} [simulated]</td>" in page for name in HOSTILE_NAMES)
    for name in ("report.csv", "report-trials.csv"):
        agents = {row["agent"] for row in csv.DictReader((full / name).read_text("utf-8").splitlines())}
        assert {"'=cmd()", "a|b", "\\x1b[31mred\\u202e"} <= agents


def test_the_table_of_trials_imports_to_the_same_rates(tmp_path):
    run = run_of(simulated_run(["alpha"], tasks=2).records)
    again = imported(reported(tmp_path, run) / "report-trials.csv", tmp_path / "again")
    first, second = (printed_groups("score", it)[0]["metrics"] for it in (tmp_path / "run", again))
    keys = ("first_try_rate", "first_pass_rate", "pass_rate", "avoidable_intervention_rate", "cost_per_pass")
    assert [first[key] for key in keys] == [second[key] for key in keys]
