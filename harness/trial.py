"""The milestone loop."""

from dataclasses import dataclass

from milepost.harness import messages
from milepost.harness.agents.protocol import Round
from milepost.harness.journal import Journal
from milepost.harness.place import Place
from milepost.harness.player import Player
from milepost.harness.review import Review
from milepost.harness.supervisors.protocol import Decision, Escalation, Supervisor
from milepost.harness.tasks.spec import Limits
from milepost.harness.tasks.task import Milestone, Task
from milepost.harness.workspace import Workspace
from milepost.records.events import MilestoneEnded, MilestoneStarted, RoundStarted, TrialEnded
from milepost.records.record import MilestoneStatus, Outcome


@dataclass
class Trial:
    task: Task
    limits: Limits
    player: Player
    supervisor: Supervisor
    workspace: Workspace
    review: Review
    journal: Journal
    place: Place  # which follows the journal
    needs_recap: bool

    def play(self) -> TrialEnded:
        """The last milestone's verdict is the final acceptance, since it covers every check still in force."""
        for milestone in self.task.milestones[len(self.place.ended) :]:
            if not self.place.round and (ending := self.player.ending()):
                return ending
            result = self._work_through(milestone, self.place.round or self._open(milestone))
            if isinstance(result, TrialEnded):
                self.journal.log(MilestoneEnded(status=MilestoneStatus.FAILED))
                return result
            self.journal.log(MilestoneEnded(status=result))
        return TrialEnded(outcome=Outcome.ACCEPTED)

    def _work_through(self, milestone: Milestone, current: RoundStarted) -> MilestoneStatus | TrialEnded:
        while True:
            if not self.place.submitted:
                self.player.play_round(milestone, self._as_told(milestone, current))
            verdict = self.review.judge(milestone, current.round)
            if verdict.passed:
                self.workspace.checkpoint(milestone)
                return MilestoneStatus.PASSED
            if ending := self.player.ending():
                return ending
            message = messages.feedback(milestone, verdict)
            if current.round > self.limits.correction_rounds:
                match self.supervisor.decide(
                    Escalation(self.place.hinted, self.limits.max_repairs - self.place.repairs)
                ):
                    case Decision.HINT:
                        message += f"\n\nA hint from the supervisor:\n{self.review.hint(milestone, verdict)}"
                    case Decision.REPAIR:
                        self.review.repair(milestone)
                        return MilestoneStatus.REPAIRED
                    case Decision.CANCEL:
                        reason = f"'{milestone.id}' needed a repair, past the limit of {self.limits.max_repairs}"
                        return TrialEnded(outcome=Outcome.CANCELLED, reason=reason)
                    case Decision.FAIL:
                        return TrialEnded(
                            outcome=Outcome.FAILED, reason=f"'{milestone.id}' was rejected in every round"
                        )
            current = self._start_round(current.round + 1, message)

    def _open(self, milestone: Milestone) -> RoundStarted:
        self.journal.log(MilestoneStarted(milestone=milestone.id))
        self.workspace.reveal(milestone)
        notice = f"{messages.REPAIR_NOTICE}\n\n" if self.place.ended[-1:] == [MilestoneStatus.REPAIRED] else ""
        return self._start_round(1, notice + messages.instruction(milestone))

    def _start_round(self, number: int, message: str) -> RoundStarted:
        self.journal.log(started := RoundStarted(round=number, message=message))
        return started

    def _as_told(self, milestone: Milestone, current: RoundStarted) -> Round:
        recap = f"{messages.recap(self.task.before(milestone))}\n\n" if self.needs_recap else ""
        self.needs_recap = False
        return Round(milestone.id, current.round, recap + current.message, messages.instruction(milestone))
