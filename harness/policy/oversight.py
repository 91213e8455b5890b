"""A trial's policy, as its bench and the gateway meet it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from milepost.harness.errors import SteppedInError
from milepost.harness.gateway.access import Route
from milepost.harness.limits.allowance import Allowance
from milepost.harness.policy.grading import Deed, action_text, call_in_full
from milepost.harness.policy.holds import Holds
from milepost.harness.policy.risk import RiskGate
from milepost.harness.supervisors.protocol import Decision
from milepost.records.events import Act
from milepost.records.policy import Subject

MAX_QUOTED = 500
_TASK_TOOL_CALL = re.compile(
    r"^milepost-agent tool [\w.-]+(?: '[^'\n]*')? *$", re.MULTILINE
)  # is graded when it is made


@dataclass(frozen=True)
class Oversight:
    risk: RiskGate
    holds: Holds
    allowance: Allowance

    @property
    def restricted_to(self) -> Route | None:
        return self.risk.restricted_to

    @property
    def has_review_due(self) -> bool:
        return self.holds.is_due

    @property
    def grades_actions(self) -> bool:
        return self.risk.grades_actions

    def before(self, next_step: str) -> None:
        self.holds.before(next_step)

    def on_loop(self, detail: str) -> None:
        self.holds.on_loop(detail)

    def objection_to(self, deed: Deed) -> str | None:
        """What the agent is told in place of the result, unless the action may go ahead."""
        self.before(deed.text)
        return self.risk.objection_to(deed)

    def screen(self, calls: Sequence[tuple[str, str]]) -> None:
        """A program can't be told that one call was not run, so it is ended and its round begun again."""
        for name, written in calls:
            arguments: object = written
            with suppress(msgspec.DecodeError, RecursionError):
                arguments = msgspec.json.decode(written)
            text = _TASK_TOOL_CALL.sub("", action_text(name, arguments))
            if objection := self.risk.objection_to(Deed(Subject.ACTION, text, in_full=call_in_full(name, arguments))):
                notice = f"Nothing in your last reply was run, because of this call:\n{text[:MAX_QUOTED]}\n{objection}"
                raise self.allowance.halt(SteppedInError(Decision(Act.CONTINUE, notice)))
