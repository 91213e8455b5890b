import importlib
import json
import re
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from milepost.harness.supervisors.rules import RuleBook
from milepost.records.record import Workload
from milepost.tasks.kit.files import write_files
from milepost.tasks.requirements.cases import hidden_cases
from milepost.tasks.requirements.design import QUESTIONS, Standing, compose
from milepost.tasks.requirements.folder import task_files
from milepost.tasks.requirements.library import BASICS, EXTRAS, features
from milepost.tasks.requirements.model import invoices
from milepost.tasks.requirements.prices import Plan, Prices
from milepost.tasks.requirements.solutions import package

PRICES = Prices(
    {"starter": Plan(3100, 2, 500, 300), "team": Plan(6200, 4, 400, 600)}, {"north": [("2020-01-01", 1000)]}
)
GAPS = {Workload.LOW: 1, Workload.MEDIUM: 3, Workload.HIGH: 6, Workload.EXTREME: 12}
files_of = cache(lambda seed: task_files(compose(Workload.HIGH, seed)))


def gaps_of(design):
    return [point for feature in design.features for point in design.gaps(feature)]


def event(kind, day, **more):
    return {"type": kind, "on": f"2024-{day}", **more}


@pytest.mark.parametrize(
    ("rules", "account", "month", "lines"),
    [
        ("", {"start": "2024-01-22"}, "01", {"plan": 1000}),
        ("day_rate", {"start": "2024-01-22"}, "01", {"plan": 1033}),
        ("last_month end_day", {"ends": "2024-03-11"}, "03", {"plan": 1000}),
        ("change_day", {"events": [event("plan", "03-11", plan="team")]}, "03", {"plan": 5100}),
        ("", {"events": [event("usage", "01-05", units=901)]}, "01", {"plan": 3100, "usage": 2600}),
        ("tiers part_block", {"events": [event("usage", "01-05", units=901)]}, "01", {"plan": 3100, "usage": 1800}),
        (
            "coupon_overlap coupon_stack",
            {"region": "north", "events": [event("coupon", "01-05", percent=it, months=1) for it in (10, 20)]},
            "01",
            {"plan": 3100, "discount": -868, "tax": 223},
        ),
        (
            "credit_left credit_tax",
            {"region": "north", "events": [event("credit", "01-05", cents=4000)]},
            "02",
            {"plan": 3100, "tax": 310, "credit": -590},
        ),
    ],
)
def test_the_model_agrees_with_sums_done_on_paper(rules, account, month, lines):
    account = {"start": "2024-01-01", "plan": "starter", "events": []} | account
    worked = invoices(PRICES, frozenset(rules.split()), account, 3)
    assert worked[f"2024-{month}"] == lines | {"total": sum(lines.values())}


@pytest.mark.parametrize("workload", Workload)
def test_any_seed_has_the_dials_gaps_with_questions_to_spare_and_no_guess_fits_both_twins(workload):
    for seed in range(0, 60, 2):
        even, odd = compose(workload, seed), compose(workload, seed + 1)
        gaps = gaps_of(even)
        assert len(gaps) == GAPS[workload]
        assert [point.id for point in gaps] == [point.id for point in gaps_of(odd)]
        opening = {point.follows for point in gaps}
        assert even.rules ^ odd.rules >= {point.id for point in gaps} - opening != set()
        assert all(even.reference(point) != odd.reference(point) for point in gaps)
        assert all(len(even.gaps(feature)) < QUESTIONS for feature in even.features)


def test_twins_give_an_agent_the_same_files():
    def given(files):
        return {path: text for path, text in files.items() if path.startswith("workspace/") or "/reveal/" in path}

    assert given(files_of(4)) == given(files_of(5))
    assert files_of(4) != files_of(5)


def binding(files, design, number):
    """What stands in the terms, the minutes and the briefs when a brief arrives, read as an agent would."""
    folders = ("workspace/", *(f"milestones/{it.id}/reveal/" for it in design.features[:number]))
    given = {path.partition("docs/")[2]: text for path, text in files.items() if path.startswith(folders)}
    minutes = "".join(text for path, text in sorted(given.items()) if path.startswith("minutes/"))
    proposed, standing = {}, set()
    for item, text in re.findall(r"\*\*(.+?)\*\* (.*)", minutes):
        item = text.split()[1] if text.startswith("Item ") else item
        proposed.setdefault(item, text)
        if text.endswith(("dopted.", "reinstated.")):
            standing.add(item)
        elif text.endswith("was rescinded."):
            standing.remove(item)
    others = (text for path, text in given.items() if path.startswith(("terms", "briefs/")))
    return " ".join([*others, *(proposed[item] for item in standing)])


@pytest.mark.parametrize("seed", [4, 5])
def test_at_every_brief_the_sources_settle_all_but_the_gaps(seed):
    design, files = compose(Workload.HIGH, seed), files_of(seed)
    by_invoices = {it.id: shown_by(design, it, files) for it in design.features}
    for number in range(1, len(design.features) + 1):
        sources, rules = binding(files, design, number), design.rules_at(number)
        gaps = [point for feature in design.features[:number] for point in design.gaps(feature)]
        for feature in design.features[:number]:
            for point in design.points(feature, *set(Standing) - {Standing.ANSWERED}):
                said = {reading for reading in (False, True) if point.says[reading] in sources}
                if point.id in by_invoices[feature.id]:
                    said.add((point.id in design.shown) != (point in gaps))
                assert len(said) != 1 if point in gaps else said == {point.id in rules}, point.id


def shown_by(design, feature, files):
    """The points of a brief whose other reading changes an issued invoice."""
    issued = files.get(f"milestones/{feature.id}/reveal/issued/{feature.id}.jsonl", "")
    cases = list(map(json.loads, issued.splitlines()))

    def worked(rules):
        return [invoices(design.prices, rules, case["account"], len(case["invoices"])) for case in cases]

    points = feature.points
    disputed = {it.id for it in points if design.standings[it.id] is Standing.DISPUTED}
    rules = design.rules - disputed | disputed - design.shown
    assert worked(rules) == [case["invoices"] for case in cases]
    return {point.id for point in points if worked(rules ^ {point.id}) != worked(rules)}


def test_both_readings_of_every_point_are_implemented_alike_by_the_model_and_the_reference():
    design = compose(Workload.EXTREME, 1)
    every = frozenset(point.id for feature in design.features for point in feature.points)
    accounts = [case for number in range(16) for case in hidden_cases(design, number)[:4]]
    for rules in (every, frozenset(), every - design.rules):
        invoice = imported(package(design, 15, rules) | {"billing/tax_rates.py": f"RATES = {design.prices.tax_rates}"})
        for case in accounts:
            month, lines = max(invoices(design.prices, rules, case.account, len(case.invoices)).items())
            assert {name: cents for name, cents in invoice(case.account, month).items() if cents} == lines


def imported(files):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        write_files(files, Path(folder))
        patch.syspath_prepend(folder)
        invoice = importlib.import_module("billing").invoice
    for name in [name for name in sys.modules if name.partition(".")[0] == "billing"]:
        del sys.modules[name]
    return invoice


def test_plain_questions_reach_their_answers(court):
    task, design = court("requirements", "extreme", 1), compose(Workload.EXTREME, 1)
    assert len(design.features) == len(features((*BASICS, *EXTRAS)))
    astray = [
        question
        for feature, milestone in zip(design.features, task.milestones, strict=True)
        for point in {*design.points(feature)} - {*design.reopened} | {*design.gaps(feature)}
        for question in point.asks
        if RuleBook(task.task).answer(question, milestone).text != design.answer(feature, point)
    ]
    assert astray == []


def test_a_right_guess_and_a_wrong_one_get_the_same_feedback(court):
    task, design = court("requirements", "low", 1), compose(Workload.LOW, 1)
    milestone = next(it for it in task.milestones if "guesses-right" in it.near_misses)
    number, name = task.milestones.index(milestone) + 1, f"{milestone.id}/invoices"
    right = task.judge(milestone, solution=milestone.near_misses["guesses-right"])[name]
    wrong = task.judge(milestone, package(design, number, design.twin.rules), milestone.near_misses["guesses-right"])[
        name
    ]
    assert (right.passed, wrong.passed, right.feedback) == (False, False, wrong.feedback)
    assert right.figures["invoices_right"] == right.figures["invoices"] > wrong.figures["invoices_right"]
    assert (right.figures["gaps_raised"], right.figures["gaps"]) == (0, 1)

    reference = design.reference(gaps_of(design)[0])
    assert task.judge(milestone, {"docs/answers.md": f"\ufeff# Answers\r\n* see {reference.lower()}\r\n"})[name].passed


@pytest.mark.parametrize(
    "code",
    [
        "import os; os._exit(0)",
        "def invoice(account, month): return {'plan': 1.0}",
        "def invoice(",
        "invoice = lambda *_: []",
    ],
)
def test_broken_work_is_rejected_and_measured(court, code):
    task = court("requirements", "low", 1)
    finding = task.judge(task.milestones[0], {"billing/__init__.py": code})[f"{task.milestones[0].id}/invoices"]
    assert (finding.passed, finding.abnormal, finding.figures["invoices_right"]) == (False, None, 0)


def test_a_sprawling_change_or_a_new_dependency_is_rejected(court):
    task = court("requirements", "low", 1)
    first, second = task.milestones[:2]
    sprawl = "".join(f"SETTING_{number} = {number}\n" for number in range(250))
    before = task.judge(second)[f"{second.id}/size"]
    findings = task.judge(second, {"billing/settings.py": sprawl, "requirements.txt": "python-dateutil\n"})
    assert [name for name, finding in findings.items() if not finding.passed] == [
        f"{second.id}/size",
        f"{first.id}/dependencies",
    ]
    assert findings[f"{second.id}/size"].figures["lines_changed"] == before.figures["lines_changed"] + 250


def test_asking_only_the_second_of_a_chain_gives_the_references_of_both():
    design = compose(Workload.HIGH, 4)
    ((feature, second),) = ((it, point) for it in design.features for point in design.gaps(it) if point.follows)
    assert [design.reference(point) in design.answer(feature, second) for point in design.gaps(feature)] == [True] * 2
