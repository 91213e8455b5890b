"""Replays of recorded runs, and where they diverge."""

import json
import shutil

import pytest
import tomli_w

from milepost.records.events import Diverged
from support.provider import RATES, Provider, Say, call, submit
from support.runs import command_check, file_milestone, make_task, write_files

# Asks its model for a word, whole and then streamed, and writes down the bytes that it gets.
PROGRAM = """
import json, os, sys, urllib.request
for number in range(int(open("calls").read())):
    body = {"model": "scripted", "stream": number % 2 == 1, "messages": [{"role": "user", "content": str(number)}]}
    headers = {"content-type": "application/json"}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    open("one", "ab").write(urllib.request.urlopen(request).read())
"""


def story(record):
    rounds = [(each.id, each.status, [(one.passed, one.claim) for one in each.rounds]) for each in record.milestones]
    return record.outcome, record.reason, record.stopped_by, record.steps, record.crashes, record.interventions, rounds


def divergences(finished):
    return [event.detail for event in finished.events if isinstance(event, Diverged)]


@pytest.fixture
def task(tmp_path):
    return make_task(tmp_path / "task", [file_milestone("one"), file_milestone("two")])


def test_a_models_actions_are_repeated_with_no_provider_and_no_spend(trial, task, tmp_path):
    write_files(tmp_path, {"rates.toml": RATES})
    script = [
        *(call("ask", question="Which?"), call("bash", command="date +%N; exit 3"), submit("a guess")),
        *(call("write_file", path="one", content="é"), call("request_approval", action="Go on"), submit()),
        *(call("bash", command="cp one two"), submit(done=False)),
    ]
    with Provider(*script) as provider:
        first = trial(task, "llm:openai/scripted", "--rates", tmp_path / "rates.toml", env=provider.env)
    again = trial(task, f"replay:{first.out}")
    assert first.record.cost.model > 0
    assert (story(again.record), again.record.diverged) == (story(first.record), None)
    assert (again.record.cost.model, again.record.model_calls, again.record.agent_label) == (0, 0, "scripted")
    assert any("output differs" in text for text in again.said("system"))


def test_a_program_gets_its_recorded_replies_and_asks_its_own_questions(trial, tmp_path):
    files = {"workspace/program.py": PROGRAM, "workspace/calls": "2"}
    task = make_task(tmp_path / "task", [file_milestone("one")], files)
    agent = {"agent": "command:milepost-agent ask Why; python3 program.py", "settings": {"model": "openai/scripted"}}
    write_files(tmp_path, {"agent.toml": tomli_w.dumps({"schema_version": 1, **agent})})
    with Provider(Say("whole"), Say("streamed"), strict=False) as provider:
        first = trial(task, tmp_path / "agent.toml", env=provider.env)
    again = trial(task, f"replay:{first.out}")
    assert (story(again.record), again.record.diverged) == (story(first.record), None)
    assert (first.record.outcome, first.record.interventions.answers) == ("accepted", 1)

    write_files(task, {"workspace/calls": "3"})
    changed, replies, status, workspace = divergences(trial(task, f"replay:{first.out}"))
    assert "task has changed" in changed
    assert "more than the 2 recorded replies" in replies
    assert "exit status 1, and 0 in the recording" in status
    assert workspace == "'one' round 1: the workspace differs in calls"


def test_each_attempt_of_the_named_agent_is_repeated_through_hints_and_repairs(trial, task, milepost, tmp_path):
    agent = "simulated:skill=0.3,seed=3"
    first = trial(task, agent, "--agent", "noop", "--attempts", 2, supervisor="scripted")
    again = trial(task, f"replay:{first.out},agent={agent}", "--attempts", 2, supervisor="scripted")
    recorded = {record.attempt: story(record) for record in first.records if record.agent == agent}
    assert {record.attempt: story(record) for record in again.records if not record.diverged} == recorded
    assert recorded[1] != recorded[2]
    assert any(record.interventions.repairs for record in again.records)

    def refusal(task, more, *options):
        done = milepost("run", task, "--agent", f"replay:{first.out}{more}", *options, "--out", tmp_path / "new")
        assert (done.returncode, (tmp_path / "new").exists()) == (2, False)
        return done.stderr

    assert "Add ,agent=NAME" in refusal(task, "")
    assert "Did you mean 'noop'?" in refusal(task, ",agent=nop")
    assert "attempt 3" in refusal(task, ",agent=noop", "--attempts", 3)
    assert "no finished trial of other" in refusal(
        make_task(tmp_path / "other", [file_milestone("a")], id="other"), ",agent=noop"
    )
    shutil.rmtree(first.out / "objects")
    assert "Copy the whole run" in refusal(task, ",agent=noop")


def test_a_workspace_that_differs_in_the_last_round_is_reported(trial, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("one")])
    first = trial(task, "command:date +%N | tee one")
    again = trial(task, f"replay:{first.out}")
    assert again.record.diverged == (
        "'one' round 1: the workspace differs in one. "
        "Output first differed at 'one' round 1, command 1 (`date +%N | tee one`)"
    )
    assert "the workspace differs in one" in again.process.stderr


def test_a_flipped_verdict_runs_out_of_recorded_rounds(trial, tmp_path):
    first = trial(make_task(tmp_path / "task", [file_milestone("one")]), "reference")
    stricter = make_task(tmp_path / "stricter", [{"id": "one", "checks": [command_check("test -f other")]}])
    assert divergences(trial(stricter, f"replay:{first.out}"))[1:] == [
        "'one' round 1: it was rejected, and the recording passed; the checks that differ: one/check",
        "'one' round 2: the recording has no such round, so nothing was done",
        "the trial ended as failed, and the recording as accepted",
    ]


@pytest.mark.parametrize(
    ("shell", "limit"),
    [("touch one; sleep 600", ("--max-trial-seconds", 1)), ("milepost-agent claim done", ("--max-trial-steps", 2))],
)
def test_a_stop_at_a_limit_is_repeated_without_that_limit(trial, task, shell, limit):
    first = trial(task, f"command:{shell}", *limit)
    again = trial(task, f"replay:{first.out}")
    assert first.record.stopped_by
    assert (story(again.record), again.record.diverged) == (story(first.record), None)


def test_a_recording_cannot_name_a_file_of_the_hosts_as_its_input(trial, task, milepost, tmp_path):
    first = trial(task, "command:touch one two")
    (tmp_path / "private").write_text("private")
    lines = [json.loads(line) for line in (first.folder / "events.jsonl").read_text().splitlines()]
    next(line for line in lines if line["event"]["type"] == "command_ran")["event"]["stdin"] = str(tmp_path / "private")
    (first.folder / "events.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    done = milepost("run", task, "--agent", f"replay:{first.out}", "--out", tmp_path / "new")
    assert (done.returncode, "is not in the run's objects" in done.stderr) == (2, True)
