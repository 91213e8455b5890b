"""Regrading what no verdict decided: a scripted review, and a model's opinion."""

import json

from milepost.records.run_folder import read_run
from support.provider import Provider, Say
from support.runs import command_check, make_task


def test_a_passed_round_that_a_review_cancelled_is_not_accepted_by_a_regrade(trial, milepost, tmp_path):
    milestones = [{"id": "one", "checks": [command_check("test -f one")]}]
    task = make_task(tmp_path / "task", milestones, reviews={"milestone": "cancel"})
    (tmp_path / "policy.toml").write_text("schema_version = 1\n[checkpoints]\nmilestones = true\n")
    before = trial(task, "command:touch one", "--policy", tmp_path / "policy.toml", supervisor="scripted")
    assert [each.passed for each in before.rounds] == [True]
    assert milepost("regrade", before.out, "--out", tmp_path / "same").returncode == 0
    (after,) = read_run(tmp_path / "same").records
    assert (after.outcome, after.reviews, after.cost) == ("cancelled", 1, before.record.cost)


def test_a_rubrics_verdict_is_kept_and_one_never_given_is_unknown(trial, milepost, tmp_path):
    rubric = {"name": "prose", "kind": "rubric", "paths": ["one"], "criteria": {"clear": "It is clear."}, "at_least": 1}
    milestones = [{"id": "one", "checks": [command_check("grep -qs -e 1 -e done one || exit 1"), rubric]}]
    task = make_task(tmp_path / "task", milestones, limits={"correction_rounds": 1})
    (tmp_path / "policy.toml").write_text('schema_version = 1\n[models]\njudge = "openai/scripted"\n')
    with Provider(Say(json.dumps({"clear": {"score": 1}})), Say("Hm."), Say("Hm."), strict=False) as provider:
        before = trial(
            task, "command:echo $MILEPOST_ROUND > one", "--policy", tmp_path / "policy.toml", env=provider.env
        )
    assert before.record.outcome == "failed"
    assert "No verdict or outcome changed" in milepost("regrade", before.out, "--out", tmp_path / "same").stdout
    (task / "task.toml").write_text((task / "task.toml").read_text().replace("-e 1", "-e 1 -e 2"))
    assert "no model ever judged 'one' round 2" in milepost("regrade", before.out, "--out", tmp_path / "new").stdout
