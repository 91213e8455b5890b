"""Runs checks on a frozen workspace, in a sandbox that no agent has touched."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Self

from milepost.harness.checks import CHECK_KINDS
from milepost.harness.checks.consultant import Consultant
from milepost.harness.checks.exhibit import Exhibit
from milepost.harness.checks.files import UnreadableError
from milepost.harness.checks.hearing import AbnormalError, Hearing
from milepost.harness.checks.protocol import Finding, abnormal, listed
from milepost.harness.sandboxes.protocol import EngineLostError, SandboxLostError, SandboxWreckedError
from milepost.harness.sandboxes.sandbox import OpenSandbox, RefusedError, Sandbox
from milepost.harness.tasks.task import Check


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

    def can_examine(self, check: Check) -> bool:
        return self._consultant is not None or not CHECK_KINDS[check.spec.kind].model_judged

    def examine(self, check: Check) -> Examination:
        """A sandbox lost once may be bad luck. Lost twice, the check or the work did it."""
        if self._exhibit.live:
            return self._run_in_place(self._exhibit.live, check)
        for _ in range(2):
            sandbox = self._clean_sandbox()
            try:
                return self._run(sandbox, check)
            except RefusedError as error:
                return Examination(abnormal(f"could not be set up ({error})"))
            except EngineLostError:
                raise
            except SandboxLostError:
                self._discard()
        return Examination(abnormal("brought its sandbox down"))

    def _run_in_place(self, sandbox: Sandbox, check: Check) -> Examination:
        try:
            return self._run(sandbox, check)
        except (RefusedError, SandboxWreckedError) as error:
            return Examination(abnormal(f"could not be set up ({error})"))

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
        hearing = Hearing(check, self._exhibit, sandbox, self._consultant, self._open_sandbox)
        try:
            finding = CHECK_KINDS[check.spec.kind].examine(check.spec, hearing)
        except AbnormalError as error:
            finding = abnormal(str(error))
        except UnreadableError as error:
            finding = Finding(passed=False, feedback=listed("It could not read the work", [str(error)]))
        return Examination(finding, hearing.output, hearing.seconds)
