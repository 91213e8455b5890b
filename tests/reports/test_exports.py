import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from support.provider import RATES, Provider, call, submit
from support.runs import RIGHT_SPLIT, RIGHT_WEIGHTS, SPLIT_BILL
from support.scored_runs import HOSTILE_NAMES, milepost, run_of, saved, simulated_run, tally

LOAD = """
import json, sys, datasets
print(json.dumps({
    name: datasets.load_dataset(sys.argv[1], name or None, split="train").to_list() for name in sys.argv[2:]
}))
"""


def exported(run, format_name, out):
    result = milepost("export", run, "--to", format_name, "--out", out)
    assert result.exit_code == 0, result.output
    return out


def test_hugging_face_loads_the_dataset_with_its_unknowns_and_labels(real_run, tmp_path):
    made_up = saved(simulated_run(HOSTILE_NAMES[:2], tasks=1), tmp_path).rename(tmp_path / "made-up")
    assert milepost("export", made_up, real_run, "--to", "datasets", "--out", tmp_path / "set").exit_code == 0
    env = {"PATH": os.environ["PATH"], "HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", LOAD, tmp_path / "set", "", "milestones", "scores"]
    loaded = json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)
    trials, (milestone,) = loaded[""], loaded["milestones"]
    assert len(trials) == 18
    assert [(it["passed"], it["cost_usd"]) for it in trials if it["outcome"] == "unfinished"] == [(None, None)]
    assert {it["agent_label"] for it in trials if it["agent"] in HOSTILE_NAMES} == {"simulated"}
    assert (milestone["milestone"], milestone["status"], milestone["rounds"]) == ("job", "passed", 2)
    assert {it["metric"] for it in loaded["scores"]} > {"pass_rate", "cost_variance"}
    card = (tmp_path / "set/README.md").read_text()
    assert "say nothing about any model" in card
    assert "<script>" not in card.replace("\\<script\\>", "")


def test_a_models_reply_is_one_step_with_its_calls_results_and_cost(trial, tmp_path):
    (tmp_path / "rates.toml").write_text(RATES)
    script = [call("bash", command="echo $((6 * 7))")]
    script += [
        it
        for text in (RIGHT_SPLIT, RIGHT_WEIGHTS)
        for it in (call("write_file", path="bill.py", content=text), submit())
    ]
    with Provider(*(replace(it, cache_read=20) for it in script)) as provider:
        run = trial(SPLIT_BILL, "llm:anthropic/scripted", "--rates", tmp_path / "rates.toml", env=provider.env)
    (path,) = exported(run.out, "atif", tmp_path / "atif").glob("*/trajectory.json")
    trajectory = json.loads(path.read_text())
    steps, totals = trajectory["steps"], trajectory["final_metrics"]
    assert [step["step_id"] for step in steps] == list(range(1, len(steps) + 1))
    assert [step["source"] for step in steps if step["source"] != "system"] == [
        "user",
        *["agent"] * 3,
        "user",
        "agent",
        "agent",
    ]
    replies = [step for step in steps if step["source"] == "agent"]
    ((first,), (result,)) = replies[0]["tool_calls"], replies[0]["observation"]["results"]
    assert (first["function_name"], first["arguments"]) == ("bash", {"command": "echo $((6 * 7))"})
    assert (result["source_call_id"], "42" in result["content"]) == (first["tool_call_id"], True)
    tokens = run.record.tokens
    assert (totals["total_prompt_tokens"], totals["total_cached_tokens"]) == (tokens.input + 100, 100)
    assert sum(step["metrics"]["cost_usd"] for step in replies) == pytest.approx(run.record.cost.model)


@pytest.mark.parametrize(("more", "said"), [((), "Imported runs have none"), (("--public",), "none would be left")])
def test_trajectories_that_cannot_be_written_leave_nothing(tmp_path, more, said):
    result = milepost("export", saved(run_of(tally(1, 1)), tmp_path), "--to", "atif", "--out", tmp_path / "out", *more)
    assert (result.exit_code, said in result.stderr, list(tmp_path.glob("out/*"))) == (2, True, [])
