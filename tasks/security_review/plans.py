"""What the checks are told."""

from milepost.tasks.security_review import journeys
from milepost.tasks.security_review.design import Audit, Design, Review
from milepost.tasks.security_review.library import CORE, Area
from milepost.tasks.security_review.network import TERMS
from milepost.tasks.security_review.sources import addon, area_files, routes_in
from milepost.tasks.security_review.weaving import Lending

ELSEWHERE = ("GET /audit-log", "GET /quicklook/{node}")  # add-ons' routes, through which an area's flaw may show


def scripts(area: Area) -> dict[str, str]:
    return {"everyday": area.everyday, "together": area.together} | {it.id: it.probe for it in area.flaws}


def own(design: Design, step: Audit | Lending | Review) -> dict[str, object]:
    if isinstance(step, Lending):
        planted, known = ([journeys.finding(*it) for it in pairs] for pairs in (step.planted, step.known))
        every = [journeys.finding(reader, term) for reader in step.network.readers for term in TERMS]
        return {
            "salt": design.salt,
            "area": step.name,
            "routes": [it.route for it in step.network.readers],
            "terms": TERMS,
            "innocent": [it for it in every if it not in planted + known],
            "excused": known,
            "planted": {it: [it] for it in planted},
            "scripts": journeys.scripts(step),
        }
    if isinstance(step, Audit):
        routes = routes_in(*area_files(step.area, step.switches).values())
        return {
            "salt": design.salt,
            "area": step.area.name,
            "routes": [*routes, *ELSEWHERE],
            "terms": (),
            "innocent": [it for it in (*routes, *ELSEWHERE) if not any(it in flaw.routes for flaw in step.planted)],
            "excused": (),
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
        "scripts": {area.name: scripts(area) for area in (CORE, *(it.area for it in design.audits()))}
        | {it.name: journeys.scripts(it) for it in design.lendings()},
        "before": {
            step.id: [
                CORE.name,
                *(it.area.name for it in design.audits(index)),
                *(it.name for it in design.lendings(index)),
            ]
            for index, step in enumerate(design.steps)
        },
    }
