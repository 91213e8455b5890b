"""Lays out the workspace and each milestone's folder."""

import json

from milepost.tasks.data_analysis import checks, solutions
from milepost.tasks.data_analysis.design import Design
from milepost.tasks.data_analysis.paperwork import hint, instruction, notices, source_pages
from milepost.tasks.data_analysis.periods import Period, file_name, periods
from milepost.tasks.data_analysis.solutions import TEMPLATES
from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under


def task_files(design: Design) -> Files:
    months = periods(design)
    visible = [it for it in months if not it.month.hidden]
    files = under("workspace", TEMPLATES.render_folder("workspace", {"negotiated": design.negotiated}))
    programs = check_sources(checks.__name__) | {"driver.py": TEMPLATES.render("driver.py", {})}
    for number, request in enumerate(design.requests, start=1):
        text = instruction(design, number, visible[-1])
        milestone = {
            "instruction.md": text,
            "hint.md": hint(design, number),
            f"reveal/docs/requests/{number:02}-{request.id}.md": text,
            **under("reveal/docs", source_pages(design, number) | notices(design, number)),
            **under("checks", programs | {"plan.json": _plan(design, number, months)}),
            **under("solution", solutions.pipeline(design, number, solutions.known_defects(design, number))),
        }
        for period in visible:
            milestone |= under(f"reveal/data/{period.month.name}", period.files(design, list(request.brings)))
        for name, work in solutions.near_misses(design, number).items():
            milestone |= under(f"near-misses/{name}", work)
        for name, work in solutions.shortcuts(design, number).items():
            milestone |= under(f"shortcuts/{name}", work)
        if design.has_alternative:
            milestone |= under("alternatives/sql", solutions.alternative(design, number))
        files |= under(f"milestones/{request.id}", milestone)
    return files


def _plan(design: Design, number: int, months: list[Period]) -> str:
    """The first milestone's check stays in force, and takes on each figure once that is accepted."""
    names = [it.figure for it in design.requests]
    due = {number: [names[number - 1]]}
    if number == 1:
        due |= {later: names[: later - 1] for later in range(2, len(names) + 1)}
    figures = [name for name in names if any(name in each for each in due.values())]
    return json.dumps(
        {
            "due": {
                design.requests[at - 1].id: {
                    "figures": each,
                    "files": [file_name(design, it) for it in design.sources(at)],
                }
                for at, each in due.items()
            },
            "months": [
                {
                    "name": period.month.name,
                    "files": period.files(design, design.sources(max(due))),
                    "truths": {name: period.truths[name] for name in figures if period.month.hidden},
                }
                for period in months
            ],
        }
    )
