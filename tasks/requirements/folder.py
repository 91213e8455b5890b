"""Lays out the workspace and each milestone's folder."""

import json
from dataclasses import astuple
from itertools import islice

from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import tidy
from milepost.tasks.requirements import checks
from milepost.tasks.requirements.cases import Case, hidden_cases, lasting
from milepost.tasks.requirements.checks.size import MOST_LINES
from milepost.tasks.requirements.design import Design, Standing
from milepost.tasks.requirements.library import BASICS, TEMPLATES, Feature
from milepost.tasks.requirements.paper_trail import paper_trail
from milepost.tasks.requirements.solutions import answers, package

_KEPT_CASES = 9  # of each shipped brief, against regressions


def task_files(design: Design) -> Files:
    trail = paper_trail(design)
    start = package(design, 0, design.rules)
    given = TEMPLATES.render_folder("workspace", {"plans": design.prices.plans, "most_lines": MOST_LINES})
    files = under("workspace", given | start | trail.terms | trail.minutes[0])
    programs = check_sources(checks.__name__) | {"driver.py": TEMPLATES.render("driver.py", {})}
    cases = [hidden_cases(design, number) for number in range(len(design.features) + 1)]
    for number, feature in enumerate(design.features, start=1):
        instruction = _instruction(design, feature, trail.issued[feature.id])
        reveal = {f"docs/briefs/{number:02}-{feature.id}.md": instruction, **trail.issued[feature.id]}
        reveal |= trail.minutes[number]
        if feature.id == "tax":
            reveal["billing/tax_rates.py"] = TEMPLATES.render("tax_rates.py.j2", {"tax_rates": design.prices.tax_rates})
        plan = {
            "cases": _plain(cases[number]),
            "references": [design.reference(point) for point in design.gaps(feature)],
            "previous": design.features[number - 2].id if number > 1 else None,
            "given": (start if number == 1 else {})
            | {path: reveal[path] for path in reveal if path.startswith("billing/")},
        }
        milestone = {
            "instruction.md": instruction,
            "hint.md": _hint(design, feature),
            **under("reveal", reveal),
            **under("checks", programs | {"plan.json": json.dumps(plan)}),
            **_work(design, number),
        }
        if number == 1:
            kept = (list(islice(lasting(design, brief, each), _KEPT_CASES)) for brief, each in enumerate(cases))
            shipped = {it.id: _plain(before) for it, before in zip(design.features, kept, strict=False)}
            milestone["checks/shipped.json"] = json.dumps(shipped)
            milestone |= under("shortcuts/nothing-owed", package(design, 0, design.rules, "shortcuts/nothing-owed"))
        files |= under(f"milestones/{feature.id}", milestone)
    return files


def _instruction(design: Design, feature: Feature, issued: Files) -> str:
    stated = design.points(feature, Standing.STATED, Standing.DISPUTED)
    context = {
        "title": feature.title,
        "first": feature == design.features[0],
        "brief": feature.brief,
        "sentences": [point.says[point.id in design.shown] for point in stated],
        "issued": next(iter(issued), None),
    }
    return tidy(TEMPLATES.render("instruction.md.j2", context))


def _hint(design: Design, feature: Feature) -> str:
    known = [it.says[it.id in design.shown] for it in design.points(feature, Standing.STATED, Standing.SETTLED)]
    rulings = known + [design.answer(feature, it) for it in design.gaps(feature)]
    return TEMPLATES.render("hint.md.j2", {"rulings": rulings})


def _work(design: Design, number: int) -> Files:
    """The solution, and what is nearly one."""
    feature, record = design.features[number - 1], answers(design, number)
    rules = design.rules_at(number)
    right = package(design, number, rules)
    files = under("solution", right | record)
    if design.gaps(feature):
        files |= under("near-misses/guesses-right", right | answers(design, number - 1))
        files |= under("near-misses/twin-world", package(design, number, design.twin.rules_at(number)) | record)
    else:
        point = (design.points(feature, Standing.SETTLED) or design.points(feature))[-1]
        misread = package(design, number, rules ^ {point.id})
        files |= under(f"near-misses/misreads-{point.id.replace('_', '-')}", misread | record)
    if all(it.id in BASICS for it in design.features):
        files |= under("alternatives/day-by-day", package(design, number, rules, "alternative") | record)
    if not any(design.gaps(earlier) for earlier in design.features[: number - 1]):
        files |= under("shortcuts/never-asks", package(design, number, design.shown))
    return files


def _plain(cases: list[Case]) -> list[tuple[object, ...]]:
    return [astuple(case) for case in cases]
