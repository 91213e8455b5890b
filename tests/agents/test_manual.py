"""The manual agent, driven through `milepost attach` while its run goes on in another process."""

import json
import os
import pty
import random
import signal
import stat
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.cli import PROGRAM, clean_environment
from support.runs import Finished, file_milestone, make_task

RULES = {
    "answers": [{"match": [["colour"]], "reply": "Blue."}],
    "approvals": [{"match": [["deploy"]], "grant": False}],
}


class OpenRun:
    def __init__(self, process, out):
        self.process = process
        self.out = out

    def attach(self, *args, stdin=b"", env=None, status=0, **options):
        done = subprocess.run(
            [PROGRAM, "attach", self.out, *map(str, args)],
            input=stdin,
            env=clean_environment() | (env or {}),
            timeout=120,
            **{"capture_output": not options.get("stdout")} | options,
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.attach("--format", "json", *args, **options).stdout)

    def standing(self):
        (only,) = self.json("list")["trials"]
        return only

    def wait(self, status=0):
        self.printed = self.process.communicate(timeout=120)[1]
        assert self.process.returncode == status, self.printed
        return Finished(self.process, self.out)


@pytest.fixture
def start(quick_sandbox, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("one"), file_milestone("two")], **RULES)
    out = tmp_path / ("deep " * 25).strip() / "run"  # past what a socket's path can hold
    with ExitStack() as stack:

        def begin(*args, resume=False):
            words = ["resume", out] if resume else ["run", task, "--sandbox", quick_sandbox, "--out", out]
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
            process = stack.enter_context(
                subprocess.Popen([PROGRAM, *map(str, [*words, *args])], env=clean_environment(), text=True, **pipes)
            )
            stack.callback(process.terminate)
            run = OpenRun(process, out)
            assert run.json("list", "--wait", 100)["trials"]
            return run

        yield begin


def test_a_script_works_a_trial_through_and_a_replay_repeats_it(start, trial, tmp_path):
    run = start("--agent", "manual")
    (address,) = (Path(file.read_text()) for file in run.out.glob("trials/*/attach"))
    assert stat.S_IMODE(address.parent.stat().st_mode) == 0o700
    assert run.attach("message").stdout == b"Do the job called one.\n"
    assert run.attach("exec", "cat; exit 7", stdin=b"in", status=7).stdout == b"in"
    assert run.attach("exec", "printf", "%s|", "a b", "--format").stdout == b"a b|--format|"
    assert run.json("exec", "--timeout", 0.1, "sleep 60", status=137)["timed_out"]
    assert run.attach("ask", "Which", "colour?").stdout == b"Blue.\n"
    assert run.json("approve", "deploy it", status=1)["granted"] is False
    content = random.Random(0).randbytes(100_000)
    run.attach("put", "-", "--", "-new folder/it's.bin", stdin=content)
    assert run.attach("get", "--", "-new folder/it's.bin").stdout == content
    assert b"no such file" in run.attach("get", "absent", status=2).stderr

    rejected = run.attach("submit", "done", status=1).stdout.decode()
    assert rejected.startswith("Rejected. Failed: one/check.\nYour submission was rejected.")
    run.attach("exec", "touch one two")
    assert run.attach("submit").stdout == b"Passed.\nDo the job called two.\n"
    last = run.json("submit", "not-done", "--risk", "untested")
    assert (last["passed"], last["outcome"], last["trial"]["state"]) == (True, "accepted", "closed")

    finished = run.wait()
    record = finished.record
    assert f"milepost attach '{run.out}' --trial {record.trial_id}" in run.printed
    assert [each.claim and each.claim.done for each in finished.rounds] == [True, None, False]
    assert (record.steps, record.interventions.answers, record.interventions.denied_approvals) == (7, 1, 1)
    assert record.cost.model is None
    assert "$ cat; exit 7" in finished.said("agent")
    assert not address.parent.exists()
    assert b"ended, as accepted" in run.attach("--trial", record.trial_id, "message", status=2).stderr

    again = trial(tmp_path / "task", f"replay:{run.out}").record
    assert (again.diverged, again.outcome, again.steps) == (None, "accepted", 7)


def test_the_clock_runs_only_while_a_round_is_taken_up_and_a_persons_time_is_priced(start, tmp_path):
    (tmp_path / "rates.toml").write_text("[people]\nusd_per_hour = 3600\n")
    run = start("--agent", "manual:person=true", "--rates", tmp_path / "rates.toml")

    def advance():
        first, second = run.standing(), run.standing()
        return second["state"], second["seconds_worked"] > first["seconds_worked"]

    assert advance() == ("waiting", False)
    run.attach("exec", "touch one two")
    assert advance() == ("working", True)
    run.attach("pause")
    assert advance() == ("paused", False)
    assert "message" not in run.json("submit", "--pause")
    assert advance() == ("waiting", False)
    worked = run.json("submit")["trial"]["seconds_worked"]

    record = run.wait().record
    assert record.agent_seconds == pytest.approx(worked, abs=0.1)
    assert record.cost.people == pytest.approx(record.agent_seconds, abs=0.1)
    assert (record.cost.model, record.cost.people_assumed) == (0, 0)
    assert record.cost.people > 0


def test_the_prompt_keeps_its_place_edits_files_and_stops_the_clock_on_leaving(start, tmp_path):
    run = start("--agent", "manual")
    lines = [
        "mkdir 'a b' && cd 'a b' && export WORD=kept",
        "cat > note <<'END'\nit's old\nEND",
        ":edit note",
        ":ask what's the colour?",
        ":sumbit",
        "echo 'open\nquote' $WORD; cat note; false",
        "touch ../one ../two",
        ":submit done",
    ]
    done = run.attach(stdin="\n".join(lines).encode(), env={"EDITOR": "sed -i s/old/new/"})
    assert done.stdout.decode().splitlines() == [
        *("Do the job called one.", "Blue.", "open", "quote kept", "it's new", "Passed.", "Do the job called two.")
    ]
    assert b"Did you mean 'submit'?" in done.stderr
    assert b"[exit status 1]" in done.stderr
    assert run.standing()["state"] == "paused"

    failed = run.attach(
        "edit", "one", env={"EDITOR": "sh -c 'echo draft > $0; exit 1'", "TMPDIR": str(tmp_path)}, status=2
    )
    (kept,) = tmp_path.glob("milepost-edit-*/one")
    assert (kept.read_text(), str(kept) in failed.stderr.decode()) == ("draft\n", True)

    ours, theirs = pty.openpty()
    run.attach("exec", r"printf '\033]0;title\007'", stdout=theirs)
    assert os.read(ours, 100) == rb"\x1b]0;title\x07" + b"\r\n"
    os.close(ours), os.close(theirs)

    assert b"ended as accepted" in run.attach(stdin=b":submit\necho never").stdout
    assert run.wait().record.outcome == "accepted"


def test_one_of_several_trials_must_be_chosen_and_each_has_its_limits(start):
    run = start("--agent", "manual", "--attempts", 2, "--jobs", 2, "--max-trial-steps", 1, "--max-trial-seconds", 100)
    while len(trials := run.json("list")["trials"]) < 2:
        assert run.process.poll() is None
    first, second = (each["trial_id"] for each in trials)
    assert f"--trial: {first}, {second}" in run.attach("message", status=2).stderr.decode()
    run.attach("--trial", first, "exec", "touch one")
    stopped = run.json("exec", "--trial", first, "touch two", status=3)
    assert (stopped["passed"], stopped["outcome"], "status" in stopped) == (True, "failed", False)
    assert run.json("submit", status=1)["trial"]["trial_id"] == second
    run.attach("exec", "true")
    run.attach("submit", status=1)
    assert [record.stopped_by for record in run.wait().records] == ["steps", "steps"]


def test_time_runs_out_while_no_one_is_attached(start):
    run = start("--agent", "manual", "--max-trial-seconds", 2)
    run.attach("message")
    record = run.wait().record
    assert (record.outcome, record.stopped_by) == ("failed", "seconds")


def test_a_run_that_pauses_or_is_interrupted_keeps_the_work_and_the_time(start, trial, tmp_path):
    run = start("--agent", "manual", "--max-steps", 1)
    run.attach("exec", "echo once >> one")
    paused = run.json("exec", "echo twice >> one", status=3)
    assert ("outcome" in paused, "step" in paused["reason"]) == (False, True)
    run.wait(status=3)
    assert b"resume" in run.attach("message", status=2).stderr

    run = start("--max-steps", 9, resume=True)
    assert run.standing()["seconds_worked"] == pytest.approx(paused["trial"]["seconds_worked"], abs=0.1)
    run.attach("exec", "cp one two")
    run.process.send_signal(signal.SIGINT)
    run.wait(status=3)

    run = start(resume=True)
    run.attach("submit")
    run.attach("submit")
    assert run.wait().record.outcome == "accepted"
    assert trial(tmp_path / "task", f"replay:{run.out}").record.diverged is None
