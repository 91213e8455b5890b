"""Runs from which a careless decision would draw the wrong conclusion."""

import pytest

from milepost.records.plan import Options, PlannedAgent
from milepost.records.record import AgentLabel, Cost
from milepost.reports import wording
from milepost.scorers.decisions.concerns import Gathering
from milepost.scorers.figures import Figure, Unit
from support.decisions import decided, prose, results, run_in
from support.scored_runs import milepost, printed_groups, trial


def costing(folder, model, sandbox):
    return run_in(folder, results("P" * 40, cost=Cost(total=model + sandbox, model=model, sandbox=sandbox, people=0)))


@pytest.mark.parametrize(
    ("before", "after", "status", "verdict"),
    [
        ((0, 0.00012), (0, 0.0002), 0, "too_close"),
        ((0.003, 0.0002), (0.006, 0.0002), 1, "worse"),
        ((0, 0.03), (0, 0.06), 1, "worse"),
    ],
)
def test_a_busier_machine_is_no_rise_in_cost(tmp_path, before, after, status, verdict):
    old, new = costing(tmp_path, *before), costing(tmp_path, *after)
    decided("gate", new, "--baseline", old, status=status)
    assert decided("compare", old, new)["comparisons"][0]["metrics"]["cost_per_trial"]["verdict"] == verdict
    assert "+<" not in prose("compare", old, new)


def test_a_gate_that_cannot_tell_says_of_no_figure_that_it_passed(tmp_path):
    said = prose("gate", run_in(tmp_path, results("PPP")), "--baseline", run_in(tmp_path, results("PPP")))
    assert "not shown worse" in said
    assert " passed " not in said


@pytest.mark.parametrize("field", ["spec", "digest"])
def test_two_versions_of_an_agent_are_not_chosen_as_one(tmp_path, field):
    versions = [{"spec": "agent.toml", "digest": "1", field: it} for it in "ab"]
    runs = [
        run_in(tmp_path, results(outcomes, agent_spec=it["spec"]), agents=(PlannedAgent(name="alpha", **it),))
        for outcomes, it in zip(("PPPP", "PPFF"), versions, strict=True)
    ]
    refused = milepost("select", *runs)
    assert (refused.exit_code, "'alpha' is not the same agent" in refused.stderr) == (2, True)
    assert "pooled under one name: alpha" in milepost("score", *runs).output


def test_an_agent_that_never_passes_neither_qualifies_nor_is_on_the_frontier(tmp_path):
    cost = Cost(total=1)
    run = run_in(tmp_path, results("FF", cost=cost) + results("PP", "stand-in", agent_label=AgentLabel.SIMULATED))
    found = decided("select", run)
    assert (found["verdict"], found["frontier"]) == ("none_qualifies", [])
    assert not next(it for it in found["groups"] if it["agent"] == "alpha")["qualifies"]
    assert "No agent qualifies, stand-ins aside" in prose("select", run)


@pytest.mark.parametrize(("names", "status"), [(["zulu"], 0), (["alpah"], 2), (["alpah", "alpha"], 0)])
def test_access_may_name_an_agent_that_was_not_run_but_not_by_a_slip(tmp_path, names, status):
    file = tmp_path / "ours.toml"
    file.write_text("schema_version = 1\n" + "".join(f"[access.{name}]\neligible = false\n" for name in names))
    assert milepost("select", run_in(tmp_path, results("PP")), "--criteria", file).exit_code == status


@pytest.mark.parametrize(("counts", "marked"), [((15, 216, 10, 144), False), ((30, 216, 10, 144), True)])
def test_failures_gather_by_their_rate_and_not_by_the_number_of_checks(counts, marked):
    assert Gathering("security", *counts).is_marked is marked


@pytest.mark.parametrize(
    ("ends", "said"),
    [
        ((0.0001, 8.4e9), "$60.00 (too uncertain for an interval)"),
        ((59.9999, 60.0001), "$60.00"),
        ((6, 600), "$60.00 ($6.00 to $600.00)"),
    ],
)
def test_an_interval_that_says_nothing_is_not_printed(ends, said):
    assert wording.cell(Figure(Unit.USD, 60, *ends)) == said


def test_a_copy_from_before_a_resume_counts_once(tmp_path):
    passed, error, retaken = trial("a"), trial("b", "error", trial_id="b"), trial("b", trial_id="b")
    before = run_in(tmp_path, [passed, error], options=Options(folder=".", targets=(), jobs=1))
    after = run_in(tmp_path, [passed, retaken], options=Options(folder=".", targets=(), jobs=4))
    for runs in ((before, after), (after, before)):
        (group,) = printed_groups("score", *runs)
        assert (group["trials"], group["errors"]) == (2, 0)


def test_a_floor_may_be_on_passing_every_time(tmp_path):
    run = run_in(tmp_path, results("PP " * 30 + "PF " * 10))
    found = decided("gate", run, "--baseline", run, "--floor", "pass^2=80%", status=1)
    assert found["agents"][0]["limits"][0]["value"] == 0.75
