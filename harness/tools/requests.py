"""The harness's end of `milepost-agent tools` and `milepost-agent tool`."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from milepost.harness.sandboxes.sandbox import RefusedError, Sandbox
from milepost.harness.tools.contract import Contract, ToolResult, as_json
from milepost.records.chain import encodable

PROGRAM = Path(__file__).parents[1] / "agents" / "milepost_agent.py"

CallTool = Callable[[str, str], ToolResult]  # takes a name, and the arguments as they were written


class _Wanted(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    arguments: str


class ToolRequest(msgspec.Struct, forbid_unknown_fields=True):
    tools: bool = False
    tool: _Wanted | None = None


@dataclass(frozen=True)
class ToolRequests:
    contracts: Sequence[Contract]
    call: CallTool

    def answer(self, line: str) -> str:
        try:
            return self.serve(msgspec.json.decode(line, type=ToolRequest))
        except msgspec.DecodeError as error:
            return reply(2, f"Not understood: {error}")

    def serve(self, request: ToolRequest) -> str:
        if not request.tool:
            return reply(0, as_json(self.contracts))
        result = self.call(request.tool.name, request.tool.arguments)
        return reply(result.status, result.text)


def install_client(sandbox: Sandbox) -> None:
    with suppress(RefusedError):  # an agent that has filled its disk can't ask, but may still work
        sandbox.install("milepost-agent", PROGRAM.read_bytes())


def reply(status: int | None, text: str) -> str:
    """With no status, the caller is about to be ended, and waits for that."""
    return json.dumps({"status": status, "text": encodable(text)}, ensure_ascii=False)
