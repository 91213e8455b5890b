"""Ships a family's tools, which share their modules with its checks, and writes solutions that call them."""

import json
import shlex
from collections.abc import Iterable

from milepost.tasks.kit.check_programs import TASKS, check_sources
from milepost.tasks.kit.files import Files
from milepost.tasks.kit.tool_state import JOURNAL, Call

EMPTY_STATE = {f"state/{JOURNAL}": ""}


def tool_sources(package: str) -> Files:
    """For both `tools/` and `checks/`."""
    more = {"milepost/tasks/kit/tool_state.py": "tool_state.py", "run_tool.py": "run_tool.py"}
    return check_sources(package) | {path: (TASKS / "kit" / name).read_text("utf-8") for path, name in more.items()}


def tool_command(module: str) -> str:
    """The start of a tool's `run` line. Its name follows."""
    return f'exec python3 -I -S -B "$MILEPOST_TOOLS/run_tool.py" {module}'


def calling(calls: Iterable[Call], then: str = "true") -> Files:
    """A solution's script. It goes on past an error or a denial, so that the work is judged as it stands."""
    lines = [f"milepost-agent tool {tool} {shlex.quote(json.dumps(arguments))}" for tool, arguments in calls]
    return {"solve.sh": "\n".join([*lines, then, ""])}
