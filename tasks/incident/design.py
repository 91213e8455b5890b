"""Turns a workload and a seed into an estate and its run of incidents, each with its causes and a remedy."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from milepost.records.record import Workload
from milepost.tasks.incident.changes import Change, Site, reverted
from milepost.tasks.incident.checks.fleet import Estate, State
from milepost.tasks.incident.estate import draw_estate
from milepost.tasks.incident.plotting import Draft, Plot, plots, weighed
from milepost.tasks.incident.scheduling import renamed, scheduled, stamped
from milepost.tasks.incident.strain import sized, trimmed
from milepost.tasks.incident.timeline import NIGHT, ROTATION, day_of, onset
from milepost.tasks.kit.seeds import chance, salt

FAMILY = "incident"
GROWTH = 1.2  # of the replayed day's traffic over the incident's


@dataclass(frozen=True)
class Recipe:
    services: int
    incidents: int
    faults: tuple[int, ...]  # each day draws one
    decoys: int  # a day's other changes that have an effect
    idle: int  # and those that have none
    skews: tuple[int, ...]  # in minutes
    strict: bool  # changes ship in trains, and a remedy must size the whole estate


_SKEWS = (0, -60, -40, -20, 20, 40, 60)
RECIPES = {
    Workload.LOW: Recipe(services=4, incidents=3, faults=(1,), decoys=0, idle=4, skews=(0,), strict=False),
    Workload.MEDIUM: Recipe(10, 5, faults=(1, 2, 2, 2), decoys=2, idle=6, skews=(0, 0, -20, 40), strict=False),
    Workload.HIGH: Recipe(25, 10, faults=(2, 3, 3, 4), decoys=9, idle=12, skews=_SKEWS, strict=True),
    Workload.EXTREME: Recipe(50, 15, faults=(3, 4, 5, 5), decoys=9, idle=14, skews=_SKEWS, strict=True),
}


@dataclass(frozen=True)
class Remedy:
    reverts: tuple[Change, ...]
    state: State


@dataclass(frozen=True)
class Incident:
    day: int
    morning: State
    overnight: tuple[Change, ...]  # how the platform team mended the last one
    plot: Plot
    onsets: dict[str, tuple[int, list[str]]]  # of each cause: its minute, and the services that show it
    mend: Remedy  # the platform team's, from which the next day starts
    remedy: Remedy
    by_replicas: Remedy | None  # another, which reverts nothing

    @property
    def date(self) -> str:
        return day_of(self.day)

    @property
    def id(self) -> str:
        return f"outage-{self.date}"

    @property
    def rotation(self) -> Change:
        """Every service logs it, so each pool's clock can be set against the true one."""
        routine = Change("platform", "platform", "Rotate every service's certificate")
        return stamped((routine,), self.day, [ROTATION], first=len(self.overnight) + 1)[0]

    @property
    def most_replicas(self) -> int:
        return max(replicas_in(remedy.state) for remedy in (self.remedy, self.by_replicas) if remedy)


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    skews: dict[str, int]  # by pool
    incidents: tuple[Incident, ...]

    @property
    def estate(self) -> Estate:
        return self.incidents[-1].plot.draft.estate

    def chance(self, purpose: str) -> Random:
        return chance(f"{FAMILY}/{purpose}", self.workload, self.seed)

    def hidden_chance(self, purpose: str) -> Random:
        return Random(f"{salt(FAMILY, self.workload, self.seed)}/{purpose}")


def replicas_in(state: State) -> int:
    return int(sum(number for key, number in state.items() if key.startswith("replicas/")))


def compose(workload: Workload, seed: int) -> Design:
    random, recipe = chance(FAMILY, workload, seed), RECIPES[workload]
    while not (incidents := _history(random, recipe)):
        pass  # that estate ran out of ways to fail
    pools = sorted(set(incidents[0].plot.draft.estate["pools"].values()))
    return Design(workload, seed, {pool: random.choice(recipe.skews) for pool in pools}, incidents)


def _history(random: Random, recipe: Recipe) -> tuple[Incident, ...]:
    draft = Draft(*draw_estate(random, recipe.services), in_force=())
    incidents: list[Incident] = []
    for _ in range(recipe.incidents):
        if not (incident := _incident(random, recipe, draft, incidents)):
            return ()
        incidents.append(incident)
        draft = weighed(_mended(random, incident))
    return tuple(incidents)


def _incident(random: Random, recipe: Recipe, start: Draft, earlier: list[Incident]) -> Incident | None:
    """`start.today` holds the night's changes."""
    day = len(earlier)
    for _ in range(6):
        # The first days have no history to draw on.
        faults = min(random.choice(recipe.faults), 3 + day // 4)
        overnight = stamped(start.today, day, [NIGHT] * len(start.today), first=1)
        morning = Draft(start.estate, start.state, renamed(start.in_force, start.today, overnight))
        found = plots(random, morning, faults, recipe.decoys, recipe.idle)
        for plot in filter(None, (scheduled(random, it, day, len(overnight) + 2, recipe.strict) for it in found)):
            days = [*((it.morning, it.plot.draft.today) for it in earlier), (morning.state, plot.draft.today)]
            onsets = {cause.id: onset(plot.draft.estate, *days[cause.day], cause) for cause in plot.causes}
            reverts = tuple(it for it in plot.causes if not it.needed and it.day == day)
            mend = _remedy(plot.draft, reverts, sized)
            remedy = _remedy(plot.draft, reverts, trimmed) if recipe.strict else mend
            other = None if recipe.strict else _remedy(plot.draft, (), sized)
            if all(services for _, services in onsets.values()) and mend and remedy and (other or recipe.strict):
                return Incident(day, morning.state, overnight, plot, onsets, mend, remedy, other)
        if recipe.strict:
            start = _roomier(random, start)
    return None


def _remedy(
    draft: Draft, reverts: tuple[Change, ...], size: Callable[[Estate, State, float], State | None]
) -> Remedy | None:
    roomy = size(draft.estate, reverted(draft.state, reverts), GROWTH)
    return Remedy(reverts, roomy) if roomy else None


def _mended(random: Random, incident: Incident) -> Draft:
    draft, remedy = incident.plot.draft, incident.mend
    state = reverted(draft.state, remedy.reverts)
    notes = tuple(Change("revert", change.service, f"Reverts {change.id}") for change in remedy.reverts)
    draft = Draft(draft.estate, state, tuple(it for it in draft.in_force if it not in remedy.reverts), notes)
    # The team leaves the last bottleneck more room than it needs.
    key = f"replicas/{incident.plot.bottleneck}"
    return _resized(random, draft, remedy.state | {key: round(1.5 * remedy.state[key])})


def _roomier(random: Random, draft: Draft) -> Draft:
    """Where no service has room for so many faults, a review of capacity gives some more."""
    resized = {change.service for change in draft.today if change.after}
    names = [name for name in draft.estate["callees"] if name not in resized]
    keys = [f"replicas/{name}" for name in random.sample(names, min(len(names), max(1, len(names) // 8)))]
    return _resized(random, draft, draft.state | {key: 2 * draft.state[key] for key in keys})


def _resized(random: Random, draft: Draft, wanted: State) -> Draft:
    return draft.after(
        [
            Site(draft.estate, draft.state, name, None, random).number("replicas", key, wanted[key])
            for name in draft.estate["callees"]
            if wanted[key := f"replicas/{name}"] != draft.state[key]
        ]
    )
