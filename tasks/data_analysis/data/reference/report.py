"""The monthly report. plan.json lists the figures, and what is known to be wrong with each source."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import figures
import repairs
from exports import Exports

PLAN = json.loads(Path(__file__).with_name("plan.json").read_text())


@cache
def mended(folder):
    exports = Exports(folder)
    exports.fees = PLAN["fees"]
    for name, repair in vars(repairs).items():  # in the order of that file
        for defect in PLAN["defects"]:
            if defect["kind"] == name:
                repair(exports, defect)
    return exports


def build(folder):
    return {it["figure"]: figure(Path(folder), it) for it in PLAN["figures"]}


def figure(folder, request):
    exports, by = mended(folder), request["by"]
    lines = [it for journal in request["journals"] for it in exports[journal] if exports.key(it, by)]
    if reconcile := getattr(figures, request["figure"], None):
        shares, rows = reconcile([mended(it) for it in sorted(folder.parent.glob("????-??")) if it <= folder])
    else:
        shares, rows = [(exports.key(it, by), it[request["measure"]] * exports.rate(it)) for it in lines], None
    values = defaultdict(float)
    for key, value in shares:
        if key:
            values[key] += value
    sources = [request["traced"]] if request["traced"] else request["journals"]
    used = [it["place"] for it in (rows if request["traced"] else lines)]
    every = {place for source in sources for place in exports.places(source)}
    return {"values": dict(values), "used": used, "set_aside": sorted(every - set(used))}
