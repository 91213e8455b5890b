"""Holds the tools' state, and runs their code in a sandbox that no agent touches."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from milepost.harness.sandboxes.protocol import SandboxWreckedError
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.sandboxes.sandbox import Command, RefusedError, Sandbox
from milepost.harness.tools.contract import Contract, Permission, ToolResult, as_json
from milepost.harness.tools.schemas import MisfitError, read_json
from milepost.harness.tools.tool import Tool
from milepost.records.workspaces.tree import Kind, Tree

MAX_RESULT_BYTES = 64_000
MAX_QUOTED = 500
STDOUT_TO_REPORT = 'exec sh -c "$0" >&3 3>&-'  # so that the sandbox keeps it apart from stderr


class ToolBrokeError(Exception):
    """A tool did not keep to its contract. The message may quote hidden code, so it is not for the agent."""


class Toolbox:
    """The state is a value, and each call starts from a copy of it. So a call takes effect whole or not at all."""

    def __init__(self, open_sandbox: Callable[[], AbstractContextManager[Sandbox]]) -> None:
        self.state: Tree = {}
        self._open_sandbox = open_sandbox
        self._stack = ExitStack()
        self._sandbox: Sandbox | None = None

    def open(self) -> Sandbox:
        if not self._sandbox:
            # Bubblewrap ends with the thread that started it, and a caller's thread may not last the trial.
            keeper = self._stack.enter_context(ThreadPoolExecutor(1))
            self._sandbox = keeper.submit(self._stack.enter_context, self._open_sandbox()).result()
        return self._sandbox

    def close(self) -> None:
        self._sandbox = None
        self._stack.close()

    def run(self, tool: Tool, arguments: Any, milestone: str, stop: Callable[[], bool] | None = None) -> ToolResult:
        sandbox, contract = self.open(), tool.contract
        env = {"MILEPOST_TOOLS": f"{sandbox.scratch}/tools", "MILEPOST_MILESTONE": milestone}
        argv, stdin = ["sh", "-c", STDOUT_TO_REPORT, tool.run], f"{as_json(arguments)}\n".encode()
        try:
            sandbox.clear(everything=True)
            sandbox.lay(tool.files, env["MILEPOST_TOOLS"])
            sandbox.lay(self.state)
            result = _read(contract, sandbox.run(Command(argv, contract.seconds, stdin, env, report=True, stop=stop)))
            if not result.error and contract.permission is not Permission.READ_ONLY:
                self.state = _whole(sandbox.freeze())
        except (SandboxWreckedError, RefusedError) as error:
            self.close()
            raise ToolBrokeError(f"it spoiled its sandbox: {error}") from None
        return result


def _read(contract: Contract, ran: CommandResult) -> ToolResult:
    if ran.timed_out:
        raise ToolBrokeError(f"it did not end within {contract.seconds:g} seconds")
    declared = {"error": {"enum": list(contract.errors)}, "message": {"type": "string"}}
    try:
        if not ran.status:
            return ToolResult(read_json(ran.report, contract.output, MAX_RESULT_BYTES))
        said = read_json(
            ran.report, {"type": "object", "properties": declared, "required": ["error"]}, MAX_RESULT_BYTES
        )
    except MisfitError as misfit:
        what = f"it ended with status {ran.status}, and no declared error" if ran.status else "its result is wrong"
        raise ToolBrokeError(f"{what}: {misfit}. {ran.output[-MAX_QUOTED:]}".strip()) from None
    return ToolResult(error=said["error"], message=said.get("message") or contract.errors[said["error"]])


def _whole(state: Tree) -> Tree:
    for path, entry in state.items():
        if entry.kind is Kind.SKIPPED:
            raise ToolBrokeError(f"it left {path!r} in its state, which is too large or not a regular file")
    return state
