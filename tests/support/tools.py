"""Builds tasks that have tools, and reads what became of the calls."""

import json
import shlex

import tomli_w

from milepost.harness.recording import Recording
from milepost.harness.tools.state import state_in
from milepost.records.events import TaskToolCalled
from milepost.records.workspaces.tree import Kind
from support.paths import SAMPLES
from support.runs import file_milestone, make_task

RELEASE_DESK = SAMPLES / "release-desk"


def tool(name, run="cat >> log; wc -l < log", permission="low-risk-write", **more):
    """Unless `run` says otherwise, it adds its arguments to a log, and gives the log's length."""
    words = {"description": f"Does {name}.", "side_effects": "Some."}
    return {"name": name, "run": run, "permission": permission, "input": {}, "output": {}, **words, **more}


def task_with(folder, *tools, milestones=None, files=None, **settings):
    listed = {"tools/tools.toml": tomli_w.dumps({"schema_version": 1, "tools": list(tools)})}
    return make_task(folder / "task", milestones or [file_milestone("a")], listed | (files or {}), **settings)


def calling(name, **arguments):
    return f"milepost-agent tool {name} {shlex.quote(json.dumps(arguments))}"


def calls_in(run):
    return [event for event in run.events if isinstance(event, TaskToolCalled)]


def saved_state(folder, checkpoint):
    recording = Recording(folder)
    files = state_in(recording.workspace(checkpoint)).items()
    return {path: recording.store.read(entry.content).decode() for path, entry in files if entry.kind is Kind.FILE}
