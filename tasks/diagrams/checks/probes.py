"""Calls that between them use every fact of a drawing, with what each must return."""

from collections.abc import Iterator
from random import Random
from typing import Any

from milepost.tasks.diagrams.checks.answers import MARKS

Probe = tuple[list[Any], Any]
"""The arguments after the drawing's number, and the result."""


def signals(table: dict[str, Any], instruments: list[str], chance: Random) -> Iterator[Probe]:
    for _ in range(3):
        readings = dict(zip(instruments, chance.sample(range(1000, 10**6), len(instruments)), strict=True))
        values = {name: it if isinstance(it, str) else float(readings[it[0]] * it[1]) for name, it in table.items()}
        yield [readings], values


def run(table: dict[str, Any], instruments: list[str], chance: Random) -> Iterator[Probe]:
    for start, moves in table.items():
        walks = [chance.choices(list(moves), k=length) for length in (0, 3, 8)]
        for events in [*([it] for it in moves), *walks]:
            state = start
            for event in events:
                state = state if state in MARKS else table[state][event]
            yield [start, events], state


def frame(table: dict[str, Any], instruments: list[str], chance: Random) -> Iterator[Probe]:
    for attempt in range(5):
        values, data = {}, list(table["lines"]["DATA"])
        for name, field in table["fields"].items():
            start, bits, coding = field["start"], field["bits"], field["coding"]
            values[name] = chance.getrandbits(bits) if attempt else 1  # which tells all codings apart
            for tick in range(2 * bits):
                if isinstance(coding, str):
                    data[start + tick] = MARKS[coding]
                else:
                    bit = tick // 2 if coding[0] else bits - 1 - tick // 2
                    data[start + tick] = str(values[name] >> bit & 1 ^ coding[1])
        yield [values], table["lines"] | {"DATA": "".join(data)}


def reading(table: dict[str, Any], instruments: list[str], chance: Random) -> Iterator[Probe]:
    for name, panel in table.items():
        for curve, values in panel["curves"].items():
            for point, value in enumerate(values):
                yield [name, curve, point * panel["step"]], value if value in MARKS else float(value)
                if point:
                    share, ends = chance.uniform(0.1, 0.9), values[point - 1 : point + 1]
                    yield [name, curve, (point - 1 + share) * panel["step"]], _between(ends, share, panel["log"])


def _between(ends: list[Any], share: float, log: bool) -> Any:
    if doubts := [it for it in ends if it in MARKS]:
        return min(doubts)  # "conflict" comes first
    return ends[0] * (ends[1] / ends[0]) ** share if log else ends[0] + (ends[1] - ends[0]) * share


FUNCTIONS = {"W": signals, "S": run, "T": frame, "D": reading}
