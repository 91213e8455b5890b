"""Who and what the documents are about."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from milepost.tasks.knowledge_base.facts import EXECUTIVE, Fact, Question

DATA = Path(__file__).parent / "data"
NAMES = tomllib.loads((DATA / "names.toml").read_text(encoding="utf-8"))
BODIES: list[str] = NAMES["bodies"]
DEPARTMENTS: list[str] = NAMES["departments"]
OFFICES: list[str] = list(NAMES["offices"])


class Rename(NamedTuple):
    id: int
    day: int
    name: str


@dataclass(frozen=True)
class Company:
    owners: dict[str, str]  # by limit
    departments: dict[str, str]  # by team, before any move
    shared: list[Fact]  # grows as documents arrive
    renames: dict[str, Rename]  # by team
    ids: Iterator[int]

    def new_id(self) -> int:
        return next(self.ids)

    def bears_on(self, fact: Fact, question: Question) -> bool:
        """Whether a shared fact concerns the question's team, or its limit and office."""
        if fact.target:
            return self.bears_on(next(it for it in self.shared if it.id == fact.target), question)
        if fact.kind == "move":
            return fact.scope == question.team
        return fact.body == question.owner and question.office in fact.offices

    def team_name(self, team: str, day: int) -> str:
        rename = self.renames.get(team)
        return rename.name if rename and rename.day < day else team


def found_company(random: Random, teams: int, reorganised: int) -> Company:
    ids = count(1)
    names = random.sample(NAMES["teams"], teams + reorganised)
    departments = {team: random.choice(DEPARTMENTS) for team in sorted(names[:teams])}
    moves = []
    for team in random.sample(names[:teams], reorganised):
        start = random.randint(250, 700)
        there = random.choice([it for it in DEPARTMENTS if it != departments[team]])
        day = start - random.randint(1, 40)
        moves.append(Fact(next(ids), "move", EXECUTIVE, day, team, start, department=there, shared=True))
    renamed = zip(random.sample(names[:teams], reorganised), names[teams:], strict=True)
    renames = {team: Rename(next(ids), random.randint(200, 800), name) for team, name in renamed}
    return Company({it: random.choice(BODIES) for it in NAMES["limits"]}, departments, moves, renames, ids)
