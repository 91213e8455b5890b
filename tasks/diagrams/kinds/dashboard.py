"""Dashboards: small plots whose points all lie on crossings of the grid, and never two on one."""

from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from milepost.tasks.diagrams.canvas import ADVANCE, Canvas, Ink, Point, Strokes
from milepost.tasks.diagrams.checks.answers import UNKNOWN
from milepost.tasks.diagrams.paper import paper
from milepost.tasks.diagrams.sheets import HIGH, Facts, FactsOf, Key, Reference, Sheet, Table, doubt_among, named

PANELS = ("FLOW", "HEAD", "POWER", "TEMP", "NOISE", "WEAR", "LEAK", "DRAW", "SURGE", "SILT")
CURVES = ("DUTY", "ASSIST", "SPARE", "JOCKEY")
PANEL_COUNTS, CURVE_COUNTS, POINT_COUNTS = (1, 2, 6, 6), (2, 3, 3, 4), (5, 7, 9, 9)
ROWS, ROW, PLOT_WIDTH = 12, 26, 360
CELL_WIDTH, CELL_HEIGHT = 480, 410
MARKERS: dict[Ink, tuple[Strokes, int]] = {
    Ink.BLUE: ((((0, 0), (0, 0)),), 12),
    Ink.ORANGE: ((((-3, -3), (3, -3), (3, 3), (-3, 3), (-3, -3)), ((-2, 0), (2, 0))), 4),
    Ink.GREEN: ((((0, -6), (6, 0), (0, 6), (-6, 0), (0, -6)),), 3),
    Ink.PURPLE: ((((-5, -5), (5, 5)), ((-5, 5), (5, -5))), 3),
}


class Scale(NamedTuple):
    lowest: int
    step: int | None
    """None on a logarithmic axis, where each grid line doubles the last."""

    def at(self, row: int) -> int:
        return self.lowest << row if self.step is None else self.lowest + self.step * row


def _scale(chance: Random) -> Scale:
    if chance.randrange(3) == 0:
        return Scale(chance.choice((1, 2, 3, 5)), None)
    step = chance.choice((2, 4, 5, 15, 20, 25))
    return Scale(step * chance.randint(1, 6), step)


def invent(number: int, size: int, earlier: dict[str, Facts], chance: Random) -> Facts:
    panels, curves = chance.sample(PANELS, PANEL_COUNTS[size]), CURVES[: CURVE_COUNTS[size]]
    facts: Facts = {}
    for panel in panels:
        facts |= {("scale", panel): _scale(chance), ("step", panel): chance.choice((5, 10, 15, 20, 25))}
        facts["trip", panel] = chance.randrange(3, ROWS)
        rows = chance.sample(range(1, ROWS), len(curves))
        for point in range(POINT_COUNTS[size]):
            taken: list[int] = []
            for curve, last in zip(curves, rows, strict=True):
                free = [it for it in range(1, ROWS) if it not in (*taken, facts["trip", panel])]
                taken.append(chance.choice([it for it in free if abs(it - last) <= 4]))
                facts["row", panel, curve, point] = taken[-1]
            rows = taken
    if (before := f"D{number - 1}") in earlier:
        for panel, model in zip(panels[-2:], named(earlier[before], "scale"), strict=False):
            facts["scale", panel] = Reference(before, model)
    return facts


def _shape(facts: Facts) -> tuple[list[str], int]:
    """The curves, and how many points each has."""
    rows = named(facts, "row")
    return sorted({curve for _, curve, _ in rows}), max(point for _, _, point in rows) + 1


def _own_scales(facts: Facts) -> list[str]:
    return [panel for panel, it in named(facts, "scale").items() if isinstance(it, Scale)]


def blots(facts: Facts, chance: Random) -> list[list[Key]]:
    (curves, points), panels = _shape(facts), list(named(facts, "scale"))
    found: list[list[Key]] = [[("scale", chance.choice(_own_scales(facts)))]] if len(panels) > 2 else []
    for panel in chance.sample(panels, 1 + len(panels) // 4):
        point = chance.randrange(1, points - 1)
        found.append([("row", panel, it, point) for it in curves])
    return found


def change(facts: Facts, revising: bool, chance: Random) -> Facts:
    if revising and chance.randrange(3) == 0:
        return {("scale", chance.choice(_own_scales(facts)[:2])): _scale(chance)}  # which later drawings refer to
    rows = named(facts, "row")
    panel, curve, point = chance.choice(list(rows))
    taken = [facts["trip", panel], *(rows[panel, it, point] for it in _shape(facts)[0])]
    free = [it for it in chance.sample(range(1, ROWS), ROWS - 1) if it not in taken]
    return {("row", panel, curve, point): min(free, key=lambda it: abs(it - rows[panel, curve, point]))}


def recognisable(first: Facts, second: Facts) -> tuple[str, ...]:
    return ()


def draw(sheet: Sheet, size: int, chance: Random) -> Canvas:
    panels, curves = list(named(sheet.facts, "scale")), _shape(sheet.facts)[0]
    chance.shuffle(panels)
    inks = dict(zip(curves, chance.sample(list(MARKERS), len(curves)), strict=True))
    height = CELL_HEIGHT * ((len(panels) + 2) // 3) + 10
    canvas = paper(sheet, "PUMP CURVES", CELL_WIDTH * min(len(panels), 3) + 20, height)
    for place, panel in enumerate(panels):
        origin = (CELL_WIDTH * (place % 3) + 96, CELL_HEIGHT * (place // 3) + 50 + ROWS * ROW)
        if sheet.shorthand:
            inks = dict(zip(chance.sample(curves, len(curves)), chance.sample(list(MARKERS), len(curves)), strict=True))
            _panel_key(canvas, (origin[0], origin[1] + 42), inks)
        _axes(canvas, origin, sheet.facts, panel)
        _curves(canvas, origin, sheet.facts, panel, inks, scanned=size >= HIGH)
    canvas.dashes((20, height + 10), (64, height + 10))
    canvas.text((76, height + 10), "TRIP")
    for place, (curve, ink) in enumerate(() if sheet.shorthand else inks.items(), start=1):
        x, y = 20 + 165 * place, height + 10
        canvas.rule((x, y), (x + 44, y), ink)
        canvas.stroke((x + 22, y), MARKERS[ink][0], ink, MARKERS[ink][1])
        canvas.text((x + 56, y), curve)
    return canvas


def _panel_key(canvas: Canvas, at: Point, inks: dict[str, Ink]) -> None:
    x, y = at
    for curve, ink in inks.items():
        canvas.stroke((x, y), MARKERS[ink][0], ink, MARKERS[ink][1])
        canvas.text((x + 12, y), curve)
        x += len(curve) * ADVANCE + 36


def _axes(canvas: Canvas, origin: Point, facts: Facts, panel: str) -> None:
    (left, bottom), scale, points = origin, facts["scale", panel], _shape(facts)[1]
    top, right = bottom - ROWS * ROW, left + PLOT_WIDTH
    for row in range(ROWS + 1):
        canvas.rule((left, bottom - row * ROW), (right, bottom - row * ROW), Ink.GRID, weight=1)
        if row % 3 == 0 and isinstance(scale, Scale):
            label = str(scale.at(row))
            canvas.text((left - 12 - len(label) * ADVANCE, bottom - row * ROW), label)
            canvas.rule((left - 8, bottom - row * ROW), (left, bottom - row * ROW), weight=1)
    for point in range(points):
        x, label = left + point * (PLOT_WIDTH // (points - 1)), str(point * facts["step", panel])
        canvas.rule((x, top), (x, bottom), Ink.GRID, weight=1)
        if point % 2 == 0:
            canvas.text((x + 2 - len(label) * ADVANCE // 2, bottom + 20), label)
    canvas.frame((left, top, right, bottom), weight=1)
    canvas.text((left, top - 20), f"{panel}   SCALE AS {scale}" if isinstance(scale, Reference) else panel)
    if not isinstance(scale, Scale):
        canvas.blur((left - 60, top - 6, left - 12, bottom + 6))
    canvas.dashes((left, bottom - facts["trip", panel] * ROW), (right, bottom - facts["trip", panel] * ROW))


def _curves(canvas: Canvas, origin: Point, facts: Facts, panel: str, inks: dict[str, Ink], scanned: bool) -> None:
    (left, bottom), points = origin, _shape(facts)[1]
    pitch = PLOT_WIDTH // (points - 1)
    inset = pitch // 2 if scanned else 0  # so that a marker beside a blur has a grid line to be read by
    rows = {ink: [facts["row", panel, curve, it] for it in range(points)] for curve, ink in inks.items()}
    for ink, each in rows.items():
        for point, (row, following) in enumerate(pairwise(each)):
            if following == UNKNOWN:
                near, far = left + point * pitch + inset, left + (point + 2) * pitch - inset
                canvas.blur((near, bottom - ROWS * ROW, far - 1, bottom - 1))
            elif row != UNKNOWN:
                line = (((0, 0), (pitch, (row - following) * ROW)),)
                canvas.stroke((left + point * pitch, bottom - row * ROW), line, ink)
    for ink, each in rows.items():
        for point, row in enumerate(each):
            if row != UNKNOWN:
                if scanned:  # only its shape tells it apart, so lines keep off it
                    canvas.erase((left + point * pitch, bottom - row * ROW), 8)
                canvas.stroke((left + point * pitch, bottom - row * ROW), MARKERS[ink][0], ink, MARKERS[ink][1])


def _scale_of(facts: Facts, panel: str, facts_of: FactsOf) -> Any:
    scale = facts["scale", panel]
    return _scale_of(facts_of(scale.drawing), scale.name, facts_of) if isinstance(scale, Reference) else scale


def _value(scale: Any, row: Any) -> Any:
    return doubt_among([scale, row]) or scale.at(row)


def trip_level(facts: Facts, panel: str, facts_of: FactsOf) -> Any:
    return _value(_scale_of(facts, panel, facts_of), facts["trip", panel])


def table(facts: Facts, facts_of: FactsOf) -> Table:
    (curves, points), panels = _shape(facts), {}
    for panel, step in sorted(named(facts, "step").items()):
        scale = _scale_of(facts, panel, facts_of)
        values = {it: [_value(scale, facts["row", panel, it, point]) for point in range(points)] for it in curves}
        values["TRIP"] = [trip_level(facts, panel, facts_of)] * points
        panels[panel] = {"step": step, "log": isinstance(scale, Scale) and scale.step is None, "curves": values}
    return panels
