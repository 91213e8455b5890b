"""Runs that a release stored, which every later one must take up. Never edit those samples."""

import json
import shutil

import pytest

from milepost.harness.tasks.load import load_task
from milepost.records.audit import audit
from milepost.records.run_folder import read_run
from milepost.records.workspaces.store import Store
from support.decisions import decided
from support.paths import SAMPLES
from support.provider import Provider, call, strings, submit


def finish(request):
    offered = {tool.get("function", tool)["name"] for tool in request["tools"]}
    if "plan" in offered:
        return call("plan", subtasks=[])
    if "record" in offered:
        return call("record", summary="Done.")
    return (
        submit()
        if "made-2" in "".join(strings(request["messages"]))
        else call("bash", command="touch b; echo made-$((1 + 1))")
    )


def test_a_paused_version_1_run_resumes_with_what_each_agent_had_saved(milepost, bubblewrap, tmp_path):
    """`shell` and `plug-in` would wait a minute and fail a round, had they forgotten."""
    home = shutil.copytree(SAMPLES / "paused-v1", tmp_path / "home")
    with Provider(respond=finish, strict=False) as provider:
        resumed = milepost("resume", home / "run", env=provider.env)
    assert resumed.returncode == 0, resumed.stderr
    found = {it.agent: (it.outcome, it.rejections, it.interruptions) for it in read_run(home / "run").records}
    assert found == dict.fromkeys(("loop", "team", "shell", "plug-in"), ("accepted", 0, 1))
    sent = list(zip(provider.paths, map(provider.sent, range(len(provider.requests))), strict=True))
    assert "marker-42" in next(text for path, text in sent if path == "/v1/messages")
    assert "note-7" in next(text for path, text in sent if path == "/v1/chat/completions")
    assert audit(home / "run").findings == ()
    chosen = decided("select", home / "run", "--criteria", home / "criteria.toml")
    assert {it["agent"] for it in chosen["groups"] if it["qualifies"]} == {"loop", "shell", "plug-in"}


def test_a_regraded_version_1_run_opens_with_its_spot_check(milepost):
    run = SAMPLES / "regraded-v1"
    assert [it.outcome for it in read_run(run).records] == ["accepted"]
    assert audit(run).findings == ()
    checked = json.loads(milepost("review", run, "--sample", 1, "--as", "script", "--format", "json").stdout)
    assert (checked["compared"], checked["raw"]["value"]) == (1, 1)


@pytest.mark.parametrize(("task", "run"), [("split-bill", "run-v1"), ("release-desk", "regraded-v1")])
def test_a_version_1_task_has_the_digest_that_its_run_recorded(task, run, tmp_path):
    assert load_task(SAMPLES / task, Store(tmp_path)).digest == read_run(SAMPLES / run).plan.tasks[0].digest
