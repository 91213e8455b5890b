"""Sets a release in its history, and judges it by drills."""

import os
from collections.abc import Mapping
from typing import Any

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.migration.checks import drills
from milepost.tasks.migration.checks.cluster import Code, OutageError
from milepost.tasks.migration.checks.drills import Drill, Step
from milepost.tasks.migration.checks.production import Production
from milepost.tasks.migration.checks.remote import HUNG, Submitted, of_services, prepare, read_release
from milepost.tasks.migration.checks.trusted import Trusted

Plan = dict[str, Any]


def examine(figure: str, situations: Mapping[Drill, str]) -> Figures:
    plan, host = prepare()
    folders = [os.path.join(os.environ["MILEPOST_CHECKPOINTS"], it["id"]) for it in plan["releases"][:-1]]
    line: list[Code] = []
    for folder, release in zip(folders, plan["releases"], strict=False):
        sources = read_release(folder)
        # An accepted release that is the family's own, to the letter, needs no second process.
        own = of_services(sources, plan["subscriptions"]) == release["reference"]
        line.append(Trusted(release["reference"]) if own else Submitted(host, sources))
    try:
        faults = run_drills(plan, [*line, Submitted(host, read_release("."))], list(situations))
    finally:
        host.close()
    figures: Figures = {f"{figure}_run": len(faults), f"{figure}_held": sum(not it for it in faults.values())}
    for drill, fault in faults.items():
        if fault:
            raise RejectedError(f"{situations[drill]}, {fault}.", figures)
    return figures


def run_drills(plan: Plan, releases: list[Code], chosen: list[Drill]) -> dict[Drill, str]:
    """Each drill's symptom, or "". A drill that the last release fails all by itself is left out."""
    production, old = _history(plan, releases[:-1])
    present = plan["releases"][-1]
    step = Step(old, releases[-1], present["gates"], present["launches"])
    faults = {}
    for drill in chosen:
        seed = f"{plan['salt']}/{present['id']}/{drill.__name__}"
        fault = _symptom(drill, production.branch(seed), step)
        excusable = fault and fault != HUNG and drill is not drills.ship
        if not (excusable and _symptom(drill, production.branch(seed), Step(old, old, [], [])) not in ("", HUNG)):
            faults[drill] = fault
    return faults


def _symptom(drill: Drill, production: Production, step: Step) -> str:
    try:
        drill(production, step)
    except OutageError as outage:
        return str(outage)
    return ""


def _history(plan: Plan, earlier: list[Code]) -> tuple[Production, Code]:
    """Replays the accepted releases. Where a repair has broken their line, the reference's stand in for the oldest."""
    original = Trusted(plan["original"])
    start = Production.open(plan["subscriptions"], plan["salt"], Trusted(plan["ancient"]), Trusted(plan["model"]))
    drills.early_years(start, original)
    line: list[Code] = [original, *earlier]
    for replaced, release in enumerate(plan["releases"], start=1):
        production = start
        for past, old, new in zip(plan["releases"], line, line[1:], strict=False):
            production = production.branch(f"{plan['salt']}/{past['id']}/{drills.ship.__name__}")
            if _symptom(drills.ship, production, Step(old, new, [], past["launches"])):
                break
        else:
            return production, line[-1]
        if replaced < len(line):
            line[replaced] = Trusted(release["reference"])
    raise AssertionError("the reference's own history failed")
