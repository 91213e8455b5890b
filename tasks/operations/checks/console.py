"""Serves one call of any tool."""

import json

from milepost.tasks.kit.tool_state import Call, ToolError, append_to_journal, read_journal, tools_text
from milepost.tasks.operations.checks.journal import at_start_of, perform
from milepost.tasks.operations.checks.world import Record, World

PAGE = 25


def answer(shift: str, call: Call) -> Record:
    world, earlier = at_start_of(shift, json.loads(tools_text("scenario.json")), read_journal("."))
    for one in earlier:
        perform(world, one)
    tool, arguments = call
    if tool == "search":
        return search(world, arguments["kind"], arguments.get("where", {}), int(arguments.get("page", 1)))
    result = perform(world, call)
    append_to_journal(shift, call)
    return result


def search(world: World, kind: str, where: Record, page: int) -> Record:
    shown = [
        {"id": name} | {field: value for field, value in record.items() if field != "kind" and field[0] != "_"}
        for name, record in sorted(world.find(kind).items())
    ]
    if shown and not where.keys() <= shown[0].keys():  # or a slip would read as "there are none"
        raise ToolError("unknown_field", f"The fields of a {kind} are: {', '.join(shown[0])}.")
    found = [it for it in shown if all(_holds(it[field], wanted) for field, wanted in where.items())]
    return {"items": found[(page - 1) * PAGE : page * PAGE], "next_page": page + 1 if found[page * PAGE :] else None}


def _holds(value: object, wanted: object) -> bool:
    return value == wanted or (isinstance(value, list) and wanted in value)
