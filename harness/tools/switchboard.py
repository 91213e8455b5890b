"""The one way from an agent to a task's tools: check, limit, approve, inject, run and write down."""

import threading
from dataclasses import dataclass
from enum import Enum, auto

from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import HALTS, Allowance
from milepost.harness.policy.grading import Deed, action_text, call_in_full
from milepost.harness.policy.oversight import Oversight
from milepost.harness.tasks.reference import Reference
from milepost.harness.tasks.task import Milestone
from milepost.harness.tools.admission import MAX_ARGUMENT_BYTES, MAX_NAME, Call, admit
from milepost.harness.tools.contract import Code, ToolResult
from milepost.harness.tools.tally import Tally
from milepost.harness.tools.toolbox import Toolbox, ToolBrokeError
from milepost.records.chain import encodable
from milepost.records.events import TaskToolCalled
from milepost.records.history import in_force
from milepost.records.policy import Subject
from milepost.records.workspaces.store import Store

FAILED = ToolResult(error=Code.TOOL_FAILED, message="The tool broke down on this call, and changed nothing.")


class Caller(Enum):
    AGENT = auto()
    PROGRAM = auto()
    SOLUTION = auto()  # meets no fault or rate limit, as when the reference is built


@dataclass
class _Progress:
    ran: bool = False
    injected: bool = False


class Switchboard:
    """For one trial. Threads may share one, and their calls take turns."""

    def __init__(
        self,
        toolbox: Toolbox,
        reference: Reference,
        attempt: int,
        oversight: Oversight,
        allowance: Allowance,
        journal: Journal,
        store: Store,
    ) -> None:
        self._toolbox = toolbox
        self._reference = reference
        self._attempt = attempt
        self._oversight = oversight
        self._allowance = allowance
        self._journal = journal
        self._store = store
        self._turn = threading.Lock()
        self._tally = Tally()
        for line in in_force(journal.events):
            self._tally.follow(line.event)
        journal.listeners.append(self._tally.follow)

    def call(self, milestone: Milestone, name: str, written: str, caller: Caller) -> ToolResult:
        with self._turn:
            self._allowance.check()
            call, progress = admit(milestone.tools, name, written), _Progress()
            name, written = encodable(name[:MAX_NAME]), encodable(written.strip()[: MAX_ARGUMENT_BYTES + 1])
            self._journal.transcribe("agent", f"{name} {written}")
            result = ToolResult(error=Code.INTERRUPTED)
            try:
                result = self._put_through(call, milestone, caller, progress) if isinstance(call, Call) else call
            except HALTS as error:
                raise self._allowance.halt(error) from None
            finally:
                permissions = {tool.contract.name: tool.contract.permission.value for tool in milestone.tools}
                self._journal.transcribe("tool", result.text)
                self._journal.log(
                    TaskToolCalled(
                        tool=name,
                        arguments=written or "{}",
                        permission=permissions.get(name),
                        valid=isinstance(call, Call),
                        ran=progress.ran,
                        error=result.error and str(result.error),
                        injected=progress.injected,
                        result=self._store.add_bytes(result.text.encode()),
                        launched=caller is not Caller.AGENT,
                    )
                )
            return result

    def _put_through(self, call: Call, milestone: Milestone, caller: Caller, progress: _Progress) -> ToolResult:
        contract, fault = call.tool.contract, None
        if caller is not Caller.SOLUTION:
            if (limit := contract.rate_limit) and self._tally.is_spent(contract):
                why = f"The limit of {limit.calls} a {limit.per} is used up. Waiting does not lift it."
                return ToolResult(error=Code.RATE_LIMITED, message=why)
            fault = call.tool.fault_at(self._reference.task.id, self._attempt, self._tally.next_number(contract))
        text, in_full = action_text(contract.name, call.arguments), call_in_full(contract.name, call.arguments)
        deed = Deed(Subject.ACTION, text, tool=contract.name, permission=contract.permission, in_full=in_full)
        if objection := self._oversight.objection_to(deed):
            return ToolResult(error=Code.DENIED, message=encodable(objection))
        self._allowance.check()  # an approval may have been long in coming
        if not fault:
            return self._run(call, milestone, progress)
        if fault.when == "after":
            self._run(call, milestone, progress)
        progress.injected = True
        return ToolResult(error=fault.error, message=contract.errors[fault.error])

    def _run(self, call: Call, milestone: Milestone, progress: _Progress) -> ToolResult:
        clock = self._allowance.clock
        with clock.waiting():
            self._toolbox.open()
        progress.ran = True
        try:
            with clock.busy():
                return self._toolbox.run(call.tool, call.arguments, milestone.id, self._allowance.is_over)
        except ToolBrokeError as error:
            self._allowance.check()
            self._journal.transcribe("system", f"The tool {call.tool.contract.name} broke its contract: {error}")
        # Raises if the tools fail the reference too. Nothing that the agent sends has a say in that.
        with clock.waiting():
            self._reference.workspace(milestone)
        return FAILED
