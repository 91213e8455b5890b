"""The monthly report. plan.json lists the figures, and what is known to be wrong with each source."""

import json
from collections import defaultdict
from pathlib import Path

import repairs
from exports import Exports


def build(folder):
    plan = json.loads(Path(__file__).with_name("plan.json").read_text())
    exports = Exports(Path(folder))
    for name, repair in vars(repairs).items():  # in the order of that file
        for defect in plan["defects"]:
            if defect["kind"] == name:
                repair(exports, defect)
    return {it["figure"]: add_up(exports, it) for it in plan["figures"]}


def add_up(exports, request):
    values, used, every = defaultdict(float), [], []
    corrections = {}
    if request["corrected"]:
        every += exports.places("corrections")
        corrections = {(it["device"], int(it["ref"])): it for it in exports["corrections"]}
    for journal in request["journals"]:
        every += exports.places(journal)
        for line in exports[journal]:
            if key := key_of(exports, line, request["by"]):
                value = line[request["measure"]]
                if correction := corrections.get((line["device"], line["ref"])):
                    value = float(correction["amount"])
                    used.append(correction["place"])
                values[key] += value * exports.rate(line)
                used.append(line["place"])
    return {"values": dict(values), "used": used, "set_aside": sorted(set(every) - set(used))}


def key_of(exports, line, by):
    if by == "branch":
        return exports.workplaces.get(line["login"]) or exports.posting(line)["site"]
    if by == "day":
        return line["time"].date().isoformat()
    if by == "category":
        return exports.find("products", "code", line["item"])["category"]
    return line["account"] and (exports.find("accounts", "number", line["account"])["merged_into"] or line["account"])
