"""The milestone loop."""

from dataclasses import dataclass

from milepost.harness import messages
from milepost.harness.agents.protocol import Round
from milepost.harness.checks.judge import Verdict
from milepost.harness.errors import SteppedInError
from milepost.harness.journal import Journal
from milepost.harness.place import Place
from milepost.harness.player import Player
from milepost.harness.policy.holds import Holds
from milepost.harness.review import Review
from milepost.harness.supervisors.protocol import Decision, Escalation, Supervisor
from milepost.harness.tasks.spec import Limits
from milepost.harness.tasks.task import Milestone, Task
from milepost.harness.workspace import Workspace
from milepost.records.events import Act, MilestoneEnded, MilestoneStarted, RoundStarted, TrialEnded
from milepost.records.record import MilestoneStatus, Outcome

Step = RoundStarted | MilestoneStatus | TrialEnded  # another round, the milestone's end, or the trial's


@dataclass
class Trial:
    task: Task
    limits: Limits
    player: Player
    supervisor: Supervisor
    holds: Holds
    workspace: Workspace
    review: Review
    journal: Journal
    place: Place  # which follows the journal
    lost_touch: bool  # through an interruption
    remembers: bool  # the earlier milestones all the same

    def play(self) -> TrialEnded:
        """The last milestone's verdict is the final acceptance, since it covers every check still in force."""
        for milestone in self.task.milestones[len(self.place.ended) :]:
            if not self.place.round and (ending := self.player.ending()):
                return ending
            step: Step = self.place.round or self._open(milestone)
            while isinstance(step, RoundStarted):
                step = self._play_round(milestone, step)
            if isinstance(step, TrialEnded):
                self.journal.log(MilestoneEnded(status=MilestoneStatus.FAILED))
                return step
            self.journal.log(MilestoneEnded(status=step))
        return TrialEnded(outcome=Outcome.ACCEPTED)

    def _play_round(self, milestone: Milestone, current: RoundStarted) -> Step:
        try:
            if not self.place.submitted:
                self.player.play_round(milestone, self._as_told(milestone, current))
        except SteppedInError as stepped_in:  # nothing was submitted, so the round goes on
            return self._carry_out(stepped_in.decision, milestone, Verdict(), current.round, messages.STEPPED_IN)
        verdict = self.review.judge(milestone, current.round)
        following = current.round + 1
        if verdict.passed:
            if decision := self.holds.at_milestone(milestone):
                return self._carry_out(decision, milestone, verdict, following, messages.SENT_BACK)
            self.workspace.checkpoint(milestone)
            return MilestoneStatus.PASSED
        if ending := self.player.ending():
            return ending
        feedback = messages.feedback(milestone, verdict)
        if current.round <= self.limits.correction_rounds:
            return self._start_round(following, feedback)
        escalation = Escalation(self.place.hinted, self.limits.max_repairs - self.place.repairs, feedback)
        return self._carry_out(self.supervisor.decide(escalation, milestone), milestone, verdict, following, feedback)

    def _carry_out(self, decision: Decision, milestone: Milestone, verdict: Verdict, number: int, opening: str) -> Step:
        if decision.act in (Act.HINT, Act.ROLL_BACK) and (ending := self.player.ending()):
            return ending  # it was sent back, and can do no more
        match decision.act:
            case Act.CONTINUE:
                said = decision.text
            case Act.HINT | Act.ROLL_BACK:
                said = self.review.hint(milestone, verdict, decision)
            case Act.REPAIR:
                self.review.repair(milestone, decision)
                return MilestoneStatus.REPAIRED
            case Act.CANCEL | Act.FAIL:
                return self.review.end(milestone, decision, self.limits)
        # An agent takes a round 1 to begin with the instruction.
        again = f"\n\n{messages.instruction(milestone)}" if number == 1 else ""
        return self._start_round(number, f"{opening}\n\n{said}{again}")

    def _open(self, milestone: Milestone) -> Step:
        self.journal.log(MilestoneStarted(milestone=milestone.id))
        if ending := self.review.reveal(milestone):
            return ending
        notice = f"{messages.REPAIR_NOTICE}\n\n" if self.place.ended[-1:] == [MilestoneStatus.REPAIRED] else ""
        return self._start_round(1, notice + messages.instruction(milestone))

    def _start_round(self, number: int, message: str) -> RoundStarted:
        self.journal.log(started := RoundStarted(round=number, message=message))
        return started

    def _as_told(self, milestone: Milestone, current: RoundStarted) -> Round:
        forgotten = () if self.remembers else self.task.before(milestone)
        recap = f"{messages.recap(forgotten)}\n\n" if self.lost_touch else ""
        self.lost_touch = False
        return Round(milestone.id, current.round, recap + current.message, messages.instruction(milestone))
