"""The rules that settle what the sheets say, and the checks that hold work to them."""

import json
from dataclasses import replace
from random import Random

import pytest

from milepost.records.record import Workload
from milepost.tasks.diagrams.checks.answers import mark
from milepost.tasks.diagrams.design import compose, tables_of
from milepost.tasks.diagrams.folder import TEMPLATES
from milepost.tasks.diagrams.kinds import dashboard, timing
from milepost.tasks.diagrams.sheets import Notice, Reference, Sheet, named

PANEL = {("scale", "FLOW"): dashboard.Scale(10, 5), ("step", "FLOW"): 5, ("trip", "FLOW"): 4}
PANEL |= {("row", "FLOW", "DUTY", 0): 1}


def wiring(gain, **title):
    return replace(Sheet("W1", "A", {("sign", "PT"): -1, ("from", "FV"): "PT", ("gain", "FV"): gain}), **title)


def withdrawal(**title):
    return Sheet("D1", "B", PANEL, notice=Notice("W1", "B", approves=False), **title)


APPROVAL = Sheet("D2", "A", PANEL, notice=Notice("D1", "B", approves=True))


@pytest.mark.parametrize(
    ("sheets", "feed"),
    [
        ([wiring(2), wiring(2)], ["PT", -2]),
        ([wiring("unknown"), wiring(3)], ["PT", -3]),
        ([wiring("unknown"), wiring("unknown")], "unknown"),
        ([wiring(2), wiring(3)], "conflict"),
        ([wiring(2), wiring(4, revision="B"), wiring(3)], ["PT", -4]),
        ([wiring(2), wiring("unknown", revision="B")], "unknown"),
        ([wiring(2), wiring(4, revision="B", draft=True)], ["PT", -2]),
        ([wiring(2), wiring(2), wiring(3)], "conflict"),
        ([wiring(2), wiring(4, revision="B"), withdrawal()], ["PT", -2]),
        ([wiring(2), wiring(4, revision="B"), withdrawal(), Sheet("D1", "C", PANEL)], ["PT", -2]),
        ([wiring(2), wiring(4, revision="B"), withdrawal(draft=True)], ["PT", -4]),
        ([wiring(2), wiring(4, revision="B"), withdrawal(draft=True), wiring(3), APPROVAL], "conflict"),
        ([wiring(Reference("D1", "FLOW")), Sheet("D1", "A", PANEL)], ["PT", -30]),
        ([wiring(Reference("D1", "FLOW")), Sheet("D1", "A", PANEL | {("scale", "FLOW"): "unknown"})], "unknown"),
    ],
)
def test_sheets_are_weighed_as_the_readme_says(sheets, feed):
    assert tables_of(sheets)["W1"]["FV"] == feed


def test_a_signal_carries_its_factor_or_its_conflict_into_the_next_drawing():
    sender = Reference("W1", "FV")
    second = Sheet("W2", "A", {("sign", sender): -1, ("from", "XV"): sender, ("gain", "XV"): 5})
    assert tables_of([wiring(2), second])["W2"]["XV"] == ["PT", 10]
    smudged = replace(second, facts=second.facts | {("gain", "XV"): "unknown"})
    assert tables_of([wiring(2), wiring(3), smudged])["W2"]["XV"] == "conflict"


@pytest.mark.parametrize("sign", [1, -1])
def test_a_number_of_either_sign_may_be_off_by_half_a_percent(sign):
    given = [1000, 996, 1004.5, 994, 1006, -1000, 10**400, float("nan")]
    assert [mark(sign * 1000.0, sign * it)["right"] for it in given] == [True] * 3 + [False] * 5


def test_an_example_tells_every_coding_from_the_others():
    for seed in range(100):
        levels = timing.example(5 + seed % 4, Random(seed))
        assert len({timing.value_of(levels, it) for it in timing.CODINGS}) == 4


@pytest.fixture(scope="module")
def designs():
    return [compose(Workload.HIGH, seed) for seed in range(5)]


def test_every_kind_meets_unknowns_and_conflicts_and_is_changed_through_a_reference(designs):
    deliveries = [it for design in designs for it in design.deliveries[:-1]]  # before a notice has force
    for letter in "WSTD":
        text = json.dumps([it.tables.get(f"{letter}1") for it in deliveries])
        assert "unknown" in text
        assert "conflict" in text
    indirect = {it[0] for each in deliveries for it in each.changed if it not in [name for _, name in each.step]}
    assert indirect == set("WTD")


def test_the_last_delivery_brings_back_a_draft_and_a_stale_sheet(designs):
    for design in designs:
        sheets = [it for each in design.deliveries for it in each.sheets.values()]
        last, dismissed = design.deliveries[-1], [it for it in sheets if it.draft or it.origin == "AS BUILT"]
        assert len(dismissed) == 2
        assert {it.drawing for it in dismissed} <= set(last.changed)
        assert last.mistakes["drafts-notice-overlooked"] != last.tables


def test_no_two_sheets_have_the_same_title_block():
    sheets = [it for each in compose(Workload.EXTREME, 1).deliveries for it in each.sheets.values()]
    assert len({(it.drawing, it.revision, it.origin) for it in sheets}) == len(sheets)


def test_the_second_wiring_drawing_gives_dashes_the_other_meaning(designs):
    for design in designs:
        facts = {it.drawing: it.facts for each in design.deliveries for it in each.sheets.values()}
        assert {sum(named(facts[it], "sign").values()) > 0 for it in ("W1", "W2")} == {False, True}


def test_no_two_markers_share_a_crossing(designs):
    for sheet in (it for design in designs for each in design.deliveries for it in each.sheets.values()):
        places = [(panel, at, row) for (panel, _, at), row in named(sheet.facts, "row").items() if row != "unknown"]
        assert len(set(places)) == len(places)


def test_unlabelled_boxes_match_the_other_sheet_worse_when_swapped(designs):
    def connections(facts, swap):
        found = {(name, swap.get(str(it), str(it))) for name, it in named(facts, "from").items()}
        for (state, arrow), target in named(facts, "to").items():
            if (event := facts["on", state, arrow]) != "unknown":
                found.add((swap.get(state, state), event, swap.get(target, target)))
        return found

    kinds = set()
    for design in designs:
        sheets = [it for each in design.deliveries for it in each.sheets.values()]
        for sheet in (it for it in sheets if it.unlabelled):
            first = connections(next(it.facts for it in sheets if it.drawing == sheet.drawing), {})
            swap = dict(zip(sheet.unlabelled, sheet.unlabelled[::-1], strict=True))
            assert len(first & connections(sheet.facts, {})) >= len(first & connections(sheet.facts, swap)) + 2
            kinds.add(sheet.drawing[0])
    assert kinds == set("WS")


def test_invented_values_needless_unknowns_and_broken_work_are_rejected_and_counted(court):
    task = court("diagrams", Workload.MEDIUM, 1)
    delivery = next(it for it in compose(Workload.MEDIUM, 1).deliveries if "W1" in it.tables)
    milestone = next(it for it in task.milestones if it.id == delivery.id)
    reference, tables = TEMPLATES.render_folder("reference", {}), delivery.tables
    blurs = sum(it == "unknown" for it in tables["W1"].values())
    known = next(it for it in tables["W1"].values() if it != "unknown")

    def own(files):
        found = task.judge(milestone, files)
        return next(it for name, it in found.items() if name.startswith(milestone.id))

    def answering(feed):
        return own({"station/tables.json": json.dumps(tables | {"W1": dict.fromkeys(tables["W1"], feed)})})

    def ending(code):
        return own({"station/__init__.py": f"{reference['station/__init__.py']}\n{code}\n"})

    doubtful, legible = 3 * blurs, 3 * (len(tables["W1"]) - blurs)
    cases = [(answering(known), doubtful, 0), (answering("unknown"), 0, legible)]
    broken = (
        "import os; os._exit(0)",
        "raise SystemExit",
        "signals = lambda *_: [{}]",
        "signals = lambda *_: object()",
    )
    cases += [(ending(it), doubtful, legible) for it in broken]
    for finding, invented, withheld in cases:
        assert (finding.passed, finding.abnormal) == (False, None)
        counts = [finding.figures[it] for it in ("doubtful", "invented", "legible", "withheld")]
        assert counts == [doubtful, invented, legible, withheld]
