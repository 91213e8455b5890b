"""Each kind of agent calls a task's tools, is cut short by a supervisor, and carries on."""

import json
import subprocess

import pytest

from milepost.records import events as e
from milepost.records.record import Outcome
from support.cli import PROGRAM, clean_environment
from support.provider import PROTOCOLS, RATES, Provider, Say, call, strings, submit
from support.runs import Finished, command_check, write_files
from support.tools import RELEASE_DESK, calls_in, saved_state, task_with, tool

STEPPED_IN = "Your work was stopped for a moment"
PLUGIN = """\
class Agent:
    uses_model = False

    def work(self, current, bench):
        bench.tools[0].input["additionalProperties"] = True
        assert bench.call_tool("add", {"odd": 1}).error == "invalid_arguments"
        try:
            while bench.call_tool("add", {}).value < 2:
                pass
        except Exception:
            bench.transcribe("agent", "Caught it.")
"""
PROGRAM_FILE = """\
schema_version = 1
[program]
model = "openai/scripted"
start = "touch ~/talk; milepost-agent tool add; milepost-agent tool add; touch ~/went-on"
can_resume = "test -f ~/talk"
resume = "head -1; ls ~; milepost-agent tool add"
"""


@pytest.fixture
def held(tmp_path):
    """A task that needs two calls of `add`, and the options by which the supervisor steps in after the first."""
    two_lines = command_check('test "$(wc -l < "$MILEPOST_TOOL_STATE/log")" = 2')
    task = task_with(
        tmp_path,
        tool("add"),
        tool("peek", "wc -l < log", "read-only"),
        milestones=[{"id": "a", "checks": [two_lines]}],
        files={
            "milestones/a/hint.md": "Twice is enough.",
            "milestones/a/solution/solve.sh": "set -e\n" + "milepost-agent tool add\n" * 2,
        },
        reviews={"spend": "hint"},
    )
    write_files(
        tmp_path,
        {"policy.toml": "schema_version = 1\ncheckpoints.usd = 90", "rates.toml": f"{RATES}\n[tools]\nadd = 100"},
    )
    return task, "--policy", tmp_path / "policy.toml", "--rates", tmp_path / "rates.toml"


@pytest.fixture
def run_held(trial, held):
    return lambda agent, **more: trial(held[0], agent, *held[1:], supervisor="scripted", **more)


def assert_carried_on(run):
    record = run.record
    assert (record.outcome, record.rejections, record.interventions.hints) == (Outcome.ACCEPTED, 0, 1)
    assert not [event for event in run.events if isinstance(event, e.AgentCrashed | e.Diverged)]
    assert record.cost.tools == 200


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_llm_gets_each_milestones_tools_and_a_replay_repeats_its_calls(trial, protocol):
    version = {"version": "1.1"}
    staging = Say(calls=(("stage", version), ("releases", {}), ("smoke_test", version), ("smoke_test", version)))
    notes = call("bash", command="echo '1.1 is live' > NOTES.md")
    with Provider(
        staging, submit(), call("promote", version=1.1), call("promote", **version), notes, submit()
    ) as provider:
        run = trial(RELEASE_DESK, f"llm:{protocol}/scripted", env=provider.env)
    offered = [[each.get("function", each)["name"] for each in request["tools"]] for request in provider.requests]
    assert ["promote" in names for names in offered] == [False] * 2 + [True] * 4
    assert '{"live":"1.0","staged":["1.1"],"tested":[]}' in strings(provider.requests[1]["messages"])
    errors = ["timeout", None, "busy", None, "invalid_arguments", None]
    assert ([one.error for one in calls_in(run)], run.record.outcome) == (errors, Outcome.ACCEPTED)
    again = trial(RELEASE_DESK, f"replay:{run.out}")
    assert calls_in(again) == calls_in(run)
    assert not [event for event in again.events if isinstance(event, e.Diverged)]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_llm_is_told_which_of_its_calls_ran_before_the_supervisor_stepped_in(run_held, protocol):
    with Provider(Say(calls=(("add", {}), ("add", {}), ("peek", {}))), call("add"), submit()) as provider:
        run = run_held(f"llm:{protocol}/scripted", env=provider.env)
    assert_carried_on(run)
    heard = list(strings(provider.requests[1]["messages"]))
    assert (heard.count("1"), heard.count("Not run to its end: the supervisor stepped in.")) == (1, 2)
    assert "Twice is enough." in "".join(heard)
    assert_carried_on(run_held(f"replay:{run.out}"))


def test_a_teams_members_share_one_state_and_work_again_after_a_step_in(run_held):
    plan = call("plan", subtasks=[{"id": "x", "goal": "Add.", "paths": ["x"], "needs": []}])
    script = [
        plan,
        call("add"),
        plan,
        call("bash", command="ls -A"),
        call("add"),
        call("hand_over", done=True, notes="Done."),
    ]
    script += [
        call("add"),
        call("review", approved=True, findings="Fine."),
        call("record", summary="None."),
        call("peek"),
        submit(),
    ]
    with Provider(*script) as provider:
        run = run_held("team:openai/scripted", env=provider.env)
    assert_carried_on(run)
    assert provider.requests[4]["messages"][-1]["content"] == "[no output]"
    assert "there is no tool 'add'" in provider.requests[7]["messages"][-1]["content"]
    assert provider.requests[-1]["messages"][-1]["content"] == "2"


def test_a_plug_in_can_neither_loosen_a_contract_nor_swallow_a_step_in(run_held, tmp_path):
    write_files(tmp_path, {"adder.py": PLUGIN, "agent.toml": 'schema_version = 1\nagent = "python:adder:Agent"'})
    run = run_held(tmp_path / "agent.toml")
    assert_carried_on(run)
    assert run.said("agent").count("Caught it.") == 1


def test_a_program_is_ended_by_a_step_in_and_goes_on_with_its_conversation(run_held, tmp_path):
    write_files(tmp_path, {"agent.toml": PROGRAM_FILE})
    with Provider() as provider:
        run = run_held(tmp_path / "agent.toml", env=provider.env)
    assert_carried_on(run)
    opening, *rest = run.said("agent")[-1].splitlines()
    assert (opening.startswith(STEPPED_IN), rest) == (True, ["talk", "2"])
    assert_carried_on(run_held(f"replay:{run.out}"))


def test_a_solution_that_is_cut_short_starts_again_from_the_milestones_state(run_held):
    run = run_held("reference")
    assert (run.record.outcome, run.record.rejections, run.record.interventions.hints) == (Outcome.ACCEPTED, 0, 1)
    assert saved_state(run.folder, "a") == {"log": "{}\n" * 2}


def test_a_person_calls_tools_is_graded_by_their_own_words_and_hears_of_a_step_in(held, quick_sandbox, tmp_path):
    task, *options = held
    with (tmp_path / "policy.toml").open("a") as policy:
        policy.write('\n[categories.secret]\nlevel = "high"\nmatch = ["^cat secret", "^secret$"]\nchannel = "refuse"')
    out = tmp_path / "run"

    def attach(*words, stdin=""):
        command = [PROGRAM, "attach", out, "--wait", "100", *words]
        return subprocess.run(
            command, input=stdin, env=clean_environment(), capture_output=True, text=True, timeout=120
        )

    command = [PROGRAM, "run", task, "--agent", "manual", "--sandbox", quick_sandbox, "--out", out, *options]
    with subprocess.Popen(command, env=clean_environment()) as process:
        try:
            assert [each["name"] for each in json.loads(attach("tool").stdout)] == ["add", "peek"]
            typed = attach(stdin='cat secret\n:get secret\n:tool add {"odd": "it\'s"}\n:tool add\n')
            assert "'odd' was unexpected" in typed.stdout
            cut_short = attach("tool", "add")
            assert (cut_short.returncode, "the supervisor stepped in" in cut_short.stderr) == (2, True)
            assert "Twice is enough." in attach(stdin=":tool add\n:submit done\n").stdout
            assert process.wait(60) == 0
        finally:
            process.terminate()
    run = Finished(process, out)
    assert_carried_on(run)
    assert [event.text for event in run.events if isinstance(event, e.Graded)] == ["cat secret", "secret"]
