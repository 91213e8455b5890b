"""Serves one call of any tool."""

import json

from milepost.tasks.coordination.checks.patches import Record
from milepost.tasks.coordination.checks.project import Project, play
from milepost.tasks.kit import tool_state

PAGE = 100


def answer(milestone: str, call: tool_state.Call) -> Record:
    project = play(json.loads(tool_state.tools_text("scenario.json")), tool_state.read_journal("."), milestone)
    tool, arguments = call
    if tool in READERS:
        return READERS[tool](project, arguments)
    result = project.perform(call)
    tool_state.append_to_journal(milestone, call)
    return result


def _status(project: Project, _: Record) -> Record:
    return {
        "hour": project.hour,
        "at_work": {worker: {"item": it["item"], "ready_at": it["ready"]} for worker, it in project.at_work.items()},
        "delivered": list(project.delivered),
        "merged": [item for item in project.release["items"] if item in project.merged],
    }


def _read_patch(project: Project, arguments: Record) -> Record:
    from difflib import unified_diff

    patch, lines = project.patch_for(arguments["item"]), list[str]()
    for path, text in patch["files"].items():
        base = patch["base"][path]
        old = f"a/{path}" if base else "/dev/null"
        lines += unified_diff((base or "").splitlines(True), text.splitlines(True), old, f"b/{path}")
    return {"files": list(patch["files"]), "diff": "".join(lines)}


def _read_main(project: Project, arguments: Record) -> Record:
    page, wanted = int(arguments.get("page", 1)), arguments.get("containing", "")
    paths = sorted(path for path, text in project.main.items() if wanted in path or wanted in text)
    files = {path: project.main[path] for path in paths[(page - 1) * PAGE : page * PAGE]}
    return {"files": files, "next_page": page + 1 if paths[page * PAGE :] else None}


def _integrate(project: Project, _: Record) -> Record:
    from milepost.tasks.coordination.checks.integration import failures, wrong_quantities

    return {"failures": failures(project, wrong_quantities(project))}


READERS = {"status": _status, "read_patch": _read_patch, "read_main": _read_main, "integrate": _integrate}
