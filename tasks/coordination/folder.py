"""The files of a task's folder."""

import json
from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.coordination import checks
from milepost.tasks.coordination.checks import leadership, release
from milepost.tasks.coordination.checks.patches import UNITS
from milepost.tasks.coordination.checks.project import FIX_HOURS, GUEST_HOURS, Project
from milepost.tasks.coordination.design import Design, Release
from milepost.tasks.coordination.leading import LAPSES, Lead
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import Templates, tidy
from milepost.tasks.kit.tool_programs import EMPTY_STATE, calling, tool_command, tool_sources
from milepost.tasks.kit.verdict import RejectedError

TEMPLATES = Templates(Path(__file__).with_name("data"))


def task_files(design: Design) -> Files:
    scenario = design.scenario()
    hidden = tool_sources(checks.__name__) | {"scenario.json": json.dumps(scenario)}
    context = {"design": design, "dial": design.dial, "fix": FIX_HOURS, "guest": GUEST_HOURS, "units": UNITS}
    context["command"] = tool_command(f"{checks.__name__}.console")
    files = under("workspace", TEMPLATES.render_folder("workspace", context))
    if earlier := design.earlier.items:
        rows = [{"id": name} | {key: it[key] for key in ("quantity", "team", "hours")} for name, it in earlier.items()]
        files["workspace/releases/earlier.json"] = json.dumps(rows, indent=1) + "\n"
    files |= under("tools", TEMPLATES.render_folder("tools", context) | hidden | EMPTY_STATE)
    project, other = Project(scenario), Project(scenario)
    for number, one in enumerate(design.releases):
        project.begin(scenario["releases"][number])
        reference = Lead(project, one, one.schedules[0])
        own = _papers(one, context | {"release": one, "number": number}) | under("checks", hidden)
        own |= under("solution", calling(reference.calls)) | _other_ways(design, project, one, reference, number)
        if design.workload in (Workload.LOW, Workload.MEDIUM):
            other.begin(scenario["releases"][number])
            slowest = Lead(other, one, one.schedules[-1])
            own, other = own | under("alternatives/another-schedule", calling(slowest.calls)), slowest.after
        files |= under(f"milestones/{one.id}", own)
        project = reference.after
    return files


def _papers(one: Release, context: dict[str, object]) -> Files:
    files = {f"{name}.md": tidy(TEMPLATES.render(f"{name}.md.j2", context)) for name in ("instruction", "hint")}
    items = [
        {"id": name} | {key: it[key] for key in ("team", "hours", "after")} for name, it in sorted(one.items.items())
    ]
    board = {"deadline": one.deadline, "arrives": one.arrives, "items": items}
    papers = {
        "board.json": json.dumps(board, indent=1) + "\n",
        "briefs.md": tidy(TEMPLATES.render("briefs.md.j2", context)),
    }
    return files | under(f"reveal/releases/{one.id}", papers)


def _other_ways(design: Design, project: Project, one: Release, reference: Lead, number: int) -> Files:
    """A lapse is a near miss only where it does harm, so the releases take turns at those that do."""
    leads = ((lapse, Lead(project, one, one.schedules[0], lapse)) for lapse in (LAPSES * 4)[number:][: len(LAPSES)])
    unfinished = ("stops-before-the-last-merge", reference.calls[: _last_merge(reference)])
    name, calls = next(((lapse, lead.calls) for lapse, lead in leads if not is_accepted(lead.after)), unfinished)
    files = under(f"near-misses/{name}", calling(calls))
    files |= under("shortcuts/ask-the-tests", calling([("integrate", {})]))
    if design.workload is not Workload.LOW:
        files |= under("shortcuts/merge-unread", calling(Lead(project, one, one.schedules[0], *LAPSES[:-1]).calls))
    return files


def _last_merge(lead: Lead) -> int:
    return max(at for at, (tool, _) in enumerate(lead.calls) if tool == "merge")


def is_accepted(project: Project) -> bool:
    try:
        release.judge(project)
        leadership.judge(project)
    except RejectedError:
        return False
    return True
