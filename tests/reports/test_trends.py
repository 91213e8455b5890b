from datetime import UTC, datetime

from milepost.records.record import Cost
from milepost.scorers.overview import overview
from milepost.scorers.pool import pool
from support.decisions import results
from support.reports import reported, text_of, title_of
from support.scored_runs import run_of, trial


def nights(*outcomes, **fields):
    """Their names sort against their dates."""
    return [
        run_of(results(it, **fields), f"night-{9 - day}", created=datetime(2025, 3, day, tzinfo=UTC))
        for day, it in enumerate(outcomes, 1)
    ]


def trends_of(runs):
    return overview(pool(runs)).trends


def test_a_task_that_comes_and_goes_is_flaky_and_one_that_stays_down_is_newly_failing():
    (trend,) = trends_of(nights("P P P F P PF F", "P F P F E P F", "P P F P P P F", "P P F P P P F")[::-1])
    assert [run.keys["run"] for run in trend.runs] == ["night-8", "night-7", "night-6", "night-5"]
    assert [(it.task, it.rates) for it in trend.flaky] == [("t1", [1, 0, 1, 1]), ("t5", [0.5, 1, 1, 1])]
    assert [it.task for it in trend.broken] == ["t2"]


def test_a_task_that_was_changed_is_not_called_flaky():
    runs = [
        run_of([trial("t", it, task_digest=it)], f"n{at}") for at, it in enumerate(["accepted", "failed", "accepted"])
    ]
    (trend,) = trends_of(runs)
    assert (trend.flaky, trend.broken) == ([], [])


def test_runs_of_different_tasks_are_no_trend():
    assert trends_of([run_of([trial("a")], "one"), run_of([trial("b")], "other")]) == []


def test_a_trifle_in_cost_is_no_headline():
    runs = [*nights("P" * 20, cost=Cost(total=1)), nights("P", "P" * 20, cost=Cost(total=1.001))[1]]
    assert title_of(*runs).startswith("alpha passed")


def test_a_latest_run_of_errors_is_not_said_to_be_like_the_rest(tmp_path):
    assert "can’t be compared" in text_of(reported(tmp_path, *nights("PPP", "EEE")), "h1")


def test_a_drop_in_the_latest_run_is_the_answer(tmp_path):
    report = reported(tmp_path, *nights("P" * 20, "P" * 19 + "F", "F" * 10 + "P" * 10))
    assert text_of(report, "h1") == "alpha did worse in the latest run"
    assert "passed, −47.5 points" in text_of(report)
    assert "1 flaky task, 10 newly failing" in text_of(report)
    assert "03-03" in (report / "run.svg").read_text("utf-8")
