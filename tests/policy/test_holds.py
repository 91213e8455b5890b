"""Checkpoints, warnings and the notification command, under the scripted supervisor."""

import json
from dataclasses import replace
from itertools import takewhile

import pytest

from milepost.records import events as e
from milepost.records.record import Outcome, Stop
from support.provider import Provider, call, submit
from support.runs import file_milestone, make_task

LLM = "llm:openai/scripted,max_output=2000,max_repeats=3"


def reviews(run):
    return [(event.reason, event.act) for event in run.events if isinstance(event, e.Reviewed)]


def test_checkpoints_come_by_milestone_time_and_spend_and_cost_minutes_but_are_no_intervention(trial, policy, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")])
    dear = replace(call("bash", command="touch a"), output_tokens=2000)
    with Provider(dear, submit(), call("bash", command="touch b; sleep 3"), submit()) as provider:
        checkpoints = {"milestones": True, "usd": 0.025, "minutes": 0.05}
        run = trial(task, LLM, *policy(checkpoints=checkpoints), env=provider.env)
    assert {reason for reason, _ in reviews(run)} == {"milestone", "time", "spend"}
    assert [reason for reason, _ in reviews(run) if reason != "time"] == ["spend", "milestone", "milestone"]
    assert (run.record.outcome, run.record.interventions.hints) == (Outcome.ACCEPTED, 0)
    assert run.record.cost.people_minutes == 5 * run.record.reviews == 5 * len(reviews(run))


def test_passing_the_budget_warns_once_notifies_and_can_cancel(trial, policy, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a")], id="$(touch pwned)", reviews={"budget": "cancel"})
    options = policy(hold_on=["budget"], notify=f"cat >> {tmp_path}/heard")
    with Provider(replace(call("bash", command="touch a"), output_tokens=2000)) as provider:
        run = trial(task, LLM, *options, "--budget", 0.02, env=provider.env)
    (heard,) = map(json.loads, (tmp_path / "heard").read_text().splitlines())
    assert (heard["kind"], heard["task_id"], heard["trial_id"]) == ("budget", "$(touch pwned)", run.record.trial_id)
    assert (run.record.outcome, run.record.warnings, run.rounds) == (Outcome.CANCELLED, 1, [])
    assert "passed its budget of $0.02" in run.record.reason


@pytest.mark.parametrize(("hold_on", "hints", "calls"), [([], 0, 4), (["loop"], 1, 8)])
def test_a_looping_agent_is_warned_of_and_if_held_gets_one_hint(trial, policy, tmp_path, hold_on, hints, calls):
    task = make_task(tmp_path / "task", [file_milestone("a")], {"milestones/a/hint.md": "Make the file."})
    with Provider(respond=lambda body: call("bash", command="true")) as provider:
        run = trial(task, LLM, *policy(hold_on=hold_on), env=provider.env, supervisor="scripted")
    record = run.record
    assert (record.outcome, record.stopped_by, record.interventions.hints) == (Outcome.FAILED, Stop.LOOP, hints)
    assert calls - 1 <= len(provider.requests) <= calls
    assert (record.warnings, len(run.rounds), "Make the file." in provider.sent()) == (1 + hints, 1, bool(hints))


def test_a_notification_command_that_fails_is_a_warning_and_a_changed_policy_is_not_resumed(
    trial, milepost, policy, tmp_path
):
    task = make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")])
    run = trial(task, "reference", *policy(notify="exit 7"), "--budget", 1e-12, "--max-steps", 1, status=3)
    assert "notify command ended with status 7" in run.process.stderr
    policy(checkpoints={"milestones": True})
    assert "the policy" in milepost("resume", run.out, "--max-steps", 2).stderr
    policy(notify="true")
    assert milepost("resume", run.out, "--max-steps", 2).returncode == 0
    assert run.record.warnings == 1


def test_a_cancellation_that_was_cut_off_before_it_took_effect_stands_after_a_resume(trial, milepost, policy, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a")], reviews={"budget": "cancel"})
    agent = "command:milepost-agent ask why; test $MILEPOST_ROUND = 1 || touch a"
    run = trial(task, agent, *policy(hold_on=["budget"]), "--budget", 1)
    log = run.folder / "events.jsonl"
    log.write_text("".join(takewhile(lambda line: '"trial_ended"' not in line, log.read_text().splitlines(True))))
    (run.out / "records.jsonl").write_text("")
    assert milepost("resume", run.out).returncode == 0
    assert (run.record.outcome, run.record.reviews) == (Outcome.CANCELLED, 1)


@pytest.mark.parametrize(("act", "outcome"), [("hint", Outcome.ACCEPTED), ("cancel", Outcome.CANCELLED)])
def test_a_review_after_the_last_step_loses_none_of_the_work(trial, milepost, policy, tmp_path, act, outcome):
    task = make_task(tmp_path / "task", [file_milestone("a")], reviews={"time": act})
    with Provider(call("bash", command="touch a; sleep 3")) as provider:
        options = (*policy(checkpoints={"minutes": 3 / 60}), "--max-trial-steps", 1)
        run = trial(task, LLM, *options, env=provider.env, supervisor="scripted")
    assert (run.record.outcome, run.record.interventions.hints) == (outcome, 0)
    milepost("checkout", run.folder, "--out", tmp_path / "left")
    assert (tmp_path / "left/a").exists()
