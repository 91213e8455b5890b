"""What may and may not differ from one sitting of a run to the next."""

import json

from support.processes import logged, running, wait_until
from support.runs import Finished, file_milestone, make_task


def test_readers_work_during_a_run_and_a_kill_keeps_each_finished_trial_once(milepost, quick_sandbox, tmp_path):
    task, run = make_task(tmp_path / "task", [file_milestone("a")]), Finished(None, tmp_path / "run")
    slow = "slow=command:grep -q interrupted || { milepost-agent ask Ready; sleep 600; }; touch a"
    options = ["-a", "reference", "-a", slow, "-n", 1, "--sandbox", quick_sandbox, "--out", run.out]
    with running("run", task, *options) as process:
        wait_until(lambda: logged(run.out, '"intervened"'), process)
        assert json.loads(milepost("status", run.out, "--format", "json").stdout)["ended"] == {"accepted": 1}
        assert milepost("score", run.out).returncode == 0
    before = (run.out / "records.jsonl").read_bytes()
    (run.out / "records.jsonl").write_bytes(before + before[:100])
    assert milepost("resume", run.out, "--jobs", 2).returncode == 0
    assert (run.out / "records.jsonl").read_bytes().startswith(before)
    assert [(record.agent, record.outcome) for record in run.records] == [
        ("reference", "accepted"),
        ("slow", "accepted"),
    ]


def test_a_run_that_an_older_milepost_began_is_resumed(trial, milepost, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")])
    run = trial(task, "reference", "--max-steps", 1, status=3)
    plan = json.loads((run.out / "run.json").read_text())
    plan["versions"]["milepost"] = "0.0.1"
    del plan["options"]["retries"], plan["options"]["cluster"]
    (run.out / "run.json").write_text(json.dumps(plan))
    assert milepost("resume", run.out, "--max-steps", 2).returncode == 0
    assert (run.record.outcome, milepost("audit", run.out).returncode) == ("accepted", 0)


def test_a_run_that_was_killed_before_its_plan_was_written_can_be_started_again(milepost, quick_sandbox, tmp_path):
    task, out = make_task(tmp_path / "task", [file_milestone("a")]), tmp_path / "run"
    out.mkdir()
    (out / ".run.json.new").write_text('{"schema_')
    command = ["run", task, "--agent", "reference", "--sandbox", quick_sandbox, "--out", out]
    (out / "records.jsonl").write_text("{}\n")
    assert milepost(*command).returncode == 2
    (out / "records.jsonl").write_text("")
    assert milepost(*command).returncode == 0


def test_clean_refuses_what_is_not_a_run(milepost, tmp_path):
    (tmp_path / ".mine.new").touch()
    assert (milepost("clean", tmp_path).returncode, (tmp_path / ".mine.new").exists()) == (2, True)
