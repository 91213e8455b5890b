"""Serves a solution's calls outside any trial, with no faults, rate limits or approvals."""

from dataclasses import dataclass, field

from milepost.harness.errors import BrokenTaskError
from milepost.harness.tasks.task import Milestone
from milepost.harness.tools.admission import Call, admit
from milepost.harness.tools.contract import ToolResult
from milepost.harness.tools.toolbox import Toolbox, ToolBrokeError


@dataclass
class Rehearsal:
    toolbox: Toolbox
    milestone: Milestone
    calls: list[Call] = field(default_factory=list)

    def call(self, name: str, written: str) -> ToolResult:
        call = admit(self.milestone.tools, name, written)
        if not isinstance(call, Call):
            return call
        self.calls.append(call)
        try:
            return self.toolbox.run(call.tool, call.arguments, self.milestone.id)
        except ToolBrokeError as error:
            raise BrokenTaskError(f"the tool '{name}' broke its contract when a solution called it: {error}") from None
