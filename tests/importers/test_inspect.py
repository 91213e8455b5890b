"""The samples are real Inspect logs: see samples/peers/remake.py."""

import json
import zipfile

import pytest

from milepost.records.errors import InputError
from milepost.records.record import Tokens
from support.paths import SAMPLES

ARCHIVE, PLAIN = SAMPLES / "peers/inspect.eval", SAMPLES / "peers/inspect.json"


@pytest.fixture
def log():
    return json.loads(PLAIN.read_text())


def by_trial(run):
    return {(record.task_id, record.attempt): record for record in run.records}


def test_both_kinds_of_log_give_the_same_trials(load_from):
    assert {member.compress_type for member in zipfile.ZipFile(ARCHIVE).infolist()} == {93}
    run = load_from("inspect", ARCHIVE)
    trials = by_trial(run)
    assert trials == by_trial(load_from("inspect", PLAIN))
    tasks = ("right", "wrong", "broken", "endless")
    assert [[trials[f"sums/{task}", epoch].outcome for epoch in (1, 2)] for task in tasks] == [
        ["accepted", "accepted"],
        ["failed", "failed"],
        ["error", "accepted"],
        ["failed", "failed"],
    ]
    endless = trials["sums/endless", 1]
    assert (endless.stopped_by, endless.tokens) == ("steps", Tokens(input=30, output=6, cache_read=90))
    assert (endless.cost.total, endless.agent_label, run.plan.warnings, run.unfinished) == (None, "scripted", (), ())


def test_another_scorer_can_decide_and_a_part_score_is_no_pass(load_from):
    def passes(**options):
        return sum(it.outcome == "accepted" for it in load_from("inspect", ARCHIVE, score="lenient", **options).records)

    assert (passes(), passes(pass_at=0.5)) == (3, 7)
    with pytest.raises(InputError, match="Did you mean 'lenient'"):
        load_from("inspect", ARCHIVE, score="lenent")


def test_a_log_that_was_cut_short_has_unfinished_trials(load_from, log, tmp_path):
    with zipfile.ZipFile(tmp_path / "cut.eval", "w") as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": log["eval"]}))
        archive.writestr("samples/1.json", json.dumps(log["samples"][-1]))
    run = load_from("inspect", tmp_path / "cut.eval")
    assert (len(run.records), len(run.unfinished)) == (1, 7)


def test_a_retry_takes_the_place_of_the_log_before_it(load_from, log):
    earlier = log | {"samples": log["samples"][:1], "eval": log["eval"] | {"created": "2020-01-01T00:00:00Z"}}
    assert load_from("inspect", log, earlier).records == load_from("inspect", log).records


def test_two_solvers_are_two_agents_and_two_settings_are_warned_of(load_from, log):
    def other(**step):
        return log | {"eval": log["eval"] | {"task_id": "other"}, "plan": {"steps": [log["plan"]["steps"][0] | step]}}

    agents = {it.agent for it in load_from("inspect", log, other(solver="react")).records}
    assert agents == {"mockllm/model (troubled)", "mockllm/model (react)"}
    assert "different settings" in load_from("inspect", log, other(params={"tries": 9})).plan.warnings[0]


def test_an_accuracy_that_the_samples_do_not_give_is_warned_of(load_from, log):
    log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 0.9
    assert "own figure is 90.0%, but its rows give 50.0%" in load_from("inspect", log).plan.warnings[0]


@pytest.mark.parametrize(
    ("value", "outcome"),
    [(True, "accepted"), ("yes", "accepted"), ({"a": 1, "b": 0}, "accepted"), ("N", "failed"), (float("nan"), "error")],
)
def test_each_kind_of_score_is_read(load_from, log, value, outcome):
    log["samples"] = [log["samples"][-1] | {"scores": {"s": {"value": value}}}]
    assert load_from("inspect", log).records[0].outcome == outcome


@pytest.mark.parametrize("value", ["maybe", [1, 0], 7])
def test_a_score_that_is_no_pass_or_fail_is_refused(load_from, log, value):
    log["samples"] = [log["samples"][-1] | {"scores": {"s": {"value": value}}}]
    with pytest.raises(InputError, match=r"--score|--pass-at"):
        load_from("inspect", log)


def test_a_damaged_archive_is_named(load_from, tmp_path):
    whole = ARCHIVE.read_bytes()
    for damaged in (whole[:-200], whole[:2000] + bytes(3000) + whole[5000:]):
        (tmp_path / "log.eval").write_bytes(damaged)
        with pytest.raises(InputError, match=r"log\.eval: not an Inspect log"):
            load_from("inspect", tmp_path / "log.eval")
