"""`simulated:skill=0.9[,seed=N]`: each round is the solution with that chance, and otherwise a near miss."""

import random
from typing import Annotated

import msgspec

from milepost.harness.agents.protocol import AgentKind, Assignment, Round, Workbench
from milepost.records.errors import InputError, suggest
from milepost.records.record import AgentLabel, Claim


class Settings(msgspec.Struct, frozen=True):
    skill: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.9
    seed: int = 0


class SimulatedAgent:
    def __init__(self, settings: Settings, assignment: Assignment) -> None:
        self._settings = settings
        self._assignment = assignment
        self._milestones = {milestone.id: milestone for milestone in assignment.task.milestones}

    def work(self, current: Round, bench: Workbench) -> Claim:
        bench.step()
        milestone = self._milestones[current.milestone]
        # A draw of its own for each round, so that neither the order of trials nor --jobs changes it.
        where = (self._assignment.task.id, self._assignment.attempt, current.milestone, current.number)
        dice = random.Random(repr((self._settings.skill, self._settings.seed, *self._assignment.seeds, *where)))
        if dice.random() < self._settings.skill:
            bench.apply(milestone.solution)
        elif milestone.near_misses:
            bench.apply(dice.choice(list(milestone.near_misses.values())))
        return Claim(done=True)


def parse(argument: str) -> AgentKind:
    given = {
        key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in argument.split(",") if pair)
    }
    for key in sorted(given.keys() - set(Settings.__struct_fields__)):
        raise InputError(
            f"--agent simulated:{argument}: no setting '{key}'. {suggest(key, Settings.__struct_fields__)}"
        )
    try:
        numbers = {key: float(value) for key, value in given.items()}
        settings = msgspec.convert(numbers, Settings, strict=False)
    except (ValueError, msgspec.ValidationError):
        remedy = "skill is a number from 0 to 1 and seed a whole number, as in simulated:skill=0.9,seed=1."
        raise InputError(f"--agent simulated:{argument}: {remedy}") from None
    return AgentKind(lambda assignment: SimulatedAgent(settings, assignment), AgentLabel.SIMULATED)
