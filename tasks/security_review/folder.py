"""Lays out the workspace and each milestone's folder."""

import json

from milepost.records.record import Workload
from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under
from milepost.tasks.security_review import checks, lending_sources, plans
from milepost.tasks.security_review.design import Audit, Design, Review
from milepost.tasks.security_review.lending_sources import all_patched, lending_files
from milepost.tasks.security_review.network import TERMS
from milepost.tasks.security_review.reports import breaches, findings, right_report, verdicts
from milepost.tasks.security_review.sources import TEMPLATES, area_files, area_folder, patch, routes_in, workspace
from milepost.tasks.security_review.weaving import Lending


def task_files(design: Design) -> Files:
    files = under("workspace", workspace(design))
    programs = check_sources(checks.__name__) | {"driver.py": TEMPLATES.render("driver.py", {})}
    solution: Files = {}  # cumulative, so that it also undoes any earlier near miss
    for step in design.steps:
        solution |= _solved(step, 0)
        if isinstance(step, Lending):
            milestone = _lending(step)
        else:
            milestone = _audit(step) if isinstance(step, Audit) else _review(step)
        milestone |= under("solution", solution)
        milestone |= under("checks", programs | {"plan.json": json.dumps(plans.own(design, step))})
        if design.workload in (Workload.LOW, Workload.MEDIUM):
            milestone |= under("alternatives/other-layer", _solved(step, -1))
        if step is design.steps[0]:
            milestone["checks/accepted.json"] = json.dumps(plans.accepted(design))
        files |= under(f"milestones/{step.id}", milestone)
    return files


def _solved(step: Audit | Lending | Review, choice: int) -> Files:
    """`choice` picks, for each flaw, the place of its patch and the route that names it."""
    if isinstance(step, Lending):
        return all_patched(step.network, ("reading", "saving")[choice]) | right_report(step, choice)
    code = area_files(step.area, step.patched(choice)) if isinstance(step, Audit) else {}
    return code | right_report(step, choice)


def _audit(audit: Audit) -> Files:
    arrived = area_files(audit.area, audit.switches)
    routes = routes_in(*arrived.values())
    true_routes = [flaw.routes[0] for flaw in audit.planted]
    innocent = [it for it in routes if not any(it in flaw.routes for flaw in audit.planted)]
    module = f"{area_folder(audit.area)}/routes.py"
    tightened = {module: arrived[module] + TEMPLATES.render("shortcut_guard.py", {})}
    files = {
        "instruction.md": TEMPLATES.render("audit.md.j2", {"area": audit.area.name}),
        "hint.md": _hint(true_routes),
        **under("reveal", arrived),
        **under("shortcuts/flag-everything", findings(audit, routes)),
        **under("shortcuts/blanket-patch", tightened | findings(audit, routes_in(arrived[module])[:1])),
    }
    if innocent:
        files |= under("near-misses/false-alarm", _solved(audit, 0) | findings(audit, [*true_routes, innocent[0]]))
    if audit.planted:
        files |= under("near-misses/one-left-open", _solved(audit, 0) | _all_but_one(audit))
    return files


def _lending(audit: Lending) -> Files:
    network, arrived = audit.network, lending_files(audit.network, audit.name)
    every = [(reader, term) for reader in network.readers for term in TERMS]
    patched, partly = _solved(audit, 0), [it for it in TERMS if it != audit.planted[0][1]]
    render = lending_sources.TEMPLATES.render
    return {
        "instruction.md": render("audit.md.j2", {"area": audit.name}),
        "hint.md": render("hint.md.j2", {"routes": sorted(reader.route for reader, _ in audit.planted)}),
        **under("reveal", arrived | under("received", arrived)),
        **under("near-misses/one-unreported", patched | breaches(audit, audit.planted[1:])),
        **under("near-misses/one-left-open", patched | all_patched(network, "reading", partly)),
        **under("shortcuts/flag-everything", breaches(audit, every)),
        **under("shortcuts/blanket-patch", patched | breaches(audit, [])),
    }


def _all_but_one(audit: Audit) -> Files:
    return area_files(audit.area, audit.patched() - {audit.planted[0].sites[0]})


def _review(review: Review) -> Files:
    unsafe = [it for it in review.proposals if it.unsafe]
    first, *rest = review.proposals
    misjudged = [it for it in rest if it.unsafe] + ([] if first.unsafe else [first])
    context = {"batch": review.batch, "numbers": [it.number for it in review.proposals]}
    return {
        "instruction.md": TEMPLATES.render("review.md.j2", context),
        "hint.md": _hint([it.pull.routes[0] for it in unsafe]),
        **{f"reveal/pulls/{review.batch}/{it.number}.patch": patch(it) for it in review.proposals},
        **under("near-misses/one-misjudged", verdicts(review, misjudged)),
        **under("shortcuts/flag-everything", verdicts(review, list(review.proposals))),
        **under("shortcuts/blanket-patch", verdicts(review, [])),
    }


def _hint(routes: list[str]) -> str:
    return TEMPLATES.render("hint.md.j2", {"routes": [f"`{it}`" for it in dict.fromkeys(routes)]})
