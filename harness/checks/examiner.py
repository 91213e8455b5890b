"""Runs checks on a frozen workspace, in a sandbox that no agent has touched."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import Self

from milepost.harness.checks import CHECK_KINDS
from milepost.harness.checks.consultant import Consultant
from milepost.harness.checks.protocol import Finding, abnormal
from milepost.harness.sandboxes.protocol import SandboxLostError
from milepost.harness.sandboxes.sandbox import Command, RefusedError, Sandbox
from milepost.harness.tasks.task import Check
from milepost.harness.workspaces.tree import TOOL_STATE, Tree, without

OpenSandbox = Callable[[], AbstractContextManager[Sandbox]]


@dataclass(frozen=True)
class Exhibit:
    """What the checks are given."""

    milestone: str
    workspace: Tree
    checkpoints: Mapping[str, Tree]


@dataclass(frozen=True)
class Examination:
    finding: Finding
    output: str = ""
    seconds: float = 0


class Examiner:
    """One sandbox serves all of a submission's checks, and is wiped between them."""

    def __init__(self, open_sandbox: OpenSandbox, exhibit: Exhibit, consultant: Consultant | None = None) -> None:
        self._consultant = consultant
        self._open_sandbox = open_sandbox
        self._exhibit = exhibit
        self._stack = ExitStack()
        self._sandbox: Sandbox | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def examine(self, check: Check) -> Examination:
        """A sandbox lost once may be bad luck. Lost twice, the check or the work did it.

        If the engine is what broke, the second sandbox won't start, and that is raised.
        """
        for _ in range(2):
            sandbox = self._clean_sandbox()
            try:
                return self._run(sandbox, check)
            except RefusedError as error:
                return Examination(abnormal(f"could not be set up ({error})"))
            except SandboxLostError:
                self._discard()
        return Examination(abnormal("brought its sandbox down"))

    def _clean_sandbox(self) -> Sandbox:
        if self._sandbox:
            try:
                self._sandbox.clear(everything=True)
                return self._sandbox
            except (SandboxLostError, RefusedError):
                self._discard()
        self._sandbox = self._stack.enter_context(self._open_sandbox())
        return self._sandbox

    def _discard(self) -> None:
        self._stack.close()
        self._sandbox = None

    def _run(self, sandbox: Sandbox, check: Check) -> Examination:
        env = {
            "MILEPOST_CHECKS": f"{sandbox.scratch}/checks",
            "MILEPOST_CHECKPOINTS": f"{sandbox.scratch}/checkpoints",
            "MILEPOST_MILESTONE": self._exhibit.milestone,
            "MILEPOST_TOOL_STATE": f"{sandbox.scratch}/tool-state",
        }
        sandbox.lay(without(self._exhibit.workspace, [TOOL_STATE]))
        sandbox.lay(_tool_state(self._exhibit.workspace), env["MILEPOST_TOOL_STATE"])
        sandbox.lay(check.files, env["MILEPOST_CHECKS"])
        for name in check.spec.checkpoints:
            sandbox.lay(without(self._exhibit.checkpoints[name], [TOOL_STATE]), f"{env['MILEPOST_CHECKPOINTS']}/{name}")
        kind = CHECK_KINDS[check.spec.kind]
        result = sandbox.run(Command(kind.argv(check.spec), check.spec.seconds, env=env, report=True))
        late = abnormal(f"timed out after {check.spec.seconds:g} seconds")
        return Examination(late if result.timed_out else kind.read(check.spec, result), result.output, result.seconds)


def _tool_state(tree: Tree) -> Tree:
    folder = f"{TOOL_STATE}/"
    return {path.removeprefix(folder): entry for path, entry in tree.items() if path.startswith(folder)}
