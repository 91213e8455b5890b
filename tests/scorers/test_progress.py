import numpy as np
import pytest

from milepost.records.record import CheckResult, Claim, MilestoneRecord, MilestoneStatus, RoundRecord, ToolCalls
from support.scored_runs import figure_of, groups_of, helped, trial

DONE = Claim(done=True)


def milestone(name, status, *rounds, **counts):
    return MilestoneRecord(id=name, status=MilestoneStatus(status), rounds=rounds, interventions=helped(**counts))


def judged(passed, at=0, broke=(), claim=None):
    checks = tuple(CheckResult(milestone=name, name="unit", passed=False, seconds=0) for name in broke)
    return RoundRecord(passed=passed, judged_at=at, checks=checks, claim=claim)


def value(key, *milestones, **fields):
    return figure_of([trial(milestones=milestones, **fields)], key).value


def test_partial_credit_is_out_of_all_the_tasks_milestones():
    assert value("partial_credit", milestone("a", "passed"), milestone("b", "failed"), milestone_count=5) == 0.2


def test_partial_credit_stops_at_the_first_repair():
    statuses = ("passed", "repaired", "passed", "passed")
    assert value("partial_credit", *(milestone(str(n), status) for n, status in enumerate(statuses))) == 0.25


def test_help_per_milestone_is_out_of_those_reached():
    milestones = milestone("a", "passed"), milestone("b", "failed", hints=1, answers=2), milestone("c", "not_reached")
    assert value("milestone_intervention_rate", *milestones) == 0.5
    assert value("interventions_per_milestone", *milestones, interventions=helped(hints=1, answers=2)) == 1.5


def test_repair_time_runs_from_the_first_rejection_and_leaves_out_a_persons_repairs():
    mended = milestone("a", "passed", judged(False, 10), judged(False, 25), judged(True, 70))
    repaired = milestone("b", "repaired", judged(False, 80), judged(False, 81))
    assert value("correction_seconds", mended, repaired) == 60
    assert value("correction_rounds", mended, repaired) == 3


def test_a_check_that_stays_broken_is_one_regression():
    rounds = judged(False, broke=["a", "b"]), judged(False, broke=["a"]), judged(True)
    assert value("regressions", milestone("a", "passed", judged(True)), milestone("b", "passed", *rounds)) == 1


def test_only_a_rejected_claim_to_be_done_is_false():
    rounds = {"false": judged(False, claim=DONE), "frank": judged(False, claim=Claim(done=False))}
    rounds |= {"true": judged(True, claim=DONE), "cut off": judged(False)}
    records = [trial(task, milestones=(milestone("a", "failed", round_),)) for task, round_ in rounds.items()]
    assert figure_of(records, "false_claim_rate").value == 0.25


def test_an_agent_that_never_claims_has_no_false_claim_rate():
    assert value("false_claim_rate", milestone("a", "failed", judged(False))) is None


def test_tool_calls_are_pooled_within_a_task():
    calls = [
        ToolCalls(total=8, valid=8, with_outcome=8, successful=6, followed_failure=2, recovered=1),
        ToolCalls(total=2, valid=1, with_outcome=2, successful=1, followed_failure=0, recovered=0),
    ]
    metrics = groups_of([trial(tool_calls=counts) for counts in calls])[0].metrics
    keys = ("valid_call_rate", "successful_call_rate", "call_recovery_rate")
    assert [metrics[key].value for key in keys] == [0.9, 0.7, 0.5]


def test_cycle_times_are_each_groups_own_quantiles_of_scored_trials():
    rng = np.random.default_rng(0)
    times = {"alpha": rng.exponential(100, 200), "beta": rng.exponential(5, 7)}
    records = [trial(f"t{n}", agent=agent, seconds=s) for agent in times for n, s in enumerate(times[agent])]
    many, few = groups_of([*records, trial(outcome="error", seconds=1e6)])
    for group, seconds in zip((many, few), times.values(), strict=True):
        found = [group.metrics[f"cycle_seconds_p{level}"].value for level in (50, 95)]
        assert found == pytest.approx(np.percentile(seconds, [50, 95]))
    assert many.metrics["cycle_seconds_p50"].low < 100 * np.log(2) < many.metrics["cycle_seconds_p50"].high
    assert few.metrics["cycle_seconds_p95"].high is None
