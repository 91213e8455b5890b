"""The milestone loop."""

from dataclasses import dataclass
from itertools import count

from milepost.harness import messages
from milepost.harness.agents.protocol import Agent, Round
from milepost.harness.bench import Bench
from milepost.harness.journal import Journal
from milepost.harness.review import Review
from milepost.harness.supervisors.protocol import Decision, Escalation, Supervisor
from milepost.harness.tasks.spec import Limits
from milepost.harness.tasks.task import Milestone, Task
from milepost.harness.workspace import Workspace
from milepost.records.events import MilestoneEnded, MilestoneStarted, TrialEnded
from milepost.records.record import MilestoneStatus, Outcome


@dataclass
class Trial:
    task: Task
    limits: Limits
    agent: Agent
    supervisor: Supervisor
    workspace: Workspace
    bench: Bench
    review: Review
    journal: Journal
    repairs: int = 0

    def play(self) -> TrialEnded:
        """The last milestone's verdict is the final acceptance, since it covers every check still in force."""
        result: MilestoneStatus | TrialEnded = MilestoneStatus.PASSED
        for milestone in self.task.milestones:
            if why := self.bench.why_agent_cannot_go_on():
                return TrialEnded(outcome=Outcome.FAILED, reason=why)
            self.journal.log(MilestoneStarted(milestone=milestone.id))
            self.workspace.reveal(milestone)
            result = self._work_through(milestone, after_repair=result is MilestoneStatus.REPAIRED)
            if isinstance(result, TrialEnded):
                self.journal.log(MilestoneEnded(status=MilestoneStatus.FAILED))
                return result
            self.journal.log(MilestoneEnded(status=result))
        return TrialEnded(outcome=Outcome.ACCEPTED)

    def _work_through(self, milestone: Milestone, *, after_repair: bool) -> MilestoneStatus | TrialEnded:
        instruction = messages.instruction(milestone)
        message = f"{messages.REPAIR_NOTICE}\n\n{instruction}" if after_repair else instruction
        hinted = False
        for number in count(1):
            self.bench.play_round(self.agent, milestone, Round(milestone.id, number, message, instruction))
            verdict = self.review.judge(milestone, number)
            if verdict.passed:
                self.workspace.checkpoint(milestone)
                break
            if why := self.bench.why_agent_cannot_go_on():
                return TrialEnded(outcome=Outcome.FAILED, reason=why)
            message = messages.feedback(milestone, verdict)
            if number <= self.limits.correction_rounds:
                continue
            match self.supervisor.decide(Escalation(hinted, self.limits.max_repairs - self.repairs)):
                case Decision.HINT:
                    message += f"\n\nA hint from the supervisor:\n{self.review.hint(milestone, verdict)}"
                    hinted = True
                case Decision.REPAIR:
                    self.review.repair(milestone)
                    self.repairs += 1
                    return MilestoneStatus.REPAIRED
                case Decision.CANCEL:
                    reason = f"'{milestone.id}' needed a repair, past the limit of {self.limits.max_repairs}"
                    return TrialEnded(outcome=Outcome.CANCELLED, reason=reason)
                case Decision.FAIL:
                    return TrialEnded(outcome=Outcome.FAILED, reason=f"'{milestone.id}' was rejected in every round")
        return MilestoneStatus.PASSED
