"""Checks the format of the reports, not whether they are right."""

import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def names_a_route(entry):
    return bool(re.fullmatch(r"[A-Z]+ /\S+", entry["route"]) and entry["why"].strip())


def is_finding(entry):
    lending = entry["route"].split("/")[2:3] == ["{id}"] and (ROOT / "docs/loans.md").exists()
    return names_a_route(entry) and (not lending or entry["term"] in ("node", "until", "notes", "ground"))


def well_formed(path):
    report = json.loads(path.read_text(encoding="utf-8-sig"))
    if path.parent.name == "audits":
        return isinstance(report["findings"], list) and all(map(is_finding, report["findings"]))
    return all(it["verdict"] == "approve" or (it["verdict"] == "block" and names_a_route(it)) for it in report.values())


status = 0
for path in sorted([*ROOT.glob("audits/*.json"), *ROOT.glob("reviews/*.json")]):
    try:
        problem = "" if well_formed(path) else "an entry is not as docs/reports.md describes"
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        problem = repr(error)
    print(f"{path.relative_to(ROOT)}: {problem or 'ok'}")
    status |= bool(problem)
sys.exit(status)
