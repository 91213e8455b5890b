"""Regrading: what stands, what is struck out and what can't be known when verdicts flip."""

import json
import shutil

import msgspec
import pytest

from milepost.records.run_folder import read_run
from support.provider import RATES, Provider, call, submit
from support.runs import Finished, command_check, file_milestone, make_task, write_files

# The file of each milestone's name holds the number of the round; its solution holds "done".
COUNTER = "command:echo $MILEPOST_ROUND > $MILEPOST_MILESTONE"
ANY, NEVER, BROKEN = "[0-9]", "never", "broken"


def passing(name, rounds):
    run = "exit 9" if rounds == BROKEN else f"grep -qE 'done|{rounds}' {name} 2>/dev/null || exit 1"
    return command_check(run)


def counting_task(folder, *rounds, id="made-up", **limits):
    """Each milestone passes in the rounds that a pattern names. A list of patterns is a list of checks."""
    milestones = [
        {
            "id": name,
            "checks": [
                passing(name, one) | {"name": f"c{n}"}
                for n, one in enumerate(each if isinstance(each, list) else [each])
            ],
        }
        for name, each in zip("ab", rounds, strict=False)
    ]
    return make_task(folder, milestones, id=id, limits={"correction_rounds": 1, **limits})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def regrade(milepost, quick_sandbox, tmp_path):
    def run(source, *more, status=0, out=tmp_path / "regraded"):
        process = milepost("regrade", source, *more, "--sandbox", quick_sandbox, "--out", out)
        assert process.returncode == status, process.stderr
        return Finished(process, out)

    return run


# id: the checks before, the checks after, limits; then outcome, milestones' rounds, hints, repairs, words of the reason
SCRIPTED = {
    "needless-repair-at-the-end": ([ANY, NEVER], [ANY, ANY], {}, ("accepted", [1, 1], 0, 0, "")),
    "own-correction-carried-on": (["2", ANY], [ANY, ANY], {}, ("accepted", [1, 1], 0, 0, "")),
    "correction-now-fails": (["2", ANY], ["1", ANY], {}, ("error", [1, 0], 0, 0, "a correction that now fails")),
    "built-on-a-hint": (["3", ANY], [ANY, ANY], {}, ("error", [1, 0], 0, 0, "built on a hint")),
    "built-on-a-repair": ([NEVER, ANY], [ANY, ANY], {}, ("error", [1, 0], 0, 0, "built on a repair")),
    "hint-still-needed": ([NEVER], ["3"], {}, ("accepted", [3], 1, 0, "")),
    "no-correction-round": ([ANY, ANY], [NEVER, ANY], {}, ("error", [1, 0], 0, 0, "next correction round")),
    "no-hinted-round": (["2"], [NEVER], {}, ("error", [2], 0, 0, "follows a hint")),
    "repair-by-rule": (["3"], [NEVER], {}, ("accepted", [3], 1, 1, "")),
    "repair-not-built-on": (["3", ANY], [NEVER, ANY], {}, ("error", [3, 0], 1, 0, "now needs a repair")),
    "cancel-by-rule": (["3"], [NEVER], {"max_repairs": 0}, ("cancelled", [3], 1, 0, "past the limit of 0")),
    "never-told": ([[NEVER, ANY]], [[ANY, NEVER]], {}, ("error", [1], 0, 0, "never told")),
    "told-of-one-fault": ([[NEVER, ANY]], [[NEVER, NEVER]], {}, ("accepted", [3], 1, 1, "")),
    "check-mended": ([ANY, BROKEN], [ANY, ANY], {}, ("accepted", [1, 1], 0, 0, "")),
    "check-broken": ([ANY], [BROKEN], {}, ("error", [0], 0, 0, "'a/c0' is broken")),
    "last-step-was-used": ([ANY], [NEVER], {"steps": 1}, ("failed", [1], 0, 0, "limit of 1 steps")),
    "stopped-but-passes": ([NEVER], [ANY], {"steps": 1}, ("accepted", [1], 0, 0, "")),
    "stopped-before-the-next": ([NEVER, ANY], [ANY, ANY], {"steps": 1}, ("failed", [1, 0], 0, 0, "limit of 1 step")),
    "steps-spent-needlessly": (["2", NEVER], [ANY, NEVER], {"steps": 3}, ("error", [1, 1], 0, 0, "didn't need")),
}
HANDS_OFF = {
    "fail-by-rule": (["2"], [NEVER], {}, ("failed", [2], 0, 0, "rejected in every round")),
    "never-reached": ([NEVER, ANY], [ANY, ANY], {}, ("error", [1, 0], 0, 0, "never got to 'b'")),
    "fail-becomes-a-pass": ([ANY, NEVER], [ANY, "2"], {}, ("accepted", [1, 2], 0, 0, "")),
}


@pytest.mark.parametrize(("supervisor", "cases", "status"), [("scripted", SCRIPTED, 3), ("none", HANDS_OFF, 0)])
def test_a_flipped_verdict_invents_no_result_and_unchanged_checks_change_no_record(
    trial, regrade, tmp_path, supervisor, cases, status
):
    for name, (before, after, limits, _) in cases.items():
        counting_task(tmp_path / "before" / name, *before, id=name, **limits)
        counting_task(tmp_path / "after" / name, *after, id=name, **limits)
    first = trial(tmp_path / "before", COUNTER, supervisor=supervisor, status=status)
    untouched = contents(first.out)
    regraded = regrade(first.out, tmp_path / "after", status=3)

    def result(record):
        words = cases[record.task_id][3][-1]
        reason = words if words in (record.reason or "") else record.reason
        rounds = [len(milestone.rounds) for milestone in record.milestones]
        return record.outcome, rounds, record.interventions.hints, record.interventions.repairs, reason

    def spend(record):
        return record.steps, record.seconds, record.agent_seconds, record.cost.sandbox, record.cost.storage

    assert {each.task_id: result(each) for each in regraded.records} == {name: case[3] for name, case in cases.items()}
    assert list(map(spend, regraded.records)) == list(map(spend, first.records))
    assert contents(first.out) == untouched

    same = regrade(first.out, status=status, out=tmp_path / "same")
    assert "No verdict or outcome changed." in same.process.stdout
    assert list(map(without_check_times, same.records)) == list(map(without_check_times, first.records))


def without_check_times(record):
    plain = msgspec.json.decode(msgspec.json.encode(record))
    del plain["seal"]  # which covers them
    for check in (check for each in plain["milestones"] for one in each["rounds"] for check in one["checks"]):
        del check["seconds"]
    return plain


def test_a_run_that_was_resumed_keeps_its_figures_and_can_have_that_round_struck_out(
    trial, regrade, milepost, tmp_path
):
    first = trial(counting_task(tmp_path / "task", "2", ANY), COUNTER, "--max-steps", 1, status=3)
    assert milepost("resume", first.out, "--max-steps", 9).returncode == 0
    scores = [milepost("score", run, "--format", "json").stdout for run in (first.out, regrade(first.out).out)]
    assert json.loads(scores[0])["groups"] == json.loads(scores[1])["groups"]

    new = regrade(first.out, counting_task(tmp_path / "looser", ANY, ANY), out=tmp_path / "new")
    assert ([each.passed for each in new.rounds], new.record.interruptions, new.record.steps) == ([True, True], 1, 3)


def test_the_new_run_keeps_real_spend_says_what_changed_and_stands_alone(trial, regrade, milepost, tmp_path):
    write_files(tmp_path, {"rates.toml": RATES})
    task = counting_task(tmp_path / "task", NEVER)
    script = [step for number in "12" for step in (call("bash", command=f"echo {number} > a"), submit())]
    with Provider(*script) as provider:
        first = trial(task, "llm:openai/scripted", "--rates", tmp_path / "rates.toml", env=provider.env)
    before = first.record
    counting_task(task, ANY)
    new = regrade(first.out)
    shutil.rmtree(first.out)
    assert (new.record.cost.model, new.record.tokens) == (pytest.approx(provider.billed.usd), before.tokens)
    assert new.record.task_digest == read_run(new.out).plan.tasks[0].digest != before.task_digest
    assert new.process.stdout.splitlines() == [
        *("Judged 1 submission again, in 1 trial.", ""),
        *("Verdicts that changed:", "  a/c0: 1 fail -> pass", "  whole submissions: 1 fail -> pass", ""),
        *("Outcomes:", "  accepted: 0 -> 1", "  failed: 1 -> 0", ""),
        *("Trials that changed:", f"  {before.trial_id}: failed -> accepted, rejections 2 -> 0"),
    ]
    assert milepost("checkout", new.folder, "--out", tmp_path / "files").returncode == 0
    assert (tmp_path / "files/a").read_text() == "1\n"
    assert milepost("report", new.out, "--out", tmp_path / "report").returncode == 0
    assert "Regraded from" in (tmp_path / "report/index.html").read_text()
    assert "Regrade the original" in regrade(new.out, status=2, out=tmp_path / "third").process.stderr


def test_resume_gives_the_agent_the_rounds_that_it_never_had(trial, regrade, milepost, tmp_path):
    first = trial(counting_task(tmp_path / "task", ANY, ANY), COUNTER)
    new = regrade(first.out, counting_task(tmp_path / "stricter", "2", ANY), status=3)
    resumed = milepost("resume", new.out)
    assert resumed.returncode == 0, resumed.stderr
    assert (new.record.outcome, [each.passed for each in new.rounds]) == ("accepted", [False, True, True])
    assert new.record.steps == first.record.steps + 2


def test_only_the_judging_of_a_task_may_have_changed(trial, regrade, tmp_path):
    def task(name, files=None, **settings):
        return make_task(tmp_path / name, [file_milestone("one")], files, **settings)

    first = trial(task("task"), "reference", task("other", id="other"))
    for number, file in enumerate(["workspace/new", "milestones/one/reveal/new", "milestones/one/instruction.md"]):
        refused = regrade(first.out, task(f"changed-{number}", {file: "new"}), status=2)
        assert "what the agent is given has changed" in refused.process.stderr
    assert "Did you mean 'made-up'?" in regrade(first.out, task("renamed", id="made-upp"), status=2).process.stderr
    assert "inside the run" in regrade(first.out, status=2, out=first.out / "new").process.stderr
    assert not refused.out.exists()

    partly = regrade(first.out, tmp_path / "task", "--format", "json")
    assert len(json.loads(partly.process.stdout)["trials"]) == 1
    assert "old verdicts: other." in read_run(partly.out).plan.notes[-1]
    assert len(partly.records) == 2

    next(first.out.glob("trials/*/checkpoints/one.1.json")).unlink()
    assert "missing" in regrade(first.out, status=2, out=tmp_path / "damaged").process.stderr
