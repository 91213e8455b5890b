"""Turns a workload and a seed into revisions, and the faults and budget of each."""

from dataclasses import dataclass
from math import ceil
from random import Random

from milepost.records.record import Workload
from milepost.tasks.kit.seeds import chance, salt
from milepost.tasks.test_writing.checks.controllers import Call
from milepost.tasks.test_writing.machines import LIBRARY, draw_numbers
from milepost.tasks.test_writing.revision import Fault, Revision
from milepost.tasks.test_writing.witnesses import Witness, random_walks, witness

FAMILY = "test-writing"
SIEVE_CALLS = 200
LEFT_OUT = 0.1  # of the slips, so that the library does not tell which are in play


@dataclass(frozen=True)
class Recipe:
    machines: int
    revised_rules: int
    slack: float  # the budget, as a multiple of what the witnesses cost
    faulty_build: bool
    lengths: range = range(1, 100)  # of the witnesses of the slips that are admitted, in calls


RECIPES = {
    Workload.LOW: Recipe(1, 2, slack=6, faulty_build=False, lengths=range(1, 10)),
    Workload.MEDIUM: Recipe(3, 2, slack=2.5, faulty_build=False),
    Workload.HIGH: Recipe(6, 4, slack=2, faulty_build=True, lengths=range(5, 100)),
    Workload.EXTREME: Recipe(12, 3, slack=2, faulty_build=True, lengths=range(5, 100)),
}


@dataclass(frozen=True)
class Stage:
    """A milestone: it adds `machine`, or revises its `rule`."""

    id: str
    machine: str
    rule: str | None
    revision: Revision
    faults: dict[Fault, Witness]
    build_faults: list[Fault]
    budget: int


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    stages: list[Stage]
    walks: list[list[Call]]  # random testing that spends the first budget


def compose(workload: Workload, seed: int) -> Design:
    recipe, hidden = RECIPES[workload], Random(salt(FAMILY, workload, seed))
    stages: list[Stage] = []
    admitted: dict[tuple[str, str], bool] = {}
    build_faults: list[Fault] = []
    budget = 0
    for machine, rule, revision in _revisions(recipe, chance(FAMILY, workload, seed)):
        faults = _faults_in_play(revision, recipe.lengths, admitted, hidden)
        needed = 10 * ceil(recipe.slack * sum(map(len, faults.values())) / 10)
        if not rule:
            budget = max(budget + 30, needed)
            slips = [it for it in faults if it.machine == machine and not it.misreads_rule]
            # A model taken from the build must be plainly wrong, and not just allow one more reason.
            slips = [it for it in slips if faults[it][-1].path or faults[it][-1].allowed == ("ok",)]
            if recipe.faulty_build and slips and (not stages or hidden.random() < 0.5):
                build_faults = [*build_faults, hidden.choice(slips)]
        name = f"revise-{machine}-{len(stages) + 1}" if rule else machine
        stages.append(Stage(name, machine, rule, revision, faults, build_faults, budget))
    first = stages[0]
    return Design(workload, seed, stages, random_walks(first.revision, _sieve_chance(first.revision), first.budget))


def _revisions(recipe: Recipe, random: Random) -> list[tuple[str, str | None, Revision]]:
    rules = {rule: random.random() < 0.5 for machine in LIBRARY for rule in machine.rules}
    revision = Revision(LIBRARY[:1], draw_numbers(random), rules)
    found: list[tuple[str, str | None, Revision]] = [(LIBRARY[0].name, None, revision)]
    additions, revisions = recipe.machines - 1, recipe.revised_rules
    while additions or revisions:
        revised = [rule for _, rule, _ in found]
        open_rules = [(it.name, rule) for it in revision.machines for rule in it.rules if rule not in revised]
        early = additions and len(found) < 3
        if open_rules and not early and random.randrange(additions + revisions) < revisions:
            name, rule = random.choice(open_rules)
            revision, revisions = revision.flipped(rule), revisions - 1
            found.append((name, rule, revision))
        else:
            machine = random.choice(
                [it for it in LIBRARY if it.needs in revision.pages and it not in revision.machines]
            )
            revision, additions = (
                Revision((*revision.machines, machine), revision.numbers, revision.rules),
                additions - 1,
            )
            found.append((machine.name, None, revision))
    return found


def _faults_in_play(
    revision: Revision, lengths: range, admitted: dict[tuple[str, str], bool], hidden: Random
) -> dict[Fault, Witness]:
    """A slip is admitted or not once, when it first has a witness. Misread rules are always in play."""
    walks = random_walks(revision, _sieve_chance(revision), SIEVE_CALLS)
    faults = {}
    for fault in revision.faults():
        key = (fault.machine, fault.name)
        if admitted.get(key, True) and (steps := witness(revision, fault, fault.script)):
            if key not in admitted:
                admitted[key] = fault.misreads_rule or (
                    len(steps) in lengths
                    and hidden.random() >= LEFT_OUT
                    and not any(witness(revision, fault, walk) for walk in walks)
                )
            if admitted[key]:
                faults[fault] = steps
    return faults


def _sieve_chance(revision: Revision) -> Random:
    return Random(repr(revision))
