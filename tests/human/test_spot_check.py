"""The spot check: its draw, its estimate, and its prompt."""

import random
import shutil
from collections import Counter

import pytest

from milepost.harness.spot_check.agreement import weighted_rate
from milepost.harness.spot_check.sample import draw, draw_sample
from support.runs import command_check, make_task


@pytest.mark.parametrize("size", [1, 3, 6, 7, 20])
def test_each_submission_is_drawn_as_often_as_its_stated_chance(size):
    weights, chance, times = [1, 1, 1, 2, 4, 4, 10], random.Random(0), 4000
    draws = [dict(draw(weights, size, chance)) for _ in range(times)]
    assert {len(one) for one in draws} == {min(size, len(weights))}
    stated = {at: share for one in draws for at, share in one.items()}
    seen = Counter(at for one in draws for at in one)
    assert {at: seen[at] / times for at in range(len(weights))} == pytest.approx(stated, abs=0.03)
    assert stated[3] == pytest.approx(min(2 * stated[0], 1))


def test_reweighting_undoes_the_lean_to_risk_and_its_interval_covers_the_truth():
    weights, agrees = [6] * 40 + [1] * 160, [False] * 20 + [True] * 172 + [False] * 8
    truth, chance = sum(agrees) / len(agrees), random.Random(0)
    draws = [draw(weights, 30, chance) for _ in range(1000)]
    raw = [weighted_rate([agrees[at] for at, _ in one], [1] * len(one)).value for one in draws]
    rates = [weighted_rate([agrees[at] for at, _ in one], [1 / share for _, share in one]) for one in draws]
    assert sum(raw) / len(raw) < truth - 0.15
    assert sum(rate.value for rate in rates) / len(rates) == pytest.approx(truth, abs=0.015)
    assert sum(rate.low <= truth <= rate.high for rate in rates) / len(rates) >= 0.93


def test_a_person_judges_blind_and_goes_on_where_they_left_off(run, trial, tmp_path):
    checks = [command_check("grep -qsE '3|done' one || exit 1")]
    task = make_task(tmp_path / "task", [{"id": "one", "checks": checks}])
    agent = "command:echo $MILEPOST_ROUND > one; test $MILEPOST_ROUND != 1 || milepost-agent claim done"
    shutil.copytree(trial(task, agent).out, run.out)
    risks = {case.name: case.risks for case, _ in draw_sample(run.out, 3, 0).drawn}
    assert risks == {"one.1": ("flagged",), "one.2": (), "one.3": ()}
    verdicts = {"+1": "unsure", "+2": "pass looks fine", "+3": "pass"}

    def judge(window):
        shown = window.until(r"quit\) > ")
        assert "Do the job called one." in shown
        assert not any(word in shown.lower() for word in ("rejected", "passed", "round"))
        window.type(next(verdict for line, verdict in verdicts.items() if f"| {line}\r" in shown) + "\n")

    first = run.window("ann", "--sample", 3)
    first.at(r"quit\) > ", "")
    first.at(r"quit\) > ", "show")
    judge(first)
    first.at(r"quit\) > ", "quit")
    first.until("2 unanswered")
    saved = run.out / "spot-check.jsonl"
    saved.write_text(saved.read_text().strip())  # as an editor might
    second = run.window("Ann", "--sample", 3)
    judge(second)
    judge(second)
    second.until("one.2: the machine rejected it, and you passed it. looks fine")
    found = run.json("review", "--sample", 3, "--as", "ann")
    assert (found["compared"], found["unsure"], found["raw"]["value"], found["reweighted"]["value"]) == (2, 1, 0.5, 0.5)
    assert run.json("review", "--sample", 3, "--as", "bob", status=3)["raw"] is None
    run.command("audit")
