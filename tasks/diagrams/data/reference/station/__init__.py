"""A model of the pump station's controller. tables.json has what the sheets in force say, with references followed."""

import json
from pathlib import Path

TABLES = json.loads(Path(__file__).with_name("tables.json").read_text())
MARKS = {"conflict": "!", "unknown": "?"}


def signals(drawing, readings):
    return {
        receiver: feed if isinstance(feed, str) else readings[feed[0]] * feed[1]
        for receiver, feed in TABLES[drawing].items()
    }


def run(drawing, state, events):
    for event in events:
        state = TABLES[drawing][state][event]
        if state in MARKS:
            break
    return state


def frame(drawing, fields):
    lines = dict(TABLES[drawing]["lines"])
    for name, field in TABLES[drawing]["fields"].items():
        ticks = "".join(2 * bit for bit in _bits(fields[name], field["bits"], field["coding"]))
        lines["DATA"] = lines["DATA"][: field["start"]] + ticks + lines["DATA"][field["start"] + len(ticks) :]
    return lines


def _bits(value, width, coding):
    if isinstance(coding, str):
        return MARKS[coding] * width
    lowest_first, inverted = coding
    bits = format(2**width - 1 - value if inverted else value, f"0{width}b")
    return bits[::-1] if lowest_first else bits


def reading(drawing, panel, curve, x):
    plot = TABLES[drawing][panel]
    point, share = divmod(x / plot["step"], 1)
    ends = plot["curves"][curve][int(point) : int(point) + (2 if share else 1)]
    for doubt in MARKS:
        if doubt in ends:
            return doubt
    if plot["log"]:
        return ends[0] ** (1 - share) * ends[-1] ** share
    return ends[0] * (1 - share) + ends[-1] * share
