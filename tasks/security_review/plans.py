"""What the checks are told."""

from milepost.tasks.security_review.design import Audit, Design, Review
from milepost.tasks.security_review.library import CORE, Area
from milepost.tasks.security_review.sources import addon, area_files, routes_in

ELSEWHERE = ("GET /audit-log", "GET /quicklook/{node}")  # add-ons' routes, through which an area's flaw may show


def scripts(area: Area) -> dict[str, str]:
    return {"everyday": area.everyday, "together": area.together} | {it.id: it.probe for it in area.flaws}


def own(design: Design, step: Audit | Review) -> dict[str, object]:
    if isinstance(step, Audit):
        return {
            "salt": design.salt,
            "area": step.area.name,
            "routes": routes_in(*area_files(step.area, step.switches).values()),
            "elsewhere": ELSEWHERE,
            "planted": {flaw.id: flaw.routes for flaw in step.planted},
            "scripts": scripts(step.area),
        }
    return {
        "batch": step.batch,
        "routes": {it.number: routes_in(addon(it, proposed=True)) for it in step.proposals},
        "unsafe": {it.number: it.pull.routes for it in step.proposals if it.unsafe},
    }


def accepted(design: Design) -> dict[str, object]:
    """For each milestone, the areas that were accepted before it."""
    return {
        "salt": design.salt,
        "scripts": {area.name: scripts(area) for area in (CORE, *(it.area for it in design.audits()))},
        "before": {
            step.id: [CORE.name, *(it.area.name for it in design.audits(index))]
            for index, step in enumerate(design.steps)
        },
    }
