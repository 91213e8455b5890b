"""`command:SHELL`: runs SHELL in the workspace once a round, with the message on stdin. Exiting submits."""

import json

import msgspec

from milepost.harness.agents.protocol import AgentKind, Round, Workbench
from milepost.records.errors import InputError
from milepost.records.events import AgentCrashed
from milepost.records.record import Claim


class Call(msgspec.Struct, forbid_unknown_fields=True):
    """What `milepost-agent` sends."""

    ask: str | None = None
    approve: str | None = None
    claim: Claim | None = None


class CommandAgent:
    def __init__(self, shell: str) -> None:
        self._shell = shell
        self._claim: Claim | None = None

    def work(self, current: Round, bench: Workbench) -> Claim | None:
        bench.step()
        self._claim = None
        # A command may remember nothing from one round to the next.
        reminder = f"\n\nThe instruction was:\n\n{current.instruction}" if current.number > 1 else ""
        result = bench.run(
            self._shell,
            stdin=f"{current.message}{reminder}\n".encode(),
            env={"MILEPOST_MILESTONE": current.milestone, "MILEPOST_ROUND": str(current.number)},
            on_call=lambda line: json.dumps(self._serve(line, bench)),
        )
        bench.transcribe("agent", result.output)
        if result.status and not result.timed_out:
            last_line = result.output.strip().rpartition("\n")[2][-200:]
            bench.log(AgentCrashed(detail=f"status {result.status}" + (f": {last_line}" if last_line else "")))
        return self._claim

    def _serve(self, line: str, bench: Workbench) -> dict[str, object]:
        try:
            call = msgspec.json.decode(line, type=Call)
        except msgspec.DecodeError as error:
            return {"status": 2, "text": f"Not understood: {error}"}
        if call.ask is not None:
            return {"status": 0, "text": bench.ask(call.ask)}
        if call.approve is not None:
            granted, text = bench.request_approval(call.approve)
            return {"status": 0 if granted else 1, "text": text}
        self._claim = call.claim
        return {"status": 0, "text": "Noted. Exit to submit."}


def parse(argument: str) -> AgentKind:
    if not argument.strip():
        raise InputError("--agent command: the command is missing. Write it as 'command:SHELL', to run in the sandbox.")
    return AgentKind(lambda assignment: CommandAgent(argument), metered=False)
