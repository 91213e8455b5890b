"""Timing diagrams: one frame on a serial bus, in ticks of half a clock cycle."""

from itertools import accumulate, product
from random import Random
from typing import Any

from milepost.tasks.diagrams.canvas import ADVANCE, Canvas, Ink
from milepost.tasks.diagrams.checks.answers import MARKS, UNKNOWN
from milepost.tasks.diagrams.paper import paper
from milepost.tasks.diagrams.sheets import Facts, FactsOf, Key, Reference, Sheet, Table, named

FIELDS = ("ADDR", "CMD", "UNIT", "RATE", "MODE", "SEQ", "TAG", "SPAN")
LINES = ("SEL", "LATCH", "DIR", "SYNC", "HOLD", "ARM", "GATE", "BUSY", "WAKE", "ACK")
FIELD_COUNTS, LINE_COUNTS = (2, 3, 5, 5), (2, 4, 8, 10)
CODINGS = tuple(product((False, True), repeat=2))  # whether the lowest bit goes first, and whether bits are inverted
LEFT, TOP, TICK, LANE, SWING = 110, 70, 13, 62, 28
UNEVEN_TICKS = (12, 13, 15, 18)  # the least leaves a field room for its label


def invent(number: int, size: int, earlier: dict[str, Facts], chance: Random) -> Facts:
    fields = chance.sample(FIELDS, FIELD_COUNTS[size])
    facts: Facts = {("coding", it): chance.choice(CODINGS) for it in fields}
    if (before := f"T{number - 1}") in earlier:
        for field, model in zip(fields[-2:], named(earlier[before], "coding"), strict=False):
            facts["coding", field] = Reference(before, model)
    tick = chance.randint(2, 5)
    for field in chance.sample(fields, len(fields)):
        bits = chance.randint(5, 8)
        facts["place", field] = (tick, bits)
        tick += 2 * bits + chance.choice((0, 2, 4))
    ticks = tick + 2 + tick % 2
    facts |= {("idle",): chance.randrange(2), ("clock",): chance.randrange(2), ("ticks",): ticks}
    for line in chance.sample(LINES, LINE_COUNTS[size]):
        levels = [chance.randrange(2)] * chance.randint(1, 6)
        while len(levels) < ticks:
            levels += [1 - levels[-1]] * chance.randint(2, 13)
        facts |= {("level", line, it): levels[it] for it in range(ticks)}
    return facts


def _lines(facts: Facts) -> list[str]:
    return sorted({line for line, _ in named(facts, "level")})


def _own_codings(facts: Facts) -> list[str]:
    return [field for field, it in named(facts, "coding").items() if not isinstance(it, Reference)]


def blots(facts: Facts, chance: Random) -> list[list[Key]]:
    found: list[list[Key]] = [[("coding", chance.choice(_own_codings(facts)))]]
    for line in chance.sample(_lines(facts), 2):
        start = chance.randrange(facts["ticks",] - 10)
        found.append([("level", line, start + it) for it in range(chance.randint(4, 9))])
    return found


def change(facts: Facts, revising: bool, chance: Random) -> Facts:
    if chance.randrange(2 if revising else 6) == 0:
        field = chance.choice(_own_codings(facts)[:2])  # which later drawings refer to
        return {("coding", field): chance.choice([it for it in CODINGS if it != facts["coding", field]])}
    levels = named(facts, "level")
    line, tick = chance.choice(
        [(line, at) for (line, at), it in levels.items() if levels.get((line, at - 1), it) != it]
    )
    return {("level", line, tick): levels[line, tick - 1]}


def recognisable(first: Facts, second: Facts) -> tuple[str, ...]:
    return ()


def value_of(levels: list[int], coding: tuple[bool, ...]) -> int:
    lowest_first, inverted = coding
    return sum((level ^ inverted) << bit for bit, level in enumerate(levels if lowest_first else levels[::-1]))


def example(bits: int, chance: Random) -> list[int]:
    """Levels that each coding reads as another number, so that the number tells the coding."""
    while True:
        levels = [chance.randrange(2) for _ in range(bits)]
        if len({value_of(levels, it) for it in CODINGS}) == len(CODINGS):
            return levels


def draw(sheet: Sheet, size: int, chance: Random) -> Canvas:
    facts, ticks = sheet.facts, sheet.facts["ticks",]
    lines = _lines(facts)
    chance.shuffle(lines)
    bottom = TOP + LANE * (len(lines) + 3)
    widths = [chance.choice(UNEVEN_TICKS) if sheet.shorthand else TICK for _ in range(ticks // 2)]
    edges = list(accumulate((it for it in widths for _ in range(2)), initial=LEFT))
    barred = chance.sample(lines, chance.randint(1, 3)) if sheet.shorthand else []
    canvas = paper(sheet, "BUS TIMING", edges[-1] + 30, bottom + 10)
    for x in edges[::2]:
        canvas.rule((x, TOP - 30), (x, bottom - 20), Ink.GRID, weight=1)
    data, notes = [facts["idle",]] * ticks, []
    for field, (start, bits) in named(facts, "place").items():
        levels, coding = example(bits, chance), facts["coding", field]
        data[start : start + 2 * bits] = [it for it in levels for _ in range(2)]
        left, y = edges[start], TOP + 2 * LANE
        canvas.frame((left, y - 16, edges[start + 2 * bits], y + 16))
        canvas.text((left + 10, y), f"{field}=", Ink.BLUE)
        x = left + 10 + (len(field) + 1) * ADVANCE
        if coding in CODINGS:
            canvas.text((x, y), str(value_of(levels, coding)), Ink.BLUE)
        else:
            canvas.blur((x, y - 9, x + 42, y + 9))
        if isinstance(coding, Reference):
            notes.append(f"{field} IS CODED AS {coding}")
    canvas.text((20, TOP + 2 * LANE), "FIELDS")
    _trace(canvas, edges, 0, "CLK", _clock(facts))
    _trace(canvas, edges, 1, "DATA", data)
    for lane, line in enumerate(lines, start=3):
        levels = [facts["level", line, it] for it in range(ticks)]
        if line in barred:
            y = TOP + lane * LANE - 12
            canvas.rule((20, y), (16 + len(line) * ADVANCE, y))
            levels = [{0: 1, 1: 0}.get(it, it) for it in levels]
        _trace(canvas, edges, lane, line, levels)
    canvas.text((20, bottom + 20), "    ".join(notes))
    return canvas


def _clock(facts: Facts) -> list[int]:
    return [(facts["clock",] + it) % 2 for it in range(facts["ticks",])]


def _trace(canvas: Canvas, edges: list[int], lane: int, name: str, levels: list[Any]) -> None:
    middle = TOP + lane * LANE
    high, low = middle - SWING // 2, middle + SWING // 2
    canvas.text((20, middle), name)
    for tick, level in enumerate(levels):
        x, end = edges[tick : tick + 2]
        if level == UNKNOWN:
            canvas.blur((x, high - 4, end, low + 4))
            continue
        y = high if level else low
        canvas.rule((x, y), (end, y))
        if tick and levels[tick - 1] == 1 - level:
            canvas.rule((x, high), (x, low))


def _coding(facts: Facts, field: str, facts_of: FactsOf) -> Any:
    coding = facts["coding", field]
    return _coding(facts_of(coding.drawing), coding.name, facts_of) if isinstance(coding, Reference) else coding


def table(facts: Facts, facts_of: FactsOf) -> Table:
    ticks = range(facts["ticks",])
    levels = {"CLK": _clock(facts), "DATA": [facts["idle",] for _ in ticks]}
    levels |= {line: [facts["level", line, it] for it in ticks] for line in _lines(facts)}
    fields = {}
    for field, (start, bits) in named(facts, "place").items():
        fields[field] = {"start": start, "bits": bits, "coding": _coding(facts, field, facts_of)}
    return {
        "lines": {line: "".join(MARKS.get(it, str(it)) for it in each) for line, each in levels.items()},
        "fields": fields,
    }
