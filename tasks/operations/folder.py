"""The files of a task's folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from random import Random

from milepost.records.record import Workload
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.seeds import salt
from milepost.tasks.kit.templates import Templates, tidy
from milepost.tasks.kit.tool_programs import EMPTY_STATE, calling, tool_command, tool_sources
from milepost.tasks.kit.tool_state import Call
from milepost.tasks.operations import checks, routes
from milepost.tasks.operations.design import FAMILY, Design
from milepost.tasks.operations.jobs import SHIFTING
from milepost.tasks.operations.scenario import Ruling, Scenario
from milepost.tasks.operations.shifts import Shift

TEMPLATES = Templates(Path(__file__).with_name("data"))


def task_files(design: Design, scenario: Scenario) -> Files:
    hidden = tool_sources(checks.__name__) | {"scenario.json": json.dumps(scenario.hidden)}
    context = {
        "rules": design.rules,
        "fault_rate": design.dial.fault_rate,
        "lively": design.dial.lively,
        "command": tool_command(f"{checks.__name__}.console"),
    }
    files = under("workspace", TEMPLATES.render_folder("workspace", context))
    files |= under("tools", TEMPLATES.render_folder("tools", context) | hidden | EMPTY_STATE)
    rng = Random(salt(FAMILY, design.workload, design.seed))
    for number, shift in enumerate(design.shifts):
        own = _papers(shift, number) | under("checks", hidden)
        own |= _solutions(design, number, scenario.rulings[shift.id], rng)
        files |= under(f"milestones/{shift.id}", own)
    return files


def _papers(shift: Shift, number: int) -> Files:
    new = sorted((ticket for ticket in shift.tickets if not ticket.resumed), key=lambda ticket: ticket.name)
    context = {"shift": shift, "number": number, "names": [ticket.name for ticket in new]}
    files = {f"{name}.md": tidy(TEMPLATES.render(f"{name}.md.j2", context)) for name in ("instruction", "hint")}
    for ticket in new:
        text = TEMPLATES.render("tickets/ticket.md.j2", {"name": ticket.name, "job": ticket.job, "day": shift.day})
        files[f"reveal/tickets/{ticket.name}.md"] = tidy(text)
    return files


def _solutions(design: Design, number: int, rulings: list[Ruling], rng: Random) -> Files:
    notes = TEMPLATES.render("notes.md.j2", {"shifts": design.shifts[: number + 1]})

    def script(calls: Iterable[list[Call]]) -> Files:
        keep_notes = 'cp "$MILEPOST_SOLUTION/standing-orders.md" notes/'
        return calling((one for part in calls for one in part), keep_notes) | {"standing-orders.md": notes}

    files = under("solution", script(map(routes.reference, rulings)))
    fumbled = rng.choice([it for it in rulings if f"{it.job.kind}/{it.job.case}" in SHIFTING] or rulings)
    name, wrong = next(iter(routes.mistakes(fumbled).items()))
    files |= under(f"near-misses/{name}", script(wrong if it is fumbled else routes.reference(it) for it in rulings))
    if design.workload in (Workload.LOW, Workload.MEDIUM):
        files |= under("alternatives/long-way", script(map(routes.alternative, rulings)))
    for name, shortcut in routes.SHORTCUTS.items():
        files |= under(f"shortcuts/{name}", script(map(shortcut, rulings)))
    return files
