"""For task tools whose state is a journal of the calls that changed something. It runs in their sandbox."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

Call = tuple[str, dict[str, Any]]  # a tool and its arguments

JOURNAL = "journal.jsonl"


class ToolError(Exception):
    """One of a tool's declared errors."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def tools_text(name: str) -> str:
    with open(os.path.join(os.environ["MILEPOST_TOOLS"], name), encoding="utf-8") as file:
        return file.read()


def read_journal(folder: str) -> list[tuple[str, Call]]:
    """Each call with its milestone."""
    with open(os.path.join(folder, JOURNAL), encoding="utf-8") as file:
        return [(milestone, (tool, arguments)) for milestone, tool, arguments in map(json.loads, file)]


def append_to_journal(milestone: str, call: Call) -> None:
    with open(JOURNAL, "a", encoding="utf-8") as file:
        print(json.dumps([milestone, *call]), file=file)


def serve(answer: Callable[[str, Call], object], tool: str) -> int:
    """Prints what `answer` makes of the milestone and the call, and returns the exit status."""
    try:
        print(json.dumps(answer(os.environ["MILEPOST_MILESTONE"], (tool, json.load(sys.stdin)))))
    except ToolError as error:
        print(json.dumps({"error": error.code, "message": str(error)}))
        return 1
    return 0
