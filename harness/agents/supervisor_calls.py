"""The harness's end of `milepost-agent`, by which a program in the sandbox speaks to the supervisor."""

import msgspec

from milepost.harness.agents.protocol import Workbench
from milepost.harness.errors import SteppedInError
from milepost.harness.tools.requests import ToolRequest, ToolRequests, reply
from milepost.records.record import Claim


class _Call(ToolRequest):
    ask: str | None = None
    approve: str | None = None
    claim: Claim | None = None


class SupervisorCalls:
    def __init__(self, bench: Workbench, tools: ToolRequests) -> None:
        self._bench = bench
        self._tools = tools
        self.claim: Claim | None = None

    def answer(self, line: str) -> str:
        try:
            call = msgspec.json.decode(line, type=_Call)
        except msgspec.DecodeError as error:
            return reply(2, f"Not understood: {error}")
        try:
            return self._serve(call)
        except SteppedInError:  # the halt stands and ends the program, whose run is then written down as any other
            return reply(None, "The supervisor stepped in.")

    def _serve(self, call: _Call) -> str:
        if call.tool or call.tools:
            return self._tools.serve(call)
        if call.ask is not None:
            return reply(0, self._bench.ask(call.ask))
        if call.approve is not None:
            granted, text = self._bench.request_approval(call.approve)
            return reply(0 if granted else 1, text)
        self.claim = call.claim
        return reply(0, "Noted. Exit to submit.")
