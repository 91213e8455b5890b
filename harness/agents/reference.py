"""`reference`: applies the task's own solutions."""

from milepost.harness.agents.protocol import AgentKind, Assignment, FullBench, Round
from milepost.harness.agents.spec import Spec
from milepost.harness.tasks.task import Task
from milepost.records.errors import InputError
from milepost.records.record import AgentLabel, Claim


class ReferenceAgent:
    def __init__(self, assignment: Assignment) -> None:
        self._solutions = {milestone.id: milestone.solution for milestone in assignment.task.milestones}

    def work(self, current: Round, bench: FullBench) -> Claim:
        bench.step_for_round()
        bench.apply(self._solutions[current.milestone])
        return Claim(done=True)


def require_solutions(task: Task, attempt: int) -> None:
    if any(milestone.step and not milestone.solution.files for milestone in task.milestones):
        raise InputError(f"{task.folder}: has no solution/solve.sh to apply. Add one, or choose another --agent.")


def parse(spec: Spec) -> AgentKind:
    if spec.argument or spec.settings:
        raise spec.error("it takes no settings. Write just `reference`.")
    return AgentKind(ReferenceAgent, AgentLabel.SCRIPTED, admit=require_solutions)
