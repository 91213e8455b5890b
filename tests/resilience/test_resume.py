"""An interruption changes no verdict, and nothing is counted twice or lost."""

import json
import shutil
import subprocess
import threading
import time

import pytest

from milepost.records.record import Outcome
from milepost.records.run_folder import read_run
from support.cli import PROGRAM, clean_environment
from support.ladder import LADDER, ladder_task, verdicts
from support.provider import RATES, Fail, Provider, Say, call
from support.runs import SPLIT_BILL, Finished, file_milestone, make_task
from support.solver import solve

LLM = "llm:openai/scripted,max_output=1000,retries=0"


def test_a_trial_paused_before_every_step_ends_as_an_undisturbed_one(trial, milepost, tmp_path):
    task = ladder_task(tmp_path / "task")
    undisturbed = trial(task, LADDER, supervisor="scripted").record
    assert (undisturbed.interventions.hints, undisturbed.interventions.needless_answers) == (2, 1)
    run = trial(task, LADDER, "--max-steps", 1, supervisor="scripted", status=3)
    statuses = [milepost("resume", run.out, "--max-steps", steps).returncode for steps in range(2, 9)]
    assert statuses == [3] * 6 + [0]
    assert verdicts(run.record) == verdicts(undisturbed)
    assert (run.record.steps, run.record.interruptions, run.record.cost.people) == (8, 7, undisturbed.cost.people)
    assert "Do the job called a." in run.said("supervisor")[-2]
    assert milepost("checkout", run.folder, "--out", tmp_path / "last").returncode == 0


def test_a_log_that_ends_after_any_event_is_resumed_to_the_same_verdicts(trial, milepost, tmp_path):
    """Every place where kill -9 could leave a trial is a copy of it, and one run holds them all."""
    milestones = [file_milestone(name, allowed_paths=[name]) for name in "cd"]
    task = make_task(tmp_path / "task", milestones, limits={"correction_rounds": 0})
    agent = "command:test $MILEPOST_MILESTONE = c || touch d"
    whole = trial(task, agent, supervisor="scripted")
    lines = (whole.folder / "events.jsonl").read_bytes().splitlines(keepends=True)
    run = trial(task, agent, "-k", len(lines), "--max-seconds", 0.000001, supervisor="scripted", status=3)
    for kept, planned in enumerate(read_run(run.out).plan.trials, 1):
        folder = shutil.copytree(whole.folder, run.out / "trials" / planned.id)
        (folder / "events.jsonl").write_bytes(b"".join(lines[:kept]) + b'{"schema_version":1,"at":')
    shutil.copytree(whole.out / "objects", run.out / "objects", dirs_exist_ok=True)
    done = milepost("resume", run.out, "--max-seconds", 600)
    assert done.returncode == 0, done.stderr
    assert [verdicts(record) for record in run.records] == [verdicts(whole.record)] * len(lines)


def test_a_trial_that_ended_in_an_error_goes_on_with_its_work_and_its_cost(trial, milepost, tmp_path):
    (tmp_path / "rates.toml").write_text(RATES)
    task = make_task(tmp_path / "task", [file_milestone("a")])
    with Provider(call("bash", command="touch a"), Fail(503), call("submit", done=True)) as provider:
        run = trial(task, LLM, "--rates", tmp_path / "rates.toml", env=provider.env, status=3)
        assert run.record.outcome is Outcome.ERROR
        assert milepost("resume", run.out, env=provider.env).returncode == 0
    assert (run.record.outcome, run.record.rejections, run.record.steps) == (Outcome.ACCEPTED, 0, 2)
    assert run.record.cost.model == pytest.approx(provider.billed.usd)


def test_a_call_in_flight_at_kill_9_stays_on_the_books_and_a_run_has_one_runner(milepost, quick_sandbox, tmp_path):
    (tmp_path / "rates.toml").write_text(RATES)
    out, gate = tmp_path / "run", threading.Event()
    options = ["--agent", LLM, "--rates", tmp_path / "rates.toml", "--sandbox", quick_sandbox, "--out", out]
    with Provider(respond=lambda body: solve(body, gate=gate)) as provider:
        with subprocess.Popen([PROGRAM, "run", SPLIT_BILL, *options], env=clean_environment() | provider.env) as first:
            assert provider.holding.acquire(timeout=120)
            second = milepost("resume", out, env=provider.env)
            first.kill()
        assert (second.returncode, "another process" in second.stderr) == (2, True)
        gate.set()
        assert milepost("resume", out, env=provider.env).returncode == 0
    record = Finished(None, out).record
    assert (record.outcome, record.cost.total) == (Outcome.ACCEPTED, None)
    assert record.cost.at_least < provider.billed.usd < record.cost.at_most
    reason = json.loads(milepost("score", out, "--format", "json").stdout)["groups"][0]["metrics"]["total_cost"]
    assert "at most $" in json.dumps(reason)


def test_a_run_is_resumed_from_any_folder_but_not_after_its_task_or_agent_changed(milepost, quick_sandbox, tmp_path):
    make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")])
    agent, instruction = tmp_path / "agent.toml", tmp_path / "task/milestones/b/instruction.md"
    agent.write_text('schema_version = 1\nname = "mine"\nagent = "simulated"\n[settings]\nskill = 1\n')
    options = ["--agent", "agent.toml", "--sandbox", quick_sandbox, "--max-steps", 1, "--out", "runs/one"]
    assert milepost("run", "task", *options, cwd=tmp_path).returncode == 3
    for file, named in ((agent, "the agent 'mine'"), (instruction, "the task 'made-up'")):
        before = file.read_text()
        file.write_text(before.replace("skill = 1", "skill = 0").replace("job", "work"))
        refused = milepost("resume", tmp_path / "runs/one")
        assert (refused.returncode, named in refused.stderr) == (2, True), refused.stderr
        file.write_text(before)
    assert milepost("resume", "one", "--max-steps", 2, cwd=tmp_path / "runs").returncode == 0
    assert "nothing to resume" in milepost("resume", tmp_path / "runs/one").stderr


def test_an_interrupt_keeps_the_work_of_a_round_whose_model_never_answers(milepost, quick_sandbox, tmp_path):
    task, out = make_task(tmp_path / "task", [file_milestone("a")]), tmp_path / "run"
    script = [call("bash", command="touch a"), Say("Never.", gate=threading.Event()), call("submit", done=True)]
    with Provider(*script) as provider:
        command = [PROGRAM, "run", task, "--agent", LLM, "--sandbox", quick_sandbox, "--out", out]
        with subprocess.Popen(command, env=clean_environment() | provider.env, stdin=subprocess.DEVNULL) as first:
            assert provider.holding.acquire(timeout=120)
            first.terminate()
        assert (first.returncode, read_run(out).records) == (3, ())
        assert milepost("resume", out, env=provider.env).returncode == 0
    assert (Finished(None, out).record.outcome, len(provider.requests)) == (Outcome.ACCEPTED, 3)


def test_a_round_that_is_interrupted_uses_one_step(milepost, quick_sandbox, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")], limits={"steps": 2})
    agent = "command:test -f a || { touch a; milepost-agent ask ready; sleep 60; }; touch $MILEPOST_MILESTONE"
    run = Finished(None, tmp_path / "run")
    command = [PROGRAM, "run", task, "--agent", agent, "--sandbox", quick_sandbox, "--out", run.out]
    with subprocess.Popen(command, env=clean_environment(), stdin=subprocess.DEVNULL) as first:
        while first.poll() is None and not any("intervened" in one.read_text() for one in run.out.glob("*/*/events.*")):
            time.sleep(0.05)
        first.terminate()
    assert milepost("resume", run.out).returncode == 0
    assert (run.record.outcome, run.record.steps, run.record.interruptions) == (Outcome.ACCEPTED, 2, 1)


def test_what_a_run_learned_of_a_server_still_holds_its_limit_after_a_resume(trial, milepost, tmp_path):
    (tmp_path / "rates.toml").write_text(RATES)
    usage = {"prompt_tokens": 14_000, "completion_tokens": 100}
    with Provider(respond=lambda body: solve(body, usage=usage)) as provider:
        run = trial(SPLIT_BILL, LLM, "--rates", tmp_path / "rates.toml", "--max-cost", 0.16, env=provider.env, status=3)
        assert milepost("resume", run.out, env=provider.env).returncode == 3
    assert 0.1 < provider.billed.usd <= 0.16
