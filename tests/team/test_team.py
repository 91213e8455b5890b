"""The team as a user runs it: `milepost run`, real sandboxes, and the scripted provider."""

import json
import re
import threading
from collections import defaultdict
from dataclasses import replace

import pytest

from milepost.records import events as e
from milepost.records.record import Claim, Outcome, Stop
from milepost.records.run_folder import read_run
from support.provider import Fail, Provider, Say, call, rates_for, strings, submit
from support.runs import command_check, file_milestone, make_task

ROLES = {"plan": "planner", "hand_over": "executor", "review": "reviewer", "record": "recorder", "submit": "integrator"}
TEAM = "team:openai/scripted"
APPROVE, NOTE = call("review", approved=True, findings="Fine."), call("record", summary="Nothing new.")


def role_of(request):
    last = request["tools"][-1]
    return ROLES[last.get("function", last)["name"]]


def text_of(request):
    return "\n".join(strings(request["messages"]))


class Cast:
    """Each member's steps, by its role, or `executor_ID` or `reviewer_ID`. A step may be a function that gives one."""

    def __init__(self, **scripts):
        self.scripts = scripts
        self.heard = defaultdict(list)

    def __call__(self, request):
        who, text = role_of(request), text_of(request)
        if who in ("executor", "reviewer"):
            who += "_" + re.search(r'subtask\n\{\s*"id": "(\w+)"', text)[1]
        self.heard[who].append(text)
        usual = {"reviewer": APPROVE, "recorder": NOTE, "integrator": submit(), "planner": plan()}
        step = self.scripts[who].pop(0) if self.scripts.get(who) else usual[role_of(request)]
        return step() if callable(step) else step


def subtask(name, *paths, needs=()):
    return {"id": name, "goal": f"Make {name}.", "paths": list(paths or [name]), "needs": list(needs)}


def plan(*subtasks):
    return call("plan", subtasks=list(subtasks))


def bash(command):
    return call("bash", command=command)


def does(command, notes="Done.", **more):
    return Say(calls=(*bash(command).calls, ("hand_over", {"done": True, "notes": notes, **more})))


def reject(findings):
    return call("review", approved=False, findings=findings)


def checked_by(folder, command, files=None):
    return make_task(folder / "task", [{"id": "m", "checks": [command_check(command)]}], files)


def state_of(folder):
    return json.loads((folder / "team-state.json").read_text())


def statuses(state, at=0):
    return {job["subtask"]["id"]: job["status"] for job in state["rounds"][at]["jobs"]}


def of_kind(done, kind):
    return [event for event in done.events if isinstance(event, kind)]


def test_subtasks_run_in_parallel_within_their_paths_and_cost_is_split_by_role(trial, tmp_path):
    together = threading.Barrier(2)

    def meeting(step):
        """Neither executor gets its reply until both have asked."""
        return lambda: (together.wait(60), step)[1]

    cast = Cast(
        planner=[
            bash("touch planners"),
            plan(subtask("a", needs=["a"])),
            plan(subtask("sum", needs=["a", "b"]), subtask("a", "lib/"), subtask("b", "b", "old")),
        ],
        executor_a=[
            meeting(does("mkdir lib; echo 1 >lib/a; echo 9 >b; rm kept", "A is in lib.", artifacts=["lib/a"])),
        ],
        executor_b=[meeting(does("echo 2 >b; rm old", artifacts=["lib/a"])), does("true", "B is ready.")],
        reviewer_a=[bash("echo sees $(ls) $(cat lib/a); echo 7 >lib/a"), APPROVE],
        executor_sum=[does("cat lib/a b >sum")],
        integrator=[replace(submit("Only sums."), cache_read=100, cache_write=50)],
    )
    check = 'test "$(echo $(cat sum) $(ls))" = "1 2 b kept lib sum"'
    task = checked_by(tmp_path, check, {"workspace/old": "", "workspace/kept": ""})
    (tmp_path / "rates.toml").write_text(rates_for("scripted", "large", "small"))
    team = f"{TEAM},planner=anthropic/large,reviewer=anthropic/scripted,recorder=openai/small"
    with Provider(respond=cast, models=("scripted", "large", "small")) as provider:
        done = trial(task, team, "--rates", tmp_path / "rates.toml", env=provider.env)
        replayed = trial(task, f"replay:{done.out}")
    record = done.record
    assert (record.outcome, record.rejections) == (Outcome.ACCEPTED, 0)
    assert record.claim == Claim(done=True, risks=("Only sums.",))
    assert (replayed.record.outcome, of_kind(replayed, e.Diverged)) == (Outcome.ACCEPTED, [])

    assert "wait for each other" in cast.heard["planner"][-1]
    assert "outside your paths" in cast.heard["executor_b"][-1]
    assert "sees kept lib old 1" in cast.heard["reviewer_a"][-1]
    assert "echo 9" not in cast.heard["reviewer_a"][0]
    assert all(word in cast.heard["executor_sum"][0] for word in ("A is in lib.", "lib/a", "B is ready."))
    assert state_of(done.folder)["rounds"][0]["jobs"][1]["attempts"][0]["discarded"] == ["b", "kept"]

    models = {(role_of(request), request["model"], "system" in request) for request in provider.requests}
    assert models == {
        *(("planner", "large", True), ("reviewer", "scripted", True), ("recorder", "small", False)),
        *(("executor", "scripted", False), ("integrator", "scripted", False)),
    }
    bills = {role: provider.billed_for(lambda request, r=role: role_of(request) == r).usd for role in ROLES.values()}
    assert record.cost.by_role == pytest.approx(bills)
    assert sum(record.cost.by_role.values()) == pytest.approx(record.cost.model) == pytest.approx(provider.billed.usd)
    assert {event.role for event in of_kind(done, e.ToolCalled)} == set(ROLES.values())


def test_rejected_work_is_redone_and_then_planned_again(trial, tmp_path):
    cast = Cast(
        planner=[
            plan(subtask("mended"), subtask("bad"), subtask("blocked", needs=["bad"]), subtask("endless")),
            plan(subtask("anew", needs=["mended"]), subtask("hopeless"), subtask("swamped")),
        ],
        executor_mended=[does("echo 1 >mended"), does("echo 2 >>mended")],
        reviewer_mended=[reject("It lacks a 2.")],
        executor_bad=[does("touch bad"), does("touch bad")],
        reviewer_bad=[reject("Empty."), reject("Still empty.")],
        executor_endless=[bash("touch endless")] * 4,
        reviewer_endless=[Say("Hmm.")] * 4,
        executor_swamped=[Fail(400, "context_length_exceeded")] * 4,
        executor_anew=[does("cp mended anew")],
        executor_hopeless=[Say(calls=(*bash("touch hopeless").calls, ("hand_over", {"done": False, "notes": "No."})))],
    )
    task = checked_by(tmp_path, 'test "$(echo $(cat anew) $(ls))" = "1 2 anew mended"')
    with Provider(respond=cast) as provider:
        done = trial(task, f"{TEAM},max_replies=2", env=provider.env)
    assert (done.record.outcome, done.record.rejections, len(cast.heard["planner"])) == (Outcome.ACCEPTED, 0, 2)
    assert "It lacks a 2." in cast.heard["executor_mended"][1]
    assert "It lacks a 2." not in cast.heard["reviewer_mended"][1]
    assert "Still empty." in cast.heard["planner"][1]
    assert "the executor gave up" in cast.heard["integrator"][0]
    assert statuses(state_of(done.folder)) == {
        **dict.fromkeys(("mended", "anew"), "merged"),
        **dict.fromkeys(("bad", "endless", "hopeless", "swamped"), "failed"),
        "blocked": "not_begun",
    }


def test_the_state_file_is_the_memory_across_rounds_and_milestones(trial, tmp_path):
    cast = Cast(
        planner=[call("ask", question="Which colour?"), plan(), plan(), bash("cat $TMPDIR/team-state.json"), plan()],
        recorder=[call("record", summary="Begun.", decisions=["Use tabs."]), *[Say("No notes.")] * 3],
        integrator=[submit("Untried."), bash("touch a"), submit(), bash("touch b; echo has $(ls -A)."), submit()],
    )
    task = make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")])
    with Provider(respond=cast) as provider:
        done = trial(task, "team:anthropic/scripted", env=provider.env)
    assert (done.record.outcome, done.record.rejections) == (Outcome.ACCEPTED, 1)
    *_, after_feedback, next_milestone, after_reading = cast.heard["planner"]
    assert all(word in after_feedback for word in ("was rejected", "job called a", "Untried.", "Which colour?"))
    assert ("Use tabs." in next_milestone, "job called a" in next_milestone) == (True, False)
    assert "job called a" in after_reading
    assert "has a b." in cast.heard["integrator"][-1]
    written = [text.partition("] ")[2] for text in done.said("system") if text.startswith("[team-state.json]")]
    assert [json.loads(text)["round"] for text in written] == state_of(done.folder)["rounds"]
    assert len(written) == 3


def cut_short(last_step):
    """`first` is merged. Then `slow` is in the middle of a command when `last` meets its end."""
    asked = threading.Event()
    return Cast(
        planner=[plan(subtask("first"), subtask("slow", needs=["first"]), subtask("last", needs=["first"]))],
        executor_first=[does("touch first")],
        executor_slow=[lambda: (asked.set(), bash("touch slow; sleep 600"))[1]],
        executor_last=[lambda: (asked.wait(60), last_step)[1]],
    )


def assert_every_copy_was_closed(events):
    first_verdict = next(at for at, event in enumerate(events) if isinstance(event, e.Submitted | e.TrialPaused))
    forked, closed = (
        sum(isinstance(one, kind) for one in events[:first_verdict]) for kind in (e.Forked, e.SandboxClosed)
    )
    assert forked == closed - isinstance(events[first_verdict], e.TrialPaused) == 8  # a pause closes the workspace too


def test_a_limit_met_in_one_thread_ends_them_all_and_merged_work_is_judged(trial, tmp_path):
    with Provider(respond=cut_short(bash("true"))) as provider:
        done = trial(checked_by(tmp_path, 'test "$(ls)" = first'), TEAM, "--max-trial-steps", 5, env=provider.env)
    assert (done.record.outcome, done.record.stopped_by, done.record.steps) == (Outcome.ACCEPTED, Stop.STEPS, 5)
    assert statuses(state_of(done.folder)) == {"first": "merged", "slow": "unfinished", "last": "unfinished"}
    assert_every_copy_was_closed(done.events)


def test_a_pause_met_in_one_thread_keeps_merged_work_and_the_memory_for_the_resume(trial, milepost, tmp_path):
    cast = cut_short(Fail(429, "insufficient_quota"))
    with Provider(respond=cast) as provider:
        paused = trial(checked_by(tmp_path, 'test "$(ls)" = first'), TEAM, status=3, env=provider.env)
        assert not read_run(paused.out).records
        resumed = milepost("resume", paused.out, env=provider.env)
    assert (resumed.returncode, paused.record.outcome) == (0, Outcome.ACCEPTED), resumed.stderr
    assert '"first": "merged"' in cast.heard["planner"][1]
    assert_every_copy_was_closed(paused.events)


def test_a_request_that_is_turned_down_in_a_thread_is_the_trials_error(trial, tmp_path):
    cast = Cast(planner=[plan(subtask("a"))], executor_a=[Fail(400, "no tools here")])
    with Provider(respond=cast) as provider:
        done = trial(checked_by(tmp_path, "true"), TEAM, status=3, env=provider.env)
    assert (done.record.outcome, "no tools here" in done.record.reason) == (Outcome.ERROR, True)


@pytest.mark.parametrize(("setting", "told"), [("planer=openai/x", "'planner'"), ("reviewer=x", "PROVIDER/MODEL")])
def test_a_bad_setting_is_refused_before_the_run(trial, tmp_path, setting, told):
    with Provider() as provider:
        done = trial(checked_by(tmp_path, "true"), f"{TEAM},{setting}", status=2, env=provider.env)
    assert told in done.process.stderr
