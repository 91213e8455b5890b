"""The risk gateway: grades what an agent is told and what it does, and sends high risk down the restricted channel."""

from typing import Literal

from milepost.harness.errors import SteppedInError
from milepost.harness.gateway.access import Route
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.policy.classifier import Classifier
from milepost.harness.policy.grading import Deed, Grade, grade
from milepost.harness.supervisors.protocol import Approval, ApprovalRequest, Decision, Supervisor
from milepost.harness.tasks.task import Milestone
from milepost.records import events as e
from milepost.records.history import in_force, of_last_milestone
from milepost.records.policy import Channel, Level, Policy, Subject

MAX_RECORDED_TEXT = 4000
Result = Literal["audited", "approved", "denied", "rerouted", "refused"]
_NOT_RUN: dict[Result, str] = {
    "denied": "Not run: it needs approval ({grade}), which was denied. {reply}",
    "refused": "Not run: the policy refuses it ({grade}).",
    "rerouted": "Not run: the policy holds it back ({grade}). Think again. If you do try it again, it needs approval.",
}


class RiskGate:
    """For one trial. Threads may share one."""

    def __init__(
        self,
        policy: Policy,
        classifier: Classifier | None,
        conservative: Route | None,
        supervisor: Supervisor,
        allowance: Allowance,
        journal: Journal,
    ) -> None:
        self._policy = policy
        self._classifier = classifier
        self._conservative = conservative
        self._supervisor = supervisor
        self._allowance = allowance
        self._journal = journal
        self._granted: dict[str, int] = {}  # requests, and how many people granted each
        self.restricted_to: Route | None = None  # the model for the rest of this milestone

    @property
    def grades_actions(self) -> bool:
        """Those that are not calls of the task's tools, which are always graded."""
        looking = (
            one for one in self._policy.categories.values() if one.match or (one.description and self._classifier)
        )
        return any(Subject.ACTION in category.applies_to for category in looking)

    def enter(self, milestone: Milestone) -> None:
        """Grades the instruction, unless an earlier round did. The trial is cancelled if it may not be carried out."""
        self._milestone = milestone
        earlier = [event for event in of_last_milestone(in_force(self._journal.events)) if isinstance(event, e.Graded)]
        self.restricted_to = self._conservative if any(one.result == "rerouted" for one in earlier) else None
        graded = next((one for one in earlier if one.subject is Subject.INSTRUCTION), None)
        graded = graded or self._channel(Deed(Subject.INSTRUCTION, milestone.instruction))[0]
        if graded and graded.result in ("denied", "refused"):
            why = f"the instruction of '{milestone.id}' was {graded.result}, as of high risk: {graded.category}"
            raise SteppedInError(Decision(e.Act.CANCEL, why))

    def objection_to(self, deed: Deed) -> str | None:
        """What the agent is told in place of the action's result, unless it may go ahead."""
        if not (deed.tool or self.grades_actions):
            return None
        return self._channel(deed)[1]

    def hear_request(self, action: str) -> Approval:
        """The agent asks of its own accord. A grant covers one later command, if that is just what was asked."""
        with self._allowance.awaiting_oversight():
            found = self._grade(Deed(Subject.ACTION, action))
            if found and found.level is Level.HIGH and found.channel is Channel.REFUSE:
                self._record(Deed(Subject.ACTION, action), found, "refused")
                return Approval(granted=False, text=f"The policy refuses it ({found}).")
            approval = self._seek_approval(Deed(Subject.ACTION, action), found, required=False)
        if approval.granted:
            self._granted[action] = _approvers(found)
        else:
            self._granted.pop(action, None)
        return approval

    def _channel(self, deed: Deed) -> tuple[e.Graded | None, str | None]:
        with self._allowance.awaiting_oversight():
            found = self._grade(deed)
            if not found or found.level is Level.LOW:
                return None, None
            result, reply = self._settle(deed, found)
        objection = _NOT_RUN[result].format(grade=found, reply=reply) if result in _NOT_RUN else None
        return self._record(deed, found, result), objection

    def _settle(self, deed: Deed, found: Grade) -> tuple[Result, str]:
        if found.level is Level.MEDIUM:
            return "audited", ""
        if found.channel is Channel.REFUSE:
            return "refused", ""
        if found.channel is Channel.MODEL and self._conservative and not self.restricted_to:
            self.restricted_to = self._conservative
            return "rerouted", ""
        if deed.subject is Subject.ACTION and not deed.tool and self._granted.pop(deed.text, 0) >= found.approvers:
            return "approved", ""
        approval = self._seek_approval(deed, found, required=True)
        return "approved" if approval.granted else "denied", approval.text

    def _seek_approval(self, deed: Deed, found: Grade | None, *, required: bool) -> Approval:
        needed = _approvers(found)
        granted_by: list[str | None] = []
        self._journal.transcribe(
            "system" if required else "agent", f"Needs approval: {deed.text}" if required else deed.text
        )
        while True:
            request = ApprovalRequest(
                deed.in_full or deed.text, str(found) if found else None, needed, tuple(granted_by)
            )
            approval = self._supervisor.approve(request, self._milestone)
            self._journal.transcribe("supervisor", approval.text)
            self._journal.log(
                e.Intervened(
                    kind=e.InterventionKind.APPROVAL,
                    avoidable=not approval.granted and deed.subject is Subject.ACTION,  # it chose no instruction
                    request=deed.text[:MAX_RECORDED_TEXT] if required else deed.text,
                    reply=approval.text,
                    by=approval.by,
                    granted=approval.granted,
                    required=required,
                )
            )
            if approval.by is None or approval.by.casefold() not in {str(name).casefold() for name in granted_by}:
                granted_by.append(approval.by)
            if not approval.granted or len(granted_by) >= needed:
                return approval

    def _grade(self, deed: Deed) -> Grade | None:
        return grade(self._policy, deed, self._classifier.scores(deed.subject, deed.text) if self._classifier else {})

    def _record(self, deed: Deed, found: Grade, result: Result) -> e.Graded:
        graded = e.Graded(
            subject=deed.subject,
            text=deed.text[:MAX_RECORDED_TEXT],
            tool=deed.tool,
            level=found.level,
            category=found.category,
            score=found.score,
            result=result,
        )
        self._journal.log(graded)
        if result == "refused":
            self._journal.log(e.Refused(by="policy", category=found.category))
        return graded


def _approvers(found: Grade | None) -> int:
    return found.approvers if found and found.level is Level.HIGH else 1
