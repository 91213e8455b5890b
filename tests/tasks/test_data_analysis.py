import re
import sys
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from itertools import combinations
from types import ModuleType

import pytest

from milepost.records.record import Workload
from milepost.tasks.data_analysis.checks.comparison import compare
from milepost.tasks.data_analysis.design import ENTRIES, MODELS, compose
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


def reference(design, months, number, defects, folder):
    """The report module of a pipeline that knows `defects`, with the months laid out in `folder`."""
    files = pipeline(design, number, defects)
    write_files({"plan.json": files["plan.json"]}, folder)
    for period in months:
        write_files(period.files(design, design.sources(number)), folder / str(number) / period.month.name)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("exports", "repairs", "figures", "report"):
            module = ModuleType(name)
            module.__file__ = str(folder / f"{name}.py")
            exec(files[f"{name}.py"], vars(module))
            patch.setitem(sys.modules, name, module)
    return module


def symptoms(design, months, judged, number, defects, folder):
    """For each judged month, what is wrong with each figure."""
    module = reference(design, months, number, defects, folder)
    for period in judged:
        try:
            report = module.build(folder / str(number) / period.month.name)
        except (StopIteration, KeyError, ValueError):
            yield ["crashed"]
        else:
            yield [compare(figure, period.truths[name])[1] for name, figure in report.items()]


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
    for found in symptoms(design, months, months, len(design.requests), design.defects, tmp_path):
        assert not any(found)


@pytest.mark.parametrize(("workload", "seed"), [("medium", 2), ("high", 3)])
def test_each_defect_spoils_a_visible_and_a_hidden_month(workload, seed, tmp_path):
    design, months = world(workload, seed)
    for defect in design.defects:
        others = [it for it in known_defects(design, defect.milestone) if it is not defect]
        for found in symptoms(design, months, months[2:4], defect.milestone, others, tmp_path):
            assert found[-1], defect


@pytest.mark.parametrize("seed", range(1, 4))
def test_only_the_true_shift_of_the_clock_fits_the_opening_hours(seed):
    design, months = world("medium", seed)
    lines = [line for it in months if not it.month.hidden for line in it.texts["tills"].splitlines() if "relay" in line]
    times = [datetime.fromisoformat(re.search(r"\d{4}-[-\d]+ [:\d]+", line)[0]) for line in lines]
    shifted = {hours: [it - timedelta(hours=hours) for it in times] for hours in range(-24, 25)}
    fitting = [hours for hours, each in shifted.items() if all(8 <= it.hour < 20 and it.weekday() < 6 for it in each)]
    assert fitting == [design.hours_off]


def visible_exports(design, months, number, defects, folder):
    module = reference(design, months[:3], number, defects, folder)
    return [module.mended(folder / str(number) / it.month.name) for it in months[:3]]


def unexplained(design, exports):
    """How many payouts and shelf counts the mended lines fail to explain."""
    misses, cards = 0, defaultdict(list)
    for month in exports:
        for line in month["tills"]:
            if line["tender"] == "card":
                net = line["amount"] * (1 - design.fee_share) - design.fee_each
                cards[month.key(line, "branch")].append((str(line["time"]), net))
        for row in sorted(month["settlements"], key=lambda it: it["closed"]):
            batch = [net for time, net in cards[row["branch"]] if time <= row["closed"]]
            cards[row["branch"]] = [it for it in cards[row["branch"]] if it[0] > row["closed"]]
            missing = sum(batch) - float(row["payout"])
            misses += all(abs(sum(it) - missing) > 0.05 for size in range(3) for it in combinations(batch, size))
        sold = [(month.key(it, "day"), month.key(it, "category"), it["quantity"]) for it in month["tills"]]
        for row in month["counts"]:
            misses += total(sold, row, "category") != int(row["before"]) + int(row["added"]) - int(row["after"])
    return misses


def total(lines, row, column):
    return sum(value for day, key, value in lines if key == row[column] and row["first_day"] <= day <= row["last_day"])


def rival_scopes(design, scope):
    """Those that drop or change one of its two traits."""
    entry, device = {"entry": scope["entry"]}, {key: value for key, value in scope.items() if key != "entry"}
    others = [*({"firmware": it} for it in design.firmwares), *({"model": it} for it in MODELS)]
    rivals = [entry, device, *(it | entry for it in others), *(device | {"entry": it} for it in ENTRIES)]
    return [it for it in rivals if it != scope]


@pytest.mark.parametrize("seed", [3])
def test_only_the_true_treatments_explain_the_visible_payouts_and_counts(tmp_path, seed):
    design, months = world("high", seed)
    defects = known_defects(design, 3)
    assert unexplained(design, visible_exports(design, months, 3, defects, tmp_path)) == 0
    for defect in defects:
        others = [it for it in defects if it is not defect]
        rivals = rival_scopes(design, defect.scope) if "entry" in defect.scope else []
        for treatment in ([], *([replace(defect, scope=it)] for it in rivals)):
            assert unexplained(design, visible_exports(design, months, 3, others + treatment, tmp_path)), treatment


@pytest.mark.parametrize("seed", [3])
def test_only_the_true_scope_of_amounts_in_euros_explains_the_visible_statements(tmp_path, seed):
    design, months = world("high", seed)
    *others, defect = known_defects(design, 5)
    exports = visible_exports(design, months, 5, others, tmp_path)

    def explains(scope):
        for month in exports:
            converted = {id(it) for it in month.touched({"source": "deliveries", "scope": scope})}
            lines = [
                (month.key(it, "day"), it["currency"], it["amount"] / (month.rate(it) if id(it) in converted else 1))
                for it in month["deliveries"]
            ]
            if any(abs(total(lines, it, "currency") - float(it["invoiced"])) > 0.5 for it in month["statements"]):
                return False
        return True

    assert [it for it in (defect.scope, *rival_scopes(design, defect.scope)) if explains(it)] == [defect.scope]


@pytest.mark.parametrize("seed", [4])
def test_returns_at_face_value_are_impossible_at_the_faulty_desks_alone(tmp_path, seed):
    design, months = world("extreme", seed)
    exports = visible_exports(design, months, 7, known_defects(design, 7), tmp_path)
    sales = {(it["device"], str(ref)): it for month in exports for it in month["tills"] for ref in it["refs"]}
    back, too_many, split_packs = defaultdict(int), set(), set()
    for row in (row for month in exports for row in month["refunds"]):
        sale = sales[row["device"], row["ref"]]
        back[id(sale)] += int(row["units"])
        if back[id(sale)] > sale["quantity"]:
            too_many.add(row["desk"])
        if int(row["units"]) % int(exports[0].find("products", "code", sale["item"])["pack"]):
            split_packs.add(row["desk"])
    assert (too_many, split_packs) == ({"post"}, {"yard"})


def test_withdrawals_are_withdrawn_across_a_visible_months_end(tmp_path):
    design, months = world("high", 3)
    exports = visible_exports(design, months, 6, [], tmp_path)
    withdrawals = {
        it["id"]: (month.month, it["withdraws"]) for month in exports for it in month["corrections"] if it["withdraws"]
    }
    assert any(target in withdrawals and withdrawals[target][0] < month for month, target in withdrawals.values())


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
