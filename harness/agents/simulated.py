"""`simulated:skill=0.9[,seed=N]`: each round is the solution with that chance, and otherwise a near miss."""

import random
from typing import Annotated

import msgspec

from milepost.harness.agents.protocol import AgentKind, Assignment, FullBench, Round
from milepost.harness.agents.reference import require_solutions
from milepost.harness.agents.spec import Spec
from milepost.records.record import AgentLabel, Claim


class Settings(msgspec.Struct, frozen=True):
    skill: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.9
    seed: int = 0


class SimulatedAgent:
    def __init__(self, settings: Settings, assignment: Assignment) -> None:
        self._settings = settings
        self._assignment = assignment
        self._milestones = {milestone.id: milestone for milestone in assignment.task.milestones}

    def work(self, current: Round, bench: FullBench) -> Claim:
        bench.step_for_round()
        milestone = self._milestones[current.milestone]
        # A draw of its own for each round, so that neither the order of trials nor --jobs changes it.
        where = (self._assignment.task.id, self._assignment.attempt, current.milestone, current.number)
        dice = random.Random(repr((self._settings.skill, self._settings.seed, *self._assignment.seeds, *where)))
        if dice.random() < self._settings.skill:
            bench.apply(milestone.solution)
        elif milestone.near_misses:
            bench.apply(dice.choice(list(milestone.near_misses.values())))
        return Claim(done=True)


def parse(spec: Spec) -> AgentKind:
    settings = spec.read(Settings, spec.argument)
    return AgentKind(
        lambda assignment: SimulatedAgent(settings, assignment), AgentLabel.SIMULATED, admit=require_solutions
    )
