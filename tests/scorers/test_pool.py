from datetime import UTC, datetime

import pytest

from milepost.scorers.pool import pool
from milepost.scorers.score import score
from support.scored_runs import run_of, tally, trial

LATER = datetime(2025, 2, 1, tzinfo=UTC)


def test_a_run_and_an_earlier_copy_of_it_count_once():
    records = tally(3, 1)
    pooled = pool([run_of(records[:2], "copy"), run_of(records), run_of(records)])
    assert len(pooled.table) == 4
    assert len(pooled.warnings) == 2


def test_runs_that_share_trial_ids_both_count():
    runs = [run_of([trial(trial_id="1")], "a/run"), run_of([trial(outcome="failed", trial_id="1")], "b/run")]
    pooled = pool(runs)
    assert pooled.warnings == ()
    assert score(pooled.table)[0].metrics["pass_rate"].value == 0.5
    assert [group.keys["run"] for group in score(pooled.table, ["run"])] == ["a/run", "b/run"]


def test_two_imports_of_the_same_trials_are_pointed_out():
    records = tally(3, 1)
    [warning] = pool([run_of(records, "a"), run_of(records, "b", created=LATER)]).warnings
    assert "identical trials" in warning


@pytest.mark.parametrize(
    ("one", "other", "words"),
    [
        ({"agent_spec": "llm:a/b"}, {"agent_spec": "llm:a/c"}, "Different agent specs"),
        ({"task_digest": "1"}, {"task_digest": "2"}, "Different versions of a task"),
        ({"task_digest": "1"}, {"task_digest": "2", "agent": "beta"}, "not like for like"),
        ({"supervisor": "none"}, {"supervisor": "scripted", "agent": "beta"}, "different supervisors"),
        ({"step_limit": 10}, {"step_limit": 99, "agent": "beta"}, "different limits"),
        ({"task": "a"}, {"task": "b", "agent": "beta"}, "0 of 2 are common"),
    ],
)
def test_pooling_unlike_trials_is_warned_of(one, other, words):
    warnings = pool([run_of([trial(**one)], "a"), run_of([trial(**other)], "b")]).warnings
    assert any(words in warning for warning in warnings)


def test_a_copy_that_lacks_only_a_later_error_counts_once():
    records = [trial("a"), trial("b", "error")]
    assert [run.path.name for run in pool([run_of(records[:1], "copy"), run_of(records)]).runs] == ["run"]


def test_imports_that_differ_only_in_their_errors_both_count_since_neither_can_be_resumed():
    runs = [run_of([trial(outcome="error", trial_id=name)], name) for name in "ab"]
    assert len(pool(runs).table) == 2
