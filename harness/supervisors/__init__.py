"""Those who step in as a lead would."""

from collections.abc import Callable

from milepost.harness.supervisors.protocol import Decision, Escalation, Supervisor
from milepost.harness.supervisors.rules import RuleBook
from milepost.harness.tasks.task import Task


class Scripted(RuleBook):
    """One hint a milestone, then a repair, until the repairs run out."""

    def decide(self, escalation: Escalation) -> Decision:
        if not escalation.hinted:
            return Decision.HINT
        return Decision.REPAIR if escalation.repairs_left else Decision.CANCEL


class HandsOff(RuleBook):
    """No hints or repairs."""

    def decide(self, escalation: Escalation) -> Decision:
        return Decision.FAIL


SUPERVISORS: dict[str, Callable[[Task], Supervisor]] = {"scripted": Scripted, "none": HandsOff}
