"""Serves one call of any tool."""

import json
import os
import sys

from milepost.tasks.operations.checks.journal import JOURNAL, at_start_of, perform, read_journal
from milepost.tasks.operations.checks.world import Record, ToolError, World

PAGE = 25


def serve(tool: str) -> int:
    with open(os.path.join(os.environ["MILEPOST_TOOLS"], "scenario.json"), encoding="utf-8") as file:
        scenario = json.load(file)
    shift, arguments = os.environ["MILEPOST_MILESTONE"], json.load(sys.stdin)
    world, calls = at_start_of(shift, scenario, read_journal("."))
    for call in calls:
        perform(world, call)
    try:
        if tool == "search":
            result = search(world, arguments["kind"], arguments.get("where", {}), int(arguments.get("page", 1)))
        else:
            result = perform(world, (tool, arguments))
            with open(JOURNAL, "a", encoding="utf-8") as journal:
                print(json.dumps([shift, tool, arguments]), file=journal)
    except ToolError as error:
        print(json.dumps({"error": error.code, "message": str(error)}))
        return 1
    print(json.dumps(result))
    return 0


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
