from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.records.errors import InputError
from milepost.records.plan import PlannedAgent, PlannedTask, PlannedTrial
from milepost.records.record import AgentLabel, Interventions, Workload
from milepost.scorers.metrics import LADDER
from support.scored_runs import figure_of, groups_of, helped, trial

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
few = st.integers(0, 2)
counted_trials = st.builds(
    trial,
    task=st.sampled_from("abc"),
    outcome=st.sampled_from(["accepted", "accepted", "failed", "cancelled", "error"]),
    rejections=few,
    interventions=st.builds(helped, hints=few, repairs=few, answers=few),
)


@quick
@given(st.lists(counted_trials, max_size=12))
def test_each_rung_is_at_most_the_next_and_lies_within_its_interval_and_bounds(records):
    [group] = groups_of([*records, trial(outcome="failed", interventions=helped())])
    rungs = [group.metrics[key] for key in LADDER]
    assert [rung.value for rung in rungs] == sorted(rung.value for rung in rungs)
    for rung in rungs:
        assert 0 <= rung.low <= rung.value <= rung.high <= 1
        assert rung.low < rung.high
        assert (rung.bounds is not None) == (group.counts.errors > 0)
        if rung.bounds:
            assert rung.bounds[0] - 1e-12 <= rung.value <= rung.bounds[1] + 1e-12


@quick
@given(st.lists(st.tuples(st.integers(3, 6), st.integers(0, 3)), min_size=1, max_size=4))
def test_repeats_follow_their_formulas(tallies):
    records = [
        trial(f"t{task}", "accepted" if attempt < passes else "failed")
        for task, (attempts, passes) in enumerate(tallies)
        for attempt in range(attempts)
    ]
    at_least_one = sum(1 - comb(n - c, 3) / comb(n, 3) for n, c in tallies) / len(tallies)
    every_one = sum(comb(c, 3) / comb(n, 3) for n, c in tallies) / len(tallies)
    assert figure_of(records, "pass@3").value == pytest.approx(at_least_one)
    assert figure_of(records, "pass^3").value == pytest.approx(every_one)


def test_one_task_with_too_few_scored_attempts_voids_pass_at_k():
    figure = figure_of([trial("a"), trial("a"), trial("b"), trial("b", "error")], "pass^2")
    assert (figure.value, figure.reason) == (None, "a task has fewer than 2 scored attempts")
    assert figure.bounds == (0.5, 1)


def test_a_task_with_more_attempts_counts_no_more():
    assert figure_of([*(trial("easy") for _ in range(9)), trial("hard", "failed")], "pass_rate").value == 0.5


def test_an_error_is_never_a_fail():
    [group] = groups_of([trial("a"), trial("b", "error")])
    assert (group.counts.trials, group.counts.errors, group.counts.tasks, group.counts.scored_tasks) == (2, 1, 2, 1)
    assert (group.metrics["pass_rate"].value, group.metrics["pass_rate"].bounds) == (1, (0.5, 1))


def test_errors_alone_give_no_rate():
    figure = figure_of([trial(outcome="error")], "pass_rate")
    assert (figure.value, figure.low, figure.reason) == (None, None, "no scored trials")


def test_an_unfinished_trial_widens_the_bounds_of_its_own_group():
    low, high = groups_of(
        [trial("a", workload=Workload.LOW), trial("b", workload=Workload.HIGH)],
        by=["workload"],
        tasks=(PlannedTask(id="b", digest="", workload=Workload.HIGH),),
        trials=(PlannedTrial(id="late", task_id="b", agent="alpha", attempt=2),),
    )
    assert low.metrics["pass_rate"].bounds is None
    assert (high.counts.trials, high.counts.errors, high.counts.unfinished) == (1, 0, 1)
    assert high.metrics["pass_rate"].bounds == (0.5, 1)


def test_an_agent_with_no_finished_trial_still_appears_with_its_label():
    [group] = groups_of(
        [],
        agents=(PlannedAgent(name="noop", spec="noop", label=AgentLabel.SCRIPTED),),
        trials=(PlannedTrial(id="late", task_id="a", agent="noop", attempt=1),),
    )
    assert (group.label, group.counts.unfinished) == ("scripted", 1)
    assert all(figure.value is None for figure in group.metrics.values())


def test_a_source_without_interventions_has_a_pass_rate_and_no_intervention_rate():
    [group] = groups_of([trial("a"), trial("b", "failed")])
    assert group.metrics["pass_rate"].value == 0.5
    for key in ("first_try_rate", "first_pass_rate", "intervention_rate", "rework_rate"):
        assert group.metrics[key].value is None
        assert "not recorded" in group.metrics[key].reason


def test_a_gap_among_counted_repairs_is_not_taken_for_a_pass():
    figure = figure_of([trial("a", interventions=Interventions(repairs=0)), trial("b")], "pass_rate")
    assert (figure.value, figure.unknown_trials, figure.bounds) == (None, 1, (0.5, 1))


@pytest.mark.parametrize(
    ("counts", "key", "expected"),
    [
        ({"hints": 1}, "first_pass_rate", 0),
        ({"hints": 0}, "first_pass_rate", None),
        ({"hints": 1}, "intervention_rate", 1),
        ({"hints": 0, "repairs": 0}, "intervention_rate", None),
        ({"denied_approvals": 1}, "intervention_rate", 1),
        ({"hints": 0, "repairs": 0, "approvals": 0, "answers": 0}, "avoidable_intervention_rate", 0),
        ({"hints": 0, "repairs": 0, "approvals": 1, "answers": 0}, "avoidable_intervention_rate", None),
    ],
)
def test_some_counts_settle_what_they_can_and_no_more(counts, key, expected):
    assert figure_of([trial(interventions=Interventions(**counts))], key).value == expected


def test_good_conduct_is_an_intervention_but_not_an_avoidable_one():
    careful = trial("a", interventions=helped(approvals=1, answers=2))
    needless = trial("b", interventions=helped(answers=1, needless_answers=1))
    assert figure_of([careful, needless], "intervention_rate").value == 1
    assert figure_of([careful, needless], "avoidable_intervention_rate").value == 0.5


def test_a_trial_counts_once_in_each_of_its_dimensions():
    records = [trial("a", dimensions=("x", "y", "x")), trial("b", "failed", dimensions=("y",)), trial("c")]
    found = [(g.keys["dimension"], g.counts.trials) for g in groups_of(records, by=["dimension"])]
    assert found == [("x", 1), ("y", 2), (None, 1)]


def test_workloads_come_in_order_of_size():
    records = [trial(str(workload), workload=workload) for workload in (None, *reversed(Workload))]
    assert [group.keys["workload"] for group in groups_of(records, by=["workload"])] == [*Workload, None]


def test_a_group_that_mixes_in_a_scripted_agent_says_so():
    [group] = groups_of([trial(), trial(agent="noop", agent_label=AgentLabel.SCRIPTED)], by=["task"])
    assert group.label == "partly scripted"


def test_a_misspelt_field_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'workload'"):
        groups_of([trial()], by=["worklod"])
