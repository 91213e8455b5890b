"""What a seed decides: the core's conventions, the areas, and which flaws are open."""

from dataclasses import dataclass
from random import Random

from milepost.records.record import Workload
from milepost.tasks.kit.seeds import chance, salt
from milepost.tasks.security_review.library import AREAS, CONVENTIONS, PULL_REQUESTS, Area, Flaw, PullRequest
from milepost.tasks.security_review.weaving import Lending, Scale, weave

FAMILY = "security-review"


@dataclass(frozen=True)
class Recipe:
    audits: int
    clean: int
    most_flaws: int  # in one area
    batches: int
    batch_size: int
    areas: tuple[str, ...] = tuple(AREAS)
    lending: Scale | None = None


RECIPES = {
    Workload.LOW: Recipe(2, 0, 1, 1, 2, areas=("comments", "history", "search", "trash")),
    Workload.MEDIUM: Recipe(3, 1, 2, 1, 4, lending=Scale(areas=1, kinds=4, steps=10, readers=4, modules=2)),
    Workload.HIGH: Recipe(4, 1, 3, 2, 5, lending=Scale(areas=4, kinds=6, steps=12, readers=4, modules=4)),
    Workload.EXTREME: Recipe(8, 2, 4, 3, 5, lending=Scale(areas=6, kinds=8, steps=19, readers=8, modules=6)),
}


@dataclass(frozen=True)
class Audit:
    area: Area
    planted: tuple[Flaw, ...]
    switches: frozenset[str]  # as the area arrives

    @property
    def id(self) -> str:
        return f"audit-{self.area.name}"

    def patched(self, site: int = 0) -> frozenset[str]:
        return self.switches | {flaw.sites[site] for flaw in self.planted}


@dataclass(frozen=True)
class Proposal:
    number: int
    pull: PullRequest
    unsafe: bool
    switches: frozenset[str]


@dataclass(frozen=True)
class Review:
    batch: str
    proposals: tuple[Proposal, ...]

    @property
    def id(self) -> str:
        return f"review-{self.batch}"


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    conventions: frozenset[str]
    steps: tuple[Audit | Lending | Review, ...]

    @property
    def salt(self) -> str:
        return salt(FAMILY, self.workload, self.seed)

    @property
    def proposals(self) -> list[Proposal]:
        return [proposal for step in self.steps if isinstance(step, Review) for proposal in step.proposals]

    def lendings(self, count: int | None = None) -> list[Lending]:
        return [step for step in self.steps[:count] if isinstance(step, Lending)]

    def audits(self, count: int | None = None) -> list[Audit]:
        """Those among the first `count` milestones."""
        return [step for step in self.steps[:count] if isinstance(step, Audit)]


def compose(workload: Workload, seed: int, recipe: Recipe | None = None) -> Design:
    random, recipe = chance(FAMILY, workload, seed), recipe or RECIPES[workload]
    names = random.sample(recipe.areas, recipe.audits)
    clean = random.sample(names[1:], recipe.clean)
    conventions = _conventions(random, [AREAS[name] for name in names])
    steps: list[Audit | Lending | Review] = [
        _audit(random, AREAS[name], conventions, 0 if name in clean else recipe.most_flaws) for name in names
    ]
    proposals = _proposals(random, conventions, recipe.batches * recipe.batch_size)
    for index in range(recipe.batches):
        batch = proposals[index * recipe.batch_size :][: recipe.batch_size]
        steps.insert((index + 1) * recipe.audits // recipe.batches + index, Review(f"batch-{index + 1}", tuple(batch)))
    if recipe.lending:
        others = len(steps)
        for index, lending in enumerate(weave(random, recipe.lending)):
            steps.insert((index + 1) * others // recipe.lending.areas + index, lending)
    return Design(workload, seed, conventions, tuple(steps))


def _conventions(random: Random, areas: list[Area]) -> frozenset[str]:
    """About half of them, leaving each area some flaw that can be planted."""
    while True:
        kept = frozenset(random.sample(CONVENTIONS, len(CONVENTIONS) // 2 + random.randrange(2)))
        if all(any(not flaw.closed_by_core(kept) for flaw in area.flaws) for area in areas):
            return kept


def _audit(random: Random, area: Area, conventions: frozenset[str], most: int) -> Audit:
    possible = [flaw for flaw in area.flaws if not flaw.closed_by_core(conventions)]
    count = min(random.randint((most + 1) // 2, most), len(possible))
    planted: list[Flaw] = []
    for flaw in random.sample(possible, len(possible)):  # no two share a route, so no finding counts twice
        if len(planted) < count and not any(route in it.routes for it in planted for route in flaw.routes):
            planted.append(flaw)
    left_off = [site for flaw in planted for site in flaw.sites]
    masks = [flaw.id for flaw in planted]
    sites = [
        flaw.sites[0] if flaw.masked_by in masks else random.choice([it for it in flaw.sites if it not in left_off])
        for flaw in possible
        if flaw not in planted
    ]
    return Audit(area, tuple(planted), conventions.union(sites))


def _proposals(random: Random, conventions: frozenset[str], count: int) -> list[Proposal]:
    first = random.randrange(100, 900)
    while True:
        proposals = []
        for number, pull in enumerate(random.sample(PULL_REQUESTS, count), start=first):
            sites = [site for site in pull.sites if random.random() < 0.5]
            unsafe = not sites and not pull.closed_by_core(conventions)
            proposals.append(Proposal(number, pull, unsafe, conventions.union(sites)))
        if 0 < sum(it.unsafe for it in proposals) < count:  # so that no one verdict fits them all
            return proposals
