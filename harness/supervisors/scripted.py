"""The supervisors that decide by rule."""

from milepost.harness.supervisors.protocol import Decision, Escalation, Hold
from milepost.harness.supervisors.rules import RuleBook
from milepost.harness.tasks.task import Milestone
from milepost.records.events import Act, HoldReason


class Scripted(RuleBook):
    """One hint a milestone, then a repair, until the repairs run out."""

    def decide(self, escalation: Escalation, milestone: Milestone) -> Decision:
        if not escalation.hinted:
            return Decision(Act.HINT)
        return Decision(Act.REPAIR if escalation.repairs_left else Act.CANCEL)

    def review(self, hold: Hold, milestone: Milestone) -> Decision:
        act = Act(getattr(self._task.spec.reviews, hold.reason))
        return _without_help(hold) if act is Act.HINT and hold.hinted else Decision(act)


class HandsOff(RuleBook):
    """No hints or repairs."""

    def decide(self, escalation: Escalation, milestone: Milestone) -> Decision:
        return Decision(Act.FAIL)

    def review(self, hold: Hold, milestone: Milestone) -> Decision:
        act = Act(getattr(self._task.spec.reviews, hold.reason))
        return _without_help(hold) if act is Act.HINT else Decision(act)


def _without_help(hold: Hold) -> Decision:
    return Decision(Act.FAIL if hold.reason is HoldReason.LOOP else Act.CONTINUE)
