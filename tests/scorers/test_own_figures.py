"""Figures that tasks declare, their scale, and questions."""

import pytest

from milepost.records.record import CheckResult, FigureRule, MilestoneRecord, MilestoneStatus, RoundRecord, Scale
from milepost.scorers.metrics import every_metric
from milepost.scorers.pool import pool
from milepost.scorers.score import score
from support.scored_runs import figure_of, helped, milepost, run_of, saved, trial

RATE = FigureRule(name="kill_rate", meaning="Mutants killed.", of="killed", per="mutants")
SIZE = FigureRule(name="size", meaning="Lines changed.", of="lines", unit="number", better="lower")
KEY = "figure/tests/kill_rate"


def result(milestone, abnormal=None, **figures):
    return CheckResult(milestone=milestone, name="c", passed=False, seconds=0, abnormal=abnormal, figures=figures)


def played(task, *, family="tests", figures=(RATE,), **rounds):
    """Each keyword is a milestone, with a list of check results for each of its rounds."""
    milestones = tuple(
        MilestoneRecord(
            id=name,
            status=MilestoneStatus.PASSED if each else MilestoneStatus.NOT_REACHED,
            rounds=tuple(RoundRecord(passed=False, judged_at=0, checks=tuple(checks)) for checks in each),
        )
        for name, each in rounds.items()
    )
    return trial(task, family=family, figures=figures, milestones=milestones)


def metrics_of(*records):
    table = pool([run_of(records)]).table
    return score(table, metrics=every_metric(table))[0].metrics


def test_a_figure_pools_the_first_submissions_own_checks_within_a_task_and_averages_over_tasks():
    first = played(
        "t1",
        a=[[result("a", killed=1, mutants=2)], [result("a", killed=2, mutants=2)]],
        b=[[result("b", killed=2, mutants=8), result("a", killed=2, mutants=2)]],
        c=[],
    )
    second = played("t2", a=[[result("a", killed=90, mutants=100)]])
    figure = metrics_of(first, second)[KEY]
    assert figure.value == pytest.approx((3 / 10 + 90 / 100) / 2)
    assert figure.low < figure.value < figure.high
    assert not figure.partial


def test_with_no_divisor_a_figure_is_the_mean_of_the_results_that_give_it():
    record = played("t", figures=(SIZE,), a=[[result("a", lines=10), result("a")]], b=[[result("b", lines=40)]])
    assert metrics_of(record)["figure/tests/size"].value == 25


def test_other_families_and_empty_wholes_leave_a_figure_alone():
    metrics = metrics_of(
        played("t1", a=[[result("a", killed=1, mutants=4)]]),
        played("t2", a=[[result("a", killed=0, mutants=0)]]),
        played("t3", family="other", a=[[result("a", killed=4, mutants=4)]]),
        played("t4", family=None, a=[[result("a", killed=0, mutants=4)]]),
        trial("t5"),
    )
    found = {key: (figure.value, figure.partial) for key, figure in metrics.items() if key.startswith("figure/")}
    assert found == {KEY: (0.25, False), "figure/other/kill_rate": (1, False), "figure/kill_rate": (0, False)}


@pytest.mark.parametrize("key", [KEY, "figure/tests/size"])
def test_a_figures_interval_is_the_same_whatever_other_families_were_run(key):
    own = [
        played(f"t{n}", figures=(RATE, SIZE), a=[[result("a", killed=n, mutants=20, lines=n + 1)]]) for n in range(20)
    ]
    others = [played(f"u{n}", family=f"other-{n % 3}", figures=()) for n in range(9)]
    alone, pooled = metrics_of(*own)[key], metrics_of(*own, *others)[key]
    assert (pooled.value, pooled.low, pooled.high) == pytest.approx((alone.value, alone.low, alone.high))


@pytest.mark.parametrize("checks", [[result("b", abnormal="timed out")], [], [result("b", killed=1)]])
def test_work_that_could_not_be_measured_marks_the_figure_as_partial(checks):
    whole = played("t1", a=[[result("a", killed=1, mutants=2)]])
    broken = played("t2", a=[[result("a", killed=2, mutants=2)]], b=[checks])
    figure = metrics_of(whole, broken)[KEY]
    assert (figure.value, figure.unknown_trials) == (0.5, 1)


def test_one_name_for_two_definitions_draws_a_warning():
    other = FigureRule(name="kill_rate", meaning="Mutants killed.", of="killed", per="tests")
    assert pool([run_of([played("t1"), played("t2")])]).warnings == ()
    (warning,) = pool([run_of([played("t1"), played("t2", figures=(other,))])]).warnings
    assert KEY in warning


def test_a_familys_name_stays_text_in_the_terminal(tmp_path):
    run = saved(
        run_of([played("t", family="\x1b[31m", a=[[result("a", killed=1, mutants=2)]]), played("u", family="\x1b[1m")]),
        tmp_path,
    )
    for format_ in ("table", "csv"):
        printed = milepost("score", run, "--format", format_, color=True).stdout
        assert "figure/\\x1b[31m/kill_rate" in printed
        assert "\x1b" not in printed


def test_needed_and_needless_questions_are_counted_apart():
    records = [
        trial("t1", interventions=helped(answers=4, needless_answers=1)),
        trial("t2", interventions=helped(answers=1, needless_answers=1)),
        trial("t3", interventions=helped()),
    ]
    assert figure_of(records, "needed_questions").value == pytest.approx(1)
    assert figure_of(records, "needless_questions").value == pytest.approx(2 / 3)
    assert figure_of(records, "needless_question_share").value == pytest.approx((1 / 4 + 1) / 2)


def test_scale_is_the_mean_over_the_tasks_that_give_it():
    figure = figure_of(
        [trial("a", scale=Scale(lines=100)), trial("b", scale=Scale(lines=300)), trial("c")], "task_lines"
    )
    assert (figure.value, figure.partial) == (200, True)
