"""A real person as supervisor."""

import json
import shutil
import time

import pytest

from milepost.records import events as e
from milepost.records.record import Interventions
from milepost.records.run_folder import read_run
from support.runs import command_check, file_milestone, make_task

TWO_PEOPLE = '[categories.release]\nlevel = "high"\nmatch = ["deploy"]\napplies_to = ["action"]\napprovers = 2\n'
AGENT = r"""command:
case $MILEPOST_MILESTONE in
one)
    printf 'draft\033[2J\n' > notes
    milepost-agent approve "$(printf 'wipe \033[8mthe database')" > denial || milepost-agent approve deploy it &&
        milepost-agent ask Which colour? > one;;
two) echo half > attempt;;
three) echo x >> sittings; milepost-agent approve finish && touch three;;
esac
"""


def kept(finished, kind):
    return [event for event in finished.events if isinstance(event, kind)]


def test_people_supervise_a_run_from_their_terminals_and_the_record_has_their_time(start, milepost, tmp_path):
    milestones = [
        {"id": "one", "checks": [command_check("grep -q Blue one && grep -q 'Too risky' denial")]},
        file_milestone("two"),
        {"id": "three", "checks": [command_check("test -f three")]},
    ]
    files = {"milestones/one/solution/one": "Blue", "milestones/one/solution/denial": "Too risky"}
    task = make_task(tmp_path / "task", milestones, files, limits={"correction_rounds": 0})
    run = start(task, AGENT, "--budget", 50, policy=f'notify = "cat >> {tmp_path}/notified"\n{TWO_PEOPLE}')
    first = run.waiting()[0]
    ann = run.window("Ann")
    time.sleep(1)  # in the inbox, which is nobody's time
    ann.until(r"q leaves\] ")
    began = time.monotonic()
    ann.type("\napprove\napprove\n")  # all but the first line is typed ahead
    shown = ann.choose("")
    assert r"wipe \x1b[8mthe database" in shown
    assert r"| +draft\x1b[2J" in shown, "the diff is current while the agent's program runs"
    assert "\x1b" not in shown
    assert "of a budget of $50.00" in shown
    ann.choose("yes")
    assert "not a choice" in ann.until("Not done.*\n")
    time.sleep(0.5)
    ann.choose("deny Too risky")
    ann.until("Recorded: deny")
    at_most = time.monotonic() - began

    ann.take_up()
    assert "high risk: release; needs 2 people" in ann.choose("approve")
    ann.take_up("1")
    ann.until("Ann has already approved")
    second = run.waiting()[0]
    assert "different person" in run.command("review", "approve", second["id"], "--as", " ANN", status=2).stderr
    bob = run.window("Bob")
    bob.take_up()
    assert "so far Ann" in bob.choose("approve")
    bob.take_up()
    assert "Which colour?" in bob.choose("answer Blue")
    bob.at(r"needless\] ", "")
    bob.at(r"needless\] ", "needed")

    bob.take_up()
    assert "two/check failed" in bob.choose("repair")
    bob.at(r"two \. \$ ", ":submit")
    assert "The check 'check' failed" in bob.at(r"two \. \$ ", "mv attempt two")
    bob.at(r"two \. \$ ", ":submit")
    bob.until("Recorded: repair")

    bob.take_up()
    bob.until(r"help\) > ")
    status = run.json("status")
    (trial,) = status["open"]
    assert (status["state"], trial["state"], trial["milestone"], trial["round"]) == ("running", "waiting", "three", 1)
    assert [(item["summary"], item["taken_by"]) for item in trial["waiting_for"]] == [("finish", "Bob")]
    run.command("stop")
    run.wait(status=3)
    assert f"milepost review '{run.out}'" in run.printed
    bob.type("approve\n")
    bob.until("no item .* is waiting")
    status = run.json("status")
    assert (status["state"], status["open"][0]["state"], status["usd"]) == ("paused", "paused", None)
    assert status["usd_at_least"] == status["usd_unfinished"] > 0

    run.start("resume", run.out)
    run.command("review", "approve", run.waiting()[0]["id"], "--as", "Cy", "--minutes", 3)
    finished = run.wait()
    record, worked = finished.record, kept(finished, e.PersonWorked)
    assert [milestone.status for milestone in record.milestones] == ["passed", "repaired", "passed"]
    assert record.interventions == Interventions(
        approvals=4, denied_approvals=1, answers=1, needless_answers=0, hints=0, repairs=1
    )
    assert [event.by for event in kept(finished, e.Intervened)] == ["Ann", "Ann", "Bob", "Bob", "Bob", "Cy"]
    assert [event.by for event in worked] == ["Ann", "Ann", "Bob", "Bob", "Bob", "Bob", "Cy"]
    assert 0.5 <= worked[0].seconds <= at_most
    assert worked[-1].seconds == 180
    minutes, cost = sum(event.seconds for event in worked) / 60, record.cost
    assert (cost.people_minutes, cost.people_assumed) == (pytest.approx(minutes), 0)
    assert cost.people == pytest.approx(minutes / 60 * read_run(run.out).plan.rates.people.usd_per_hour)
    assert cost.total == pytest.approx(cost.people + cost.sandbox + cost.storage + cost.operations)
    assert record.agent_seconds < record.seconds - 1.5
    assert first["id"] in json.loads((tmp_path / "notified").read_text().splitlines()[0])["detail"]
    assert (run.json("status")["state"], run.json("status")["usd"]) == ("done", cost.total)
    run.command("audit")
    assert milepost("checkout", finished.folder, "--out", tmp_path / "end").returncode == 0
    assert [(tmp_path / "end" / name).read_text() for name in ("two", "sittings")] == ["half\n", "x\nx\n"]

    same = milepost("regrade", run.out, "--out", tmp_path / "same")
    assert "No verdict or outcome changed" in same.stdout, same.stderr
    assert read_run(tmp_path / "same").records[0].cost == cost
    (task / "task.toml").write_text(
        (task / "task.toml").read_text().replace("test -f two", "grep -qs done two || exit 1")
    )
    assert "a person's repair of 'two' now fails" in milepost("regrade", run.out, "--out", tmp_path / "new").stdout


def test_an_approval_that_nobody_gives_is_never_a_yes(start, milepost, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("one")])
    agent = 'command:milepost-agent approve "$(seq 60; echo the sting)" && touch one'
    run = start(task, agent, "--attempts", 2, "--jobs", 1)
    first, second = run.waiting(2)  # the second trial began while the first waited
    assert "| 60\n  | the sting" in run.command("review", "show", first["id"], "--as", "ann").stdout
    assert "--minutes" in run.command("review", "approve", first["id"], "--as", "bob", status=2).stderr
    assert "takes approve, deny" in run.command("review", "hint", first["id"], "--minutes", 1, status=2).stderr
    assert "needs a terminal" in run.command("review", status=2).stderr
    copy = shutil.copytree(run.out, tmp_path / "copy")
    assert "not running" in milepost("stop", copy).stderr

    bob = run.window("bob")
    bob.take_up()
    bob.at("q to stop: ", "q")
    bob.choose("approve")
    bob.until("not seen all of it")
    assert "bob has taken it up" in run.command("review", "deny", first["id"], "--as", "ann", status=2).stderr
    bob.until(r"help\) > ")
    bob.type("approve")
    bob.close()
    run.await_status(lambda status: not status["open"][0]["waiting_for"][0]["taken_by"])

    assert run.json("review", "cancel", first["id"], "off", "limits", "--as", "ann")["minutes"] > 0
    run.command("review", "cancel", second["id"], "--as", "ann", "--minutes", 2)
    one, two = sorted(run.wait().records, key=lambda record: record.attempt)
    assert (one.outcome, one.reason, one.interventions.approvals) == ("cancelled", "ann: off limits", 0)
    assert two.cost.people_minutes == 2


def test_a_trial_that_waits_too_long_is_paused(start, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("one")])
    run = start(task, "command:milepost-agent approve it; touch one", policy="wait_minutes = 0.001")
    assert not run.wait(status=3).records
    assert "nobody decided on its approval" in run.command("status").stdout


def test_held_work_is_sent_back_or_finished_and_a_regrade_follows_it(start, milepost, tmp_path):
    milestones = [
        {"id": "one", "checks": [command_check("grep -qs '[0-9]\\|done' one || exit 1")]},
        file_milestone("two"),
    ]
    task = make_task(tmp_path / "task", milestones, limits={"correction_rounds": 0})
    run = start(task, "command:echo $MILEPOST_ROUND >> one", policy="[checkpoints]\nmilestones = true")
    assert run.decide("rollback", "Try again")["summary"] == "milestone: 'one' passed its checks"
    assert run.json("review", "show", run.waiting()[0]["id"])["brief"]["diff"].endswith("@@ -0,0 +1 @@\n+2")
    run.decide("later")
    run.decide("continue")
    assert run.decide("hint")["kind"] == "escalation"
    run.decide("reference")
    finished = run.wait()
    record = finished.record
    assert [(each.status, len(each.rounds)) for each in record.milestones] == [("passed", 2), ("repaired", 2)]
    assert (record.interventions.hints, record.reviews, record.cost.people_minutes) == (2, 2, 5)
    assert "A working solution changes: two" in finished.said("supervisor")[-1]

    assert "No verdict or outcome changed" in milepost("regrade", run.out, "--out", tmp_path / "same").stdout
    (task / "task.toml").write_text((task / "task.toml").read_text().replace("test -f two", "true"))
    changed = milepost("regrade", run.out, "--out", tmp_path / "new")
    assert changed.returncode == 3
    assert "'two' round 1 now passes, and what a reviewer would have done is not known" in changed.stdout


@pytest.mark.parametrize("busy", ["agent", "check"])
def test_stop_halts_a_run_that_has_no_person(start, tmp_path, busy):
    task = make_task(tmp_path / "task", [{"id": "one", "checks": [command_check("sleep 600")]}])
    agent = "command:trap '' TERM; sleep 600" if busy == "agent" else "noop"
    run = start(task, agent, supervisor="none")
    while not list(run.out.glob("trials/*/events.jsonl")):
        assert run.process.poll() is None
        time.sleep(0.05)
    state = {"agent": "working", "check": "judging"}[busy]
    run.await_status(lambda status: [(each["state"], each["round"]) for each in status["open"]] == [(state, 1)])
    assert "Stopped" in run.command("stop").stderr
    assert not run.wait(status=3).records
    assert "not running" in run.command("stop").stderr
