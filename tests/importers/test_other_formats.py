"""Made-up files in the shapes that each publisher uses."""

import csv
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from milepost.records.errors import InputError
from milepost.records.importers import FORMATS
from milepost.records.run_folder import read_run
from support.paths import SAMPLES
from support.scored_runs import milepost, printed_groups


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def tb_trial(task, resolved, run=1):
    tokens = {"total_input_tokens": 0, "total_output_tokens": 0}
    return {"id": f"{task}{run}", "task_id": task, "trial_name": task, "is_resolved": resolved, **tokens}


def board(*folders, resolved=50):
    details = {"a": {"resolved": True, "cost": 1.5, "api_calls": 9}, "b": {"resolved": False, "cost": 0.5}}
    return {"results": [{"folder": it, "resolved": resolved, "per_instance_details": details} for it in folders]}


REPORT = {
    "resolved_ids": ["a"],
    "unresolved_ids": ["b"],
    "empty_patch_ids": ["c"],
    "error_ids": ["d"],
    "incomplete_ids": ["e"],
    "resolved_instances": 1,
}
METR = {"task_id": "f/1", "task_family": "f", "alias": "a", "score_binarized": 1, "human_minutes": 4.5, "run_id": 1}
TAU = {"task_id": 0, "trial": 0, "reward": 1.0, "info": {"task": "fly"}}


def test_a_terminal_bench_submission_counts_each_trial_once_and_a_null_as_a_fail(load_from, tmp_path):
    for run in (1, 2):
        trials = [tb_trial("a", True, run), tb_trial("b", None, run)]
        (folder := tmp_path / f"entry/run{run}/a/a.1-of-1").mkdir(parents=True)
        (folder / "results.json").write_text(json.dumps(trials[0]))
        (folder.parents[1] / "results.json").write_text(json.dumps({"results": trials, "accuracy": run / 2}))
    run = load_from("terminal-bench", tmp_path / "entry")
    assert [(it.agent, it.attempt, it.outcome, it.tokens) for it in run.records] == [
        ("entry", attempt, outcome, None) for attempt in (1, 2) for outcome in ("accepted", "failed")
    ]
    assert "No verdict for 2 trials" in " ".join(run.plan.notes)
    assert run.plan.warnings == (
        "run2: the source's own figure is 100.0%, but its rows give 50.0%. The rows are used.",
        "'entry' pools 2 runs that name no model. Import them with --agent NAME: "
        "together if they had one model, and otherwise each by itself.",
    )


def test_a_swe_bench_report_has_the_publishers_figure_as_its_lower_bound(load_from):
    (group,) = printed_groups("score", load_from("swe-bench", REPORT).path)
    rate = group["metrics"]["pass_rate"]
    assert (rate["value"], rate["bounds"]) == (pytest.approx(1 / 3), pytest.approx({"low": 1 / 5, "high": 3 / 5}))


def test_an_entry_on_two_leaderboards_counts_once_and_a_wrong_headline_follows_the_run(load_from):
    run = load_from("swe-bench", {"leaderboards": [board("x"), board("x"), board("y", resolved=90)]})
    groups = printed_groups("score", run.path)
    assert [(it["agent"], it["trials"], it["metrics"]["cost_per_pass"]["value"]) for it in groups] == [
        ("x", 2, 2),
        ("y", 2, 2),
    ]
    for command in ("score", "compare", "select"):
        assert "y: the source's own figure is 90.0%" in " ".join(milepost(command, run.path).output.split())


def test_metr_runs_at_a_limit_are_scored_and_a_cost_of_zero_is_unknown(load_from):
    limited = METR | {"run_id": "2", "score_binarized": 0, "fatal_error_from": "usageLimits", "generation_cost": 0}
    run = load_from("metr", lines(METR | {"generation_cost": 0.4}, limited))
    assert [(it.outcome, it.cost.total, it.family, it.human_minutes) for it in run.records] == [
        ("accepted", 0.4, "f", 4.5),
        ("failed", None, "f", 4.5),
    ]


def test_a_tau_bench_exception_is_an_error_and_two_domains_are_not_mixed(load_from):
    broken = TAU | {"trial": 1, "reward": 0, "info": {"error": "rate limited"}}
    run = load_from("tau-bench", [TAU | {"reward": 0.9999999}, broken, TAU | {"trial": 2, "reward": 0.99}])
    assert [it.outcome for it in run.records] == ["accepted", "error", "failed"]
    with pytest.raises(InputError, match="a run of its own"):
        load_from("tau-bench", [TAU], [TAU | {"info": {"task": "shop"}}])


@pytest.mark.parametrize("spell", [str, str.upper])
def test_json_lines_give_what_the_same_table_gives(load_from, spell):
    rows = list(csv.DictReader((SAMPLES / "trials.csv").read_text().splitlines()))
    typed = [{spell(key): json.loads(it) if it[:1].isdigit() else it for key, it in row.items() if it} for row in rows]
    text = "\ufeff" + lines(*typed).replace("\n", "\r\n\r\n")
    expected = [replace(it, source="jsonl") for it in load_from("csv", SAMPLES / "trials.csv").records]
    assert list(load_from("jsonl", text).records) == expected


def test_a_nested_value_can_be_mapped(load_from):
    text = lines({"task_id": 7, "agent": "a", "ok": True, "usage": {"usd": 1.234}})
    (record,) = load_from("jsonl", text, mappings=("outcome=ok", "cost_usd=usage.usd")).records
    assert (record.task_id, record.outcome, record.cost.total) == ("7", "accepted", 1.234)


def test_a_runs_own_records_are_kept_whole(load_from):
    run = load_from("jsonl", SAMPLES / "run-v1/records.jsonl")
    assert list(run.records) == [replace(it, seal=None) for it in read_run(SAMPLES / "run-v1").records]


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("text", ["", "[]", "{}", '{"a": ', "[" * 100_000, "task,agent\n1,2"], ids=lambda it: it[:6])
def test_a_file_of_another_kind_is_named(load_from, format_name, text):
    with pytest.raises(InputError, match=r"agent-0\.json"):
        load_from(format_name, text)


def test_an_option_that_a_format_would_ignore_is_refused(load_from):
    with pytest.raises(InputError, match="--pass-at: only --from harbor and inspect"):
        load_from("tau-bench", [TAU], pass_at=0)


GOOD = {
    "harbor": json.loads(next((SAMPLES / "peers/harbor").glob("steps-setup*/result.json")).read_text()),
    "inspect": json.loads((SAMPLES / "peers/inspect.json").read_text()),
    "terminal-bench": {"results": [tb_trial("a", True)], "accuracy": 1},
    "swe-bench": {"leaderboards": [board("x")]},
    "tau-bench": [TAU],
    "metr": METR,
    "jsonl": {"task_id": "t", "agent": "a", "outcome": True, "cost_usd": 1},
}
ODD = st.sampled_from([None, -1, 1e308, 10**30, float("nan"), float("inf"), "", "\ud800", "1", True, [], {}, [{}]])


@st.composite
def spoilt(draw, value):
    if not value or not isinstance(value, dict | list) or draw(st.integers(0, 9)) == 9:
        return draw(ODD)
    copy, key = value.copy(), draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = draw(spoilt(value[key]))
    return copy


@pytest.mark.parametrize("format_name", GOOD)
@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_any_odd_value_gives_a_run_that_opens_or_an_error_that_names_the_file(load_from, format_name, data):
    try:
        said = f"{len(load_from(format_name, json.dumps(data.draw(spoilt(GOOD[format_name])))).records)} trials"
    except InputError as error:
        said = str(error)
    assert "agent-0.json" in said or (said.endswith(" trials") and said != "0 trials")
