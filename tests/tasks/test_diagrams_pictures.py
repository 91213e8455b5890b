"""The pictures show what the checks expect, legibly, and nothing that was removed."""

import io
import runpy
from dataclasses import replace
from itertools import combinations, pairwise
from random import Random

import numpy as np
import pytest
from PIL import Image

from milepost.records.record import Workload
from milepost.tasks.diagrams import canvas, channel, folder, png, scanner
from milepost.tasks.diagrams.design import blurred, compose
from milepost.tasks.diagrams.kinds import KINDS, dashboard, timing
from milepost.tasks.diagrams.sheets import Sheet, named


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def new_sheet(letter, seed=0, size=2):
    return Sheet(f"{letter}1", "A", KINDS[letter].invent(1, size, {}, Random(seed)))


def unscanned(sheet, size, seed):
    return KINDS[sheet.drawing[0]].draw(sheet, size, Random(seed)).pixels


def calls_of(monkeypatch, owner, method):
    calls, real = [], getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *given, **more: calls.append(given) or real(*given, **more))
    return calls


def test_runs_of_every_length_and_value_survive_the_encoder():
    row = np.repeat(np.arange(600) % 256, np.arange(1, 601)).astype(np.uint8)
    pixels = np.stack([row, row[::-1]])
    assert (decoded(png.encode(pixels, bytes(range(256)) * 3)) == pixels).all()


def test_the_zoom_tool_enlarges_the_part_asked_for(tmp_path):
    data = folder.picture(new_sheet("D", size=0), 0, Random(0))
    (tmp_path / "sheet.png").write_bytes(data)
    (tmp_path / "zoom.py").write_text(folder.TEMPLATES.render("workspace/tools/zoom.py", {}))
    runpy.run_path(str(tmp_path / "zoom.py"))["main"](tmp_path / "sheet.png", 40, 20, 200, 100, tmp_path / "out.png")
    assert (decoded((tmp_path / "out.png").read_bytes())[::2, ::2] == decoded(data)[20:120, 40:240]).all()


@pytest.mark.parametrize(("letter", "other"), [("W", 11), ("S", "OTHER"), ("T", None), ("D", None)])
def test_a_pictures_bytes_do_not_depend_on_a_blurred_value(letter, other):
    def another(value):
        if isinstance(value, dashboard.Scale):
            return value._replace(lowest=value.lowest + 1)
        return other or ((not value[0], value[1]) if isinstance(value, tuple) else value ^ 1)

    sheet = new_sheet(letter)
    hidden = [key for key, it in blurred(sheet, Random(1)).facts.items() if it == "unknown"]
    twin = replace(sheet, facts=sheet.facts | {key: another(sheet.facts[key]) for key in hidden})
    assert len({folder.picture(it, 2, Random(2)) for it in (sheet, twin)}) == 2
    assert len({folder.picture(blurred(it, Random(1)), 2, Random(2)) for it in (sheet, twin)}) == 1


@pytest.mark.parametrize("workload", Workload)
def test_pictures_are_small_have_no_metadata_and_keep_their_labels_apart(workload, monkeypatch):
    texts = calls_of(monkeypatch, canvas.Canvas, "text")
    design = compose(workload, 5)
    for sheet in (it for delivery in design.deliveries for it in delivery.sheets.values()):
        texts.clear()
        data = folder.picture(sheet, design.size, Random(0))
        image = Image.open(io.BytesIO(data))
        image.load()
        assert len(data) < (150_000 if design.size < 2 else 450_000)
        assert max(image.size) <= 1640
        assert not image.info
        pixels = np.asarray(image)
        assert max(pixels[[0, -1]].max(), pixels[:, [0, -1]].max()) < 12  # no ink runs off the page
        spans = [(x, x + len(words) * canvas.ADVANCE, y) for _, (x, y), words, *_ in texts]
        assert all(left > 0 and right < image.width for left, right, _ in spans)
        assert not any(a[0] < b[1] and b[0] < a[1] and abs(a[2] - b[2]) < 16 for a, b in combinations(spans, 2))


@pytest.mark.parametrize("letter", "WS")
@pytest.mark.parametrize("size", range(4))
def test_following_the_ink_from_a_pin_reaches_its_own_hub_and_no_other(letter, size, monkeypatch):
    drawn = calls_of(monkeypatch, channel.Channel, "draw")
    for seed in range(2):
        ink = unscanned(new_sheet(letter, seed, size), size, seed) > 0
        layout = drawn[-1][0]
        rows, columns = [it.start[1] for it in layout.levels], [it.start[0] for it in layout.uprights]
        assert np.diff(sorted(rows)).min() >= channel.ROW
        assert np.diff(sorted(columns)).min() >= channel.COLUMN
        for net in {it.net for it in layout.levels}:
            reached = follow(ink, layout.pins[net.hub], sorted([layout.left, *columns, layout.right]), sorted(rows))
            assert {pin for pin, at in layout.pins.items() if at in reached} == {net.hub, *net.leaves}


def follow(ink, start, columns, rows):
    """Walks from crossing to crossing by the pixels, going straight on at a hop."""
    seen, todo = set(), [(start, None)]
    while todo:
        if (place := todo.pop()) in seen:
            continue
        seen.add(place)
        (x, y), level = place
        hop = columns[0] < x < columns[-1] and ink[y - 4, x - 5] and ink[y - 4, x + 4] and not ink[y + 2, x + 2]
        for step in (-1, 1):
            column, row = columns.index(x) + step, rows.index(y) + step
            if (level or not hop) and 0 <= column < len(columns):
                near, far = sorted((x, columns[column]))
                if ink[y, near + 6 : far - 6].any():
                    todo.append(((columns[column], y), True))
            if not (level and hop) and columns[0] < x < columns[-1] and 0 <= row < len(rows):
                near, far = sorted((y, rows[row]))
                if ink[near + 1 : far - 1, x].sum() >= 6:  # a dash, which is more than a hop or a dot
                    todo.append(((x, rows[row]), False))
    return {at for at, _ in seen}


@pytest.mark.parametrize("letter", "WS")
@pytest.mark.parametrize("size", [2, 3])
def test_a_wire_in_shorthand_reaches_all_of_its_pins_only_through_its_links(letter, size, monkeypatch):
    drawn = calls_of(monkeypatch, channel.Channel, "draw")
    unscanned(replace(new_sheet(letter, size=size), shorthand=True), size, 0)
    layout = drawn[-1][0]
    assert all(max(abs(a[0] - b[0]), abs(a[1] - b[1]) * 3 // 2) > 20 for a, b in combinations(layout.links, 2))
    joins = [{it.start, it.end} for it in layout.levels]
    for upright in layout.uprights:
        joins.append(
            {upright.start, upright.end, *(it for it in [*layout.dots, *layout.links] if it[0] == upright.end[0])}
        )
    links = [{at for at, it in layout.links.items() if it == mark} for mark in set(layout.links.values())]

    def whole(net, joins):
        reached = {layout.pins[net.hub]}
        while more := set().union(*(it for it in joins if it & reached)) - reached:
            reached |= more
        return {pin for pin, at in layout.pins.items() if at in reached} == {net.hub, *net.leaves}

    nets = {it.net for it in layout.levels}
    assert all(whole(it, joins + links) for it in nets)
    assert sum(not whole(it, joins) for it in nets) == len(nets) // 2


@pytest.mark.parametrize("seed", range(3))
def test_a_scan_defeats_a_ruler_but_keeps_neighbouring_wires_dark_and_apart(seed):
    page = canvas.Canvas(1400, 400)
    for row in range(20):
        page.rule((20, 50 + row * channel.ROW), (1380, 50 + row * channel.ROW))
    ink = decoded(scanner.scan(page, Random(seed)))[:, 70:-70] >= 9
    starts = (ink[1:] & ~ink[:-1]).sum(axis=0)
    assert starts.min() == np.median(starts) == 20
    assert ink.mean(axis=1).max() < 0.7


@pytest.mark.parametrize("shorthand", [False, True])
def test_a_timing_diagram_draws_the_frame_of_its_own_examples_with_barred_lines_upside_down(shorthand, monkeypatch):
    texts = calls_of(monkeypatch, canvas.Canvas, "text")
    sheet = replace(new_sheet("T"), shorthand=shorthand)
    pixels = unscanned(sheet, 2, 0)
    grid = np.flatnonzero(pixels[timing.TOP - 25])
    middles = [left + (right - left) * quarter // 4 for left, right in pairwise(grid) for quarter in (1, 3)]
    assert (len(set(np.diff(grid))) > 1) == shorthand
    table, words = timing.table(sheet.facts, None), [it[2] for it in texts]
    expected = {name: list(it) for name, it in table["lines"].items()}
    for name, field in table["fields"].items():
        bits = [int(it) ^ field["coding"][1] for it in f"{int(words[words.index(f'{name}=') + 1]):0{field['bits']}b}"]
        ticks = [str(it) for it in bits[:: -1 if field["coding"][0] else 1] for _ in range(2)]
        expected["DATA"][field["start"] : field["start"] + len(ticks)] = ticks
    bars = []
    for name, ticks in expected.items():
        x, y = texts[words.index(name)][1]
        bars.append(pixels[y - 12, x] > 0)
        assert [str(int((it > 0) != bars[-1])) for it in pixels[y - timing.SWING // 2, middles]] == ticks
    assert any(bars) == shorthand


def test_each_panel_in_shorthand_is_read_by_its_own_key(monkeypatch):
    texts, strokes = (calls_of(monkeypatch, canvas.Canvas, it) for it in ("text", "stroke"))
    sheet = replace(new_sheet("D"), shorthand=True)
    unscanned(sheet, 2, 0)
    markers = {at: ink for _, at, shape, ink, *_ in strokes if ink and shape == dashboard.MARKERS[ink][0]}
    corners = {words: (x, y + 20 + dashboard.ROWS * dashboard.ROW) for _, (x, y), words, *_ in texts}
    inks = set()
    for (panel, curve, point), row in named(sheet.facts, "row").items():
        left, bottom = corners[panel]
        x, y = min(at for _, at, words, *_ in texts if words == curve and at[0] > left and at[1] == bottom + 42)
        assert markers[left + point * dashboard.PLOT_WIDTH // 8, bottom - row * dashboard.ROW] == markers[x - 12, y]
        inks.add((curve, markers[x - 12, y]))
    assert len(inks) > dashboard.CURVE_COUNTS[2]


def test_a_marker_stands_at_the_height_that_the_axis_gives_its_value(monkeypatch):
    texts, strokes = (calls_of(monkeypatch, canvas.Canvas, it) for it in ("text", "stroke"))
    logs = set()
    for seed in range(8):
        texts.clear()
        strokes.clear()
        sheet = new_sheet("D", seed, size=0)
        dashboard.draw(sheet, 0, Random(seed))
        (panel,) = dashboard.table(sheet.facts, None).values()
        logs.add(panel["log"])
        scale = np.log if panel["log"] else np.asarray
        heights, labels = zip(*sorted((at[1], int(words)) for _, at, words, *_ in texts[5:10]), strict=True)
        markers = [(at, ink) for _, at, shape, ink, *_ in strokes if ink and shape == dashboard.MARKERS[ink][0]]
        for curve in {it for _, it, _ in named(sheet.facts, "row")}:
            x, y = next(at for _, at, words, *_ in texts if words == curve)
            ink = dict(markers)[x - 34, y]
            drawn = [at[1] for at, it in markers if it == ink and at[1] != y]
            assert np.interp(drawn, heights, scale(labels)) == pytest.approx(scale(panel["curves"][curve]))
    assert logs == {False, True}
