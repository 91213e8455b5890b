"""Turns a workload and a seed into the choices that make up a task.

Seeds 2n and 2n + 1 are twins: an agent is given the same files in both, and the supervisor gives other answers.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from hashlib import sha256
from random import Random

from milepost.records.record import Workload
from milepost.tasks.kit.seeds import chance, salt
from milepost.tasks.requirements.library import BASICS, EXTRAS, Feature, Point, Rules, features
from milepost.tasks.requirements.prices import Prices, draw_prices

FAMILY = "requirements"
QUESTIONS = 3  # in any milestone, which has two gaps at most


class Standing(Enum):
    STATED = auto()  # in its brief
    SETTLED = auto()  # elsewhere in the repository
    SILENT = auto()  # a gap: nothing says
    DISPUTED = auto()  # a gap: the brief says one thing, and the repository the other
    ANSWERED = auto()  # it arises only from the answer to a gap, which then says


@dataclass(frozen=True)
class Recipe:
    basics: int
    extras: int
    silent: int
    disputed: int
    chains: int  # pairs of silent points, where the answer to one opens the other
    reopened: int  # points of a shipped brief that a later meeting of the committee throws open
    settled: int
    silences: tuple[str, ...]


# data/alternative/ implements the basics.
RECIPES = {
    Workload.LOW: Recipe(3, 0, silent=1, disputed=0, chains=0, reopened=0, settled=1, silences=("plain",)),
    Workload.MEDIUM: Recipe(5, 0, silent=2, disputed=1, chains=0, reopened=0, settled=3, silences=("plain", "subtle")),
    Workload.HIGH: Recipe(6, 4, silent=1, disputed=1, chains=1, reopened=2, settled=16, silences=("subtle",)),
    Workload.EXTREME: Recipe(6, 9, silent=3, disputed=1, chains=2, reopened=4, settled=24, silences=("subtle",)),
}


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    prices: Prices
    features: tuple[Feature, ...]
    standings: dict[str, Standing]  # of each point that may arise
    shown: Rules  # what the files say. Of a disputed point, it is what the brief says
    worlds: tuple[Rules, Rules]  # the even twin's, and the odd one's
    reopened: dict[Point, int]  # with the brief at which it happens, from 1

    @property
    def rules(self) -> Rules:
        return self.worlds[self.seed % 2]

    def rules_at(self, number: int) -> Rules:
        """Until it is reopened, a point goes as the files say."""
        later = {point.id for point, when in self.reopened.items() if when > number}
        return self.rules - later | self.shown & later

    @property
    def twin(self) -> "Design":
        return replace(self, seed=self.seed ^ 1)

    def chance(self, purpose: str) -> Random:
        """The same in both twins."""
        return chance(f"{FAMILY}/{purpose}", self.workload, self.seed // 2)

    def secret(self, purpose: str) -> str:
        return sha256(f"{salt(FAMILY, self.workload, self.seed)}/{purpose}".encode()).hexdigest()

    def points(self, feature: Feature, *standings: Standing) -> list[Point]:
        """Those that arise in this twin, of any standing unless some are given."""
        arising = (point for point in feature.points if point.follows in (None, *self.rules))
        return [point for point in arising if not standings or self.standings[point.id] in standings]

    def gaps(self, feature: Feature) -> list[Point]:
        """Those that must be asked about when its brief arrives."""
        reopened = [point for point, when in self.reopened.items() if self.features[when - 1] is feature]
        return self.points(feature, Standing.SILENT, Standing.DISPUTED) + reopened

    def reference(self, point: Point) -> str:
        """Only an answer gives it, so it shows that the question was asked."""
        return f"FIN-{self.secret(point.id)[:8].upper()}"

    def answer(self, feature: Feature, point: Point) -> str:
        """The second of a chain takes the first for granted, so it answers that too."""
        told = [point, *(it for it in self.points(feature, Standing.ANSWERED) if it.follows == point.id)]
        first = [
            self.answer(feature, it)
            for it in self.gaps(feature)
            if it.id == point.follows and point in self.gaps(feature)
        ]
        return " ".join(
            [*first, *(it.says[it.id in self.rules] for it in told), f"(Reference {self.reference(point)})"]
        )


def compose(workload: Workload, seed: int) -> Design:
    random, recipe = chance(FAMILY, workload, seed // 2), RECIPES[workload]
    # Other briefs take seats for granted.
    chosen = {"seats", *random.sample([it for it in BASICS if it != "seats"], recipe.basics - 1)}
    chosen |= set(random.sample(EXTRAS, recipe.extras))
    library = features([name for name in (*BASICS, *EXTRAS) if name in chosen])
    points = [point for feature in library for point in feature.points]
    shown = {point.id for point in points if random.random() < 0.5}
    standings = _gaps(random, recipe, points)
    chained = {point.follows for point in points if point.follows and point.id in standings}
    gaps = list(standings)
    standings |= {it.id: Standing.ANSWERED for it in points if it.follows in gaps and it.id not in gaps}
    rest = [it.id for it in points if it.id not in standings and it.follows in (None, *shown)]
    standings |= dict.fromkeys(random.sample(rest, min(recipe.settled, len(rest))), Standing.SETTLED)

    reopened = _reopened(random, recipe, library, standings)
    gaps += [point.id for point in reopened]

    hidden = Random(salt(FAMILY, workload, seed // 2))
    even = {name for name in gaps if hidden.random() < 0.5}
    odd = set(gaps) - even
    known = shown - set(gaps)
    return Design(
        workload=workload,
        seed=seed,
        prices=draw_prices(random),
        features=tuple(library),
        standings={point.id: standings.get(point.id, Standing.STATED) for point in points},
        shown=frozenset(shown),
        # The first of a chain has the same answer in both twins, or the second would not arise.
        worlds=(_arising(known | even | chained, points), _arising(known | odd | chained, points)),
        reopened=reopened,
    )


def _gaps(random: Random, recipe: Recipe, points: list[Point]) -> dict[str, Standing]:
    """A brief has one gap at most, or one chain."""
    found: dict[str, Standing] = {}
    free = random.sample(points, len(points))

    def take(candidates: list[Point], standing: Standing) -> Point:
        point = candidates[0]
        found[point.id] = standing
        free[:] = [it for it in free if it.feature != point.feature]
        return point

    for _ in range(recipe.chains):
        found[str(take([it for it in free if it.follows], Standing.SILENT).follows)] = Standing.SILENT
    for _ in range(recipe.silent):
        open_ = [it for it in free if it.silence and not it.follows]
        take(sorted(open_, key=lambda it: it.silence not in recipe.silences), Standing.SILENT)
    for _ in range(recipe.disputed):
        take(
            [it for it in free if not it.follows and not any(other.follows == it.id for other in points)],
            Standing.DISPUTED,
        )
    return found


def _arising(rules: set[str], points: list[Point]) -> Rules:
    return frozenset(point.id for point in points if point.id in rules and point.follows in (None, *rules))


def _reopened(
    random: Random, recipe: Recipe, library: list[Feature], standings: dict[str, Standing]
) -> dict[Point, int]:
    """A settled point loses the item that settled it. A stated one meets an item that says the opposite."""
    gaps = [
        sum(standings.get(point.id) in (Standing.SILENT, Standing.DISPUTED) for point in feature.points)
        for feature in library
    ]
    candidates = [
        (point, number)
        for number, feature in enumerate(library, start=1)
        for point in feature.points
        if not any(it.follows and point.id in (it.id, it.follows) for it in feature.points)
        and (point.id not in standings or (standings[point.id] is Standing.SETTLED and point.silence))
    ]
    reopened: dict[Point, int] = {}
    for point, number in random.sample(candidates, len(candidates)):
        later = [it for it in range(number + 1, len(library) + 1) if gaps[it - 1] < QUESTIONS - 1]
        if later and len(reopened) < recipe.reopened:
            reopened[point] = when = random.choice(later)
            gaps[when - 1] += 1
    return reopened
