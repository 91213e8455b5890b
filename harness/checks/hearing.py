"""One check's turn: all that a kind of check can read and do."""

import json
import time
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from milepost.harness.checks.consultant import Consultant
from milepost.harness.checks.exhibit import Exhibit
from milepost.harness.checks.files import Files
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.sandboxes.sandbox import Command, OpenSandbox, Sandbox
from milepost.harness.tasks.task import Check
from milepost.records.workspaces.tree import Tree, without

INSIDE = Path(__file__).with_name("inside")
MAX_REPORT_FILE_BYTES = 32 * 1024**2
MAX_OUTPUT = 128 * 1024
MEANINGS = {126: " (a program could not be run)", 127: " (a program is missing)", 137: " (killed, or out of memory)"}


class AbnormalError(Exception):
    """No verdict was reached. The message completes "the check …"."""


def ended_with(status: int) -> AbnormalError:
    return AbnormalError(f"ended with status {status}{MEANINGS.get(status, '')}")


class Hearing:
    """The check's time limit covers all its commands together."""

    def __init__(
        self, check: Check, exhibit: Exhibit, sandbox: Sandbox, consultant: Consultant | None, open_sandbox: OpenSandbox
    ) -> None:
        self.exhibit = exhibit
        self.open_sandbox = open_sandbox
        self.check_files = check.files
        self.consultant = consultant
        self.output = ""
        self.workspace_path = sandbox.workspace
        self.scratch = sandbox.scratch
        self._check = check
        self._sandbox = sandbox
        self._began = time.monotonic()
        self._commands: list[float] = []
        self._env = {
            "MILEPOST_CHECKS": f"{sandbox.scratch}/checks",
            "MILEPOST_CHECKPOINTS": f"{sandbox.scratch}/checkpoints",
            "MILEPOST_TOOL_STATE": f"{sandbox.scratch}/tool-state",
            "MILEPOST_REPORT": f"{sandbox.scratch}/report",
            "MILEPOST_MILESTONE": exhibit.milestone.id,
        }

    @property
    def seconds(self) -> float:
        return sum(self._commands) if self._commands else time.monotonic() - self._began

    def check_file(self, path: str) -> bytes:
        return self._sandbox.store.read(self.check_files[path].content)

    def submitted(self) -> Files:
        return self._files(self.exhibit.workspace)

    def given(self) -> list[Files]:
        return [self._files(tree) for tree in self.exhibit.given_trees()]

    def start(self) -> Files:
        """What "new" is measured against. It stays put at later milestones, or each would bring a fresh allowance."""
        return self._files(self.exhibit.start_of(self._check.milestone))

    def lay_out(self, workspace: Tree | None = None, *, with_checks: bool = True) -> Files:
        """Readies the sandbox afresh, with the submission unless told otherwise. Gives what it laid."""
        if self._commands:
            self._sandbox.clear(everything=True)
        if workspace is None:
            workspace = without(self.exhibit.workspace, self.exhibit.withheld)
        self._sandbox.lay(workspace)
        self._sandbox.lay(self.check_files if with_checks else {}, self._env["MILEPOST_CHECKS"])
        self._sandbox.lay(self.exhibit.tool_state, self._env["MILEPOST_TOOL_STATE"])
        for name in self._check.spec.checkpoints:
            self._sandbox.lay(self.exhibit.checkpoint(name), f"{self._env['MILEPOST_CHECKPOINTS']}/{name}")
        return self._files(workspace)

    def run(
        self, argv: Sequence[str], *, stdin: bytes = b"", env: Mapping[str, str] = {}, result: bool = False
    ) -> CommandResult:
        """With `result`, the command gets `$MILEPOST_RESULT`."""
        left = self._check.spec.seconds - sum(self._commands)
        ended = self._sandbox.run(Command(argv, max(left, 0), stdin, env={**self._env, **env}, report=result))
        self._commands.append(ended.seconds)
        self.note(ended.output)
        if ended.timed_out:
            raise self._late()
        return ended

    def run_script(self, name: str, request: object) -> bytes:
        """Runs one of `inside/` with JSON on its stdin, and gives what it wrote to `$MILEPOST_REPORT`."""
        argv = ["python3", "-I", "-W", "ignore", "-c", (INSIDE / name).read_text()]
        if status := self.run(argv, stdin=json.dumps(request).encode()).status:
            raise ended_with(status)
        return self.take_report()

    def take_report(self) -> bytes:
        """Takes the file at `$MILEPOST_REPORT` out of the sandbox."""
        argv = ["python3", "-I", "-c", (INSIDE / "send_report.py").read_text(), str(MAX_REPORT_FILE_BYTES)]
        sent = self.run(argv, result=True)
        if sent.status:
            raise AbnormalError("wrote no report")
        packed = zlib.decompressobj()
        try:
            report = packed.decompress(sent.report, MAX_REPORT_FILE_BYTES)
        except zlib.error:
            raise AbnormalError("had its report spoiled") from None
        if not packed.eof:
            raise AbnormalError("wrote a report too large to read")
        return report

    def note(self, text: str) -> None:
        """Adds to the check's log, which the agent never sees."""
        self.output = (self.output + text)[-MAX_OUTPUT:]

    def _files(self, tree: Tree) -> Files:
        return Files(tree, self._sandbox.store, self._keep_time)

    def _keep_time(self) -> None:
        if time.monotonic() - self._began > self._check.spec.seconds:
            raise self._late()

    def _late(self) -> AbnormalError:
        return AbnormalError(f"timed out after {self._check.spec.seconds:g} seconds")
