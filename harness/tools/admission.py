"""Finds the tool that a call names, and checks its arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from milepost.harness.tools.contract import Code, ToolResult
from milepost.harness.tools.schemas import MisfitError, read_json
from milepost.harness.tools.tool import Tool
from milepost.records.errors import suggest

MAX_ARGUMENT_BYTES = 32_000  # once quoted, within what a program can send, so that every agent has the same limit
MAX_NAME = 100


@dataclass(frozen=True)
class Call:
    tool: Tool
    arguments: dict[str, Any]


def admit(offered: Sequence[Tool], name: str, written: str) -> Call | ToolResult:
    """Gives the error, if the call is not valid. A tool of a later milestone is as unknown as any."""
    tools = {tool.contract.name: tool for tool in offered}
    if name not in tools:
        remedy = suggest(name[:MAX_NAME], tools) if tools else "The task offers none."
        return ToolResult(error=Code.UNKNOWN_TOOL, message=f"There is no tool {name[:MAX_NAME]!r}. {remedy}")
    try:
        text = (written.strip() or "{}").encode(errors="surrogatepass")
        return Call(tools[name], read_json(text, tools[name].contract.input, MAX_ARGUMENT_BYTES))
    except MisfitError as misfit:
        return ToolResult(error=Code.INVALID_ARGUMENTS, message=f"{misfit}.")
