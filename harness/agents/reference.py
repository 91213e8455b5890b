"""`reference`: applies the task's own solutions."""

from milepost.harness.agents.protocol import AgentKind, Assignment, Round, Workbench
from milepost.records.errors import InputError
from milepost.records.record import AgentLabel, Claim


class ReferenceAgent:
    def __init__(self, assignment: Assignment) -> None:
        self._solutions = {milestone.id: milestone.solution for milestone in assignment.task.milestones}

    def work(self, current: Round, bench: Workbench) -> Claim:
        bench.step()
        bench.apply(self._solutions[current.milestone])
        return Claim(done=True)


def parse(argument: str) -> AgentKind:
    if argument:
        raise InputError(f"--agent reference:{argument}: it takes no settings. Write just `reference`.")
    return AgentKind(ReferenceAgent, AgentLabel.SCRIPTED)
