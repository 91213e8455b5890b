"""The harness's end of `milepost-agent`, by which a program in the sandbox speaks to the supervisor."""

import json
from contextlib import suppress
from pathlib import Path

import msgspec

from milepost.harness.agents.protocol import Workbench
from milepost.harness.sandboxes.sandbox import RefusedError, Sandbox
from milepost.records.record import Claim

PROGRAM = Path(__file__).with_name("milepost_agent.py")


class _Call(msgspec.Struct, forbid_unknown_fields=True):
    ask: str | None = None
    approve: str | None = None
    claim: Claim | None = None


class SupervisorCalls:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.claim: Claim | None = None

    def install(self, sandbox: Sandbox) -> None:
        with suppress(RefusedError):  # an agent that has filled its disk can't ask, but may still work
            sandbox.install("milepost-agent", PROGRAM.read_bytes())

    def answer(self, line: str) -> str:
        status, text = self._serve(line)
        return json.dumps({"status": status, "text": text})

    def _serve(self, line: str) -> tuple[int, str]:
        try:
            call = msgspec.json.decode(line, type=_Call)
        except msgspec.DecodeError as error:
            return 2, f"Not understood: {error}"
        if call.ask is not None:
            return 0, self._bench.ask(call.ask)
        if call.approve is not None:
            granted, text = self._bench.request_approval(call.approve)
            return 0 if granted else 1, text
        self.claim = call.claim
        return 0, "Noted. Exit to submit."
