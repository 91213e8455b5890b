"""The sample is a real Harbor job: see samples/peers/remake.py."""

import json
import shutil

import pytest

from milepost.records.errors import InputError
from milepost.records.record import Tokens
from support.paths import SAMPLES

JOB = SAMPLES / "peers/harbor"


def result_of(task, **changes):
    (path,) = JOB.glob(f"{task}__*/result.json")
    return json.loads(path.read_text()) | changes


def test_a_trial_passes_only_if_every_step_did(load_from):
    run = load_from("harbor", JOB)
    assert {record.task_id: record.outcome for record in run.records} == {
        **dict.fromkeys(["passes", "steps-pass"], "accepted"),
        **dict.fromkeys(["fails", "half", "slow", "steps-stop", "steps-final"], "failed"),
        **dict.fromkeys(["no-reward", "steps-setup"], "error"),
    }
    assert [result_of(task)["verifier_result"]["rewards"]["reward"] for task in ("steps-final", "steps-setup")] == [
        1,
        1,
    ]
    assert "some reward to 4 trials" in " ".join(run.plan.notes)
    assert not run.plan.warnings


def test_what_harbor_does_not_record_stays_unknown(load_from):
    for record in load_from("harbor", JOB).records:
        assert (record.agent, record.agent_label) == ("oracle", "scripted")
        assert (record.cost.total, record.tokens, record.interventions.hints, record.milestones) == (None,) * 4


def test_a_job_given_in_several_ways_counts_once(load_from):
    assert load_from("harbor", JOB, JOB / "result.json", JOB.parent).records == load_from("harbor", JOB).records


def test_a_job_that_lacks_trials_is_warned_of_and_an_artifact_is_no_trial(load_from, tmp_path):
    job = shutil.copytree(JOB, tmp_path / "job")
    shutil.rmtree(next(job.glob("fails__*")))
    (artifacts := next(job.glob("passes__*")) / "artifacts").mkdir()
    (artifacts / "result.json").write_text("the agent's own")
    plan = load_from("harbor", job).plan
    assert (plan.warnings, plan.unknown_unfinished) == (("The job job planned 9 trials, and has results of 8.",), 1)


def test_steps_are_summed_and_cached_tokens_count_once(load_from):
    result = result_of("steps-pass")
    for step in result["step_results"]:
        step["agent_result"] = {"n_input_tokens": 100, "n_cache_tokens": 80, "n_output_tokens": 7, "cost_usd": 0.25}
    (record,) = load_from("harbor", result).records
    assert (record.tokens, record.cost.total) == (Tokens(input=60, output=21, cache_read=240), 0.75)
    result["step_results"][1]["agent_result"]["cost_usd"] = None
    assert load_from("harbor", result).records[0].cost.total is None


def test_a_trial_that_stopped_short_of_anothers_steps_has_not_passed(load_from):
    whole = result_of("steps-pass")
    short = whole | {"id": "other", "step_results": whole["step_results"][:2]}
    assert [record.outcome for record in load_from("harbor", whole, short).records] == ["accepted", "failed"]


def test_a_provider_outage_is_an_error_though_the_verifier_ran(load_from):
    outage = {"exception_type": "ApiRateLimitError", "policy": {"has_valid_reward": False}}
    assert load_from("harbor", result_of("fails", exception_info=outage)).records[0].outcome == "error"


def test_several_rewards_or_another_scale_need_an_option(load_from):
    result = result_of("passes", verifier_result={"rewards": {"tests": 1, "speed": 2.5}})
    with pytest.raises(InputError, match="--score"):
        load_from("harbor", result)
    with pytest.raises(InputError, match="--pass-at"):
        load_from("harbor", result, score="speed")
    options = ({"score": "tests"}, {"score": "speed", "pass_at": 3})
    assert [load_from("harbor", result, **it).records[0].outcome for it in options] == ["accepted", "failed"]


def test_one_name_is_not_given_to_two_agents(load_from):
    with pytest.raises(InputError, match="would merge them"):
        load_from("harbor", result_of("passes"), result_of("fails", agent_info={"name": "nop"}), agent="mine")
