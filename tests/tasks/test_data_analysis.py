import re
import sys
from datetime import datetime, timedelta
from functools import cache
from types import ModuleType

import pytest

from milepost.records.record import Workload
from milepost.tasks.data_analysis.checks.comparison import compare
from milepost.tasks.data_analysis.design import compose
from milepost.tasks.data_analysis.paperwork import wording
from milepost.tasks.data_analysis.periods import periods
from milepost.tasks.data_analysis.solutions import known_defects, pipeline
from milepost.tasks.kit.files import write_files

TRUTH = {"values": {"a": 10.0, "b": 5.0}, "counted": [["t:2", "t:3"], ["t:4"]], "ignored": ["t:5"]}
RIGHT = {"values": {"a": 10.1, "b": 5, "c": 0}, "used": ["t:3", "t:4"], "set_aside": ["t:2", "t:5"]}


@cache
def world(workload, seed):
    design = compose(Workload(workload), seed)
    return design, periods(design)


def symptoms(design, period, number, defects, folder):
    """What is wrong with each figure of a pipeline that knows `defects`."""
    files = pipeline(design, number, defects)
    month = folder / str(number) / period.month.name
    write_files({"plan.json": files["plan.json"]}, folder)
    write_files(period.files(design, design.sources(number)), month)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("exports", "repairs", "report"):
            module = ModuleType(name)
            module.__file__ = str(folder / f"{name}.py")
            exec(files[f"{name}.py"], vars(module))
            patch.setitem(sys.modules, name, module)
    try:
        report = module.build(month)
    except (StopIteration, KeyError, ValueError):
        return ["crashed"]
    return [compare(figure, period.truths[name])[1] for name, figure in report.items()]


@pytest.mark.parametrize(
    ("workload", "sources", "defects"), [("low", 3, 2), ("medium", 6, 6), ("high", 12, 14), ("extreme", 20, 28)]
)
def test_the_dial_counts_distinct_defects(workload, sources, defects):
    for seed in range(100):
        design = compose(Workload(workload), seed)
        assert (len(design.formats), len({it.kind for it in design.defects})) == (sources, defects)


def test_every_kind_of_defect_occurs():
    drawn = {it.kind for seed in range(60) for workload in Workload for it in compose(workload, seed).defects}
    assert drawn == set(wording()["defects"])


@pytest.mark.parametrize(("workload", "seed"), [("low", 1), ("medium", 2), ("high", 3), ("extreme", 4)])
def test_the_same_repairs_recover_the_ledger_in_visible_and_hidden_months(workload, seed, tmp_path):
    design, months = world(workload, seed)
    for period in months if design.has_alternative else (months[0], months[-1]):
        assert not any(symptoms(design, period, len(design.requests), design.defects, tmp_path))


@pytest.mark.parametrize(("workload", "seed"), [("medium", 2), ("high", 3)])
def test_each_defect_spoils_a_visible_and_a_hidden_month(workload, seed, tmp_path):
    design, months = world(workload, seed)
    for defect in design.defects:
        others = [it for it in known_defects(design, defect.milestone) if it is not defect]
        for period in (months[0], months[-1]):
            assert symptoms(design, period, defect.milestone, others, tmp_path)[-1], defect


@pytest.mark.parametrize("seed", range(1, 4))
def test_only_the_true_shift_of_the_clock_fits_the_opening_hours(seed):
    design, months = world("medium", seed)
    lines = [line for it in months if not it.month.hidden for line in it.texts["tills"].splitlines() if "relay" in line]
    times = [datetime.fromisoformat(re.search(r"\d{4}-[-\d]+ [:\d]+", line)[0]) for line in lines]
    shifted = {hours: [it - timedelta(hours=hours) for it in times] for hours in range(-24, 25)}
    fitting = [hours for hours, each in shifted.items() if all(8 <= it.hour < 20 and it.weekday() < 6 for it in each)]
    assert fitting == [design.hours_off]


def test_either_copy_of_a_line_may_be_used():
    assert compare(RIGHT, TRUTH)[1] == ""
    assert compare(RIGHT | {"used": ["t:2", "t:4"], "set_aside": ["t:3", "t:5"]}, TRUTH)[1] == ""


def test_using_both_copies_costs_precision():
    counts, symptom = compare(RIGHT | {"used": ["t:2", "t:3", "t:4"], "set_aside": ["t:5"]}, TRUTH)
    assert "dispute" in symptom
    assert counts == {"values_right": 2, "values_judged": 2, "lines_right": 2, "lines_used": 3, "lines_due": 2}


@pytest.mark.parametrize(
    "change",
    [
        {"set_aside": ["t:2"]},
        {"used": [["t:3"]]},
        {"values": {"a": float("nan"), "b": 5}},
        {"values": {"a": 10**400, "b": 5}},
        {"values": {"a": 10, "b": 5, "c": 1}},
        {"values": None},
    ],
)
def test_a_garbled_or_incomplete_figure_has_a_symptom(change):
    assert compare(RIGHT | change, TRUTH)[1]


@pytest.mark.parametrize("body", ["return []", "raise SystemExit", "__import__('os')._exit(0)", "return {"])
def test_broken_work_is_rejected_and_still_counted(court, body):
    low = court("data-analysis", "low", 1)
    (finding,) = low.judge(low.milestones[0], {"report.py": f"def build(folder):\n    {body}\n"}).values()
    assert "On a later month" in finding.feedback
    assert finding.figures["lines_right"] == 0 < finding.figures["lines_due"]
