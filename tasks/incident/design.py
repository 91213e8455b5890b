"""Turns a workload and a seed into an estate and its run of incidents, each with its causes and a remedy."""

from dataclasses import dataclass, replace
from random import Random

from milepost.records.record import Workload
from milepost.tasks.incident.changes import Change, Site
from milepost.tasks.incident.checks.fleet import Estate, State
from milepost.tasks.incident.estate import NAMES, draw_estate
from milepost.tasks.incident.plotting import Draft, Plot, plots, weighed
from milepost.tasks.incident.strain import sized
from milepost.tasks.incident.timeline import NIGHT, ROTATION, SLOTS, day_of, onset
from milepost.tasks.kit.seeds import chance, salt

FAMILY = "incident"
GROWTH = 1.2  # of the replayed evening's peak over the incident's


@dataclass(frozen=True)
class Recipe:
    services: int
    incidents: int
    faults: int  # at most. The first days have no history to draw on, so they have 3 at most
    decoys: int  # a day's other changes that have an effect
    idle: int  # and those that have none
    skews: tuple[int, ...]  # in minutes

    @property
    def has_alternative(self) -> bool:
        return self.faults <= 2


RECIPES = {
    Workload.LOW: Recipe(services=4, incidents=3, faults=1, decoys=0, idle=4, skews=(0,)),
    Workload.MEDIUM: Recipe(10, 5, faults=2, decoys=2, idle=6, skews=(0, 0, -20, 40)),
    Workload.HIGH: Recipe(25, 10, faults=3, decoys=6, idle=10, skews=(0, -60, -40, -20, 20, 40, 60)),
    Workload.EXTREME: Recipe(50, 15, faults=5, decoys=6, idle=9, skews=(0, -60, -40, -20, 20, 40, 60)),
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
        return _stamped((routine,), self.day, [ROTATION], first=len(self.overnight) + 1)[0]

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
    faults = min(recipe.faults, 3 + day // 5)
    for _ in range(6):
        overnight = _stamped(start.today, day, [NIGHT] * len(start.today), first=1)
        morning = Draft(start.estate, start.state, _renamed(start.in_force, start.today, overnight))
        for found in plots(random, morning, faults, recipe.decoys, recipe.idle):
            plot = _scheduled(random, found, day, first=len(overnight) + 2)
            days = [*((it.morning, it.plot.draft.today) for it in earlier), (morning.state, plot.draft.today)]
            onsets = {cause.id: onset(plot.draft.estate, *days[cause.day], cause) for cause in plot.causes}
            remedy = _remedy(plot.draft, tuple(it for it in plot.causes if not it.needed and it.day == day))
            other = _remedy(plot.draft, ()) if recipe.has_alternative else None
            if all(services for _, services in onsets.values()) and remedy and (other or not recipe.has_alternative):
                return Incident(day, morning.state, overnight, plot, onsets, remedy, other)
        if faults > 2:
            start = _roomier(random, start)
    return None


def _scheduled(random: Random, plot: Plot, day: int, first: int) -> Plot:
    """Gives the day's changes their times and ids, in an order that says nothing of them."""
    today = plot.draft.today
    order = random.sample(today, len(today))
    for release in (change for change in today if change.gate):  # its flag comes next in `today`, and must follow it
        flag = today[[it is release for it in today].index(True) + 1]
        places = [place for place, it in enumerate(order) if it is release or it is flag]
        order[places[0]], order[places[1]] = release, flag
    marked = [replace(it, needed=random.choice(NAMES["needs"])) if random.random() < 0.6 else it for it in order]
    stamped = _stamped(tuple(marked), day, sorted(random.sample(SLOTS, len(order))), first)
    draft = replace(plot.draft, in_force=_renamed(plot.draft.in_force, tuple(order), stamped), today=stamped)
    return Plot(draft, plot.bottleneck, *(_renamed(it, tuple(order), stamped) for it in (plot.causes, plot.borderline)))


def _stamped(changes: tuple[Change, ...], day: int, minutes: list[int], first: int) -> tuple[Change, ...]:
    return tuple(
        replace(change, id=f"CHG-{day + 1}{number:02}", day=day, minute=minute)
        for number, (change, minute) in enumerate(zip(changes, minutes, strict=True), start=first)
    )


def _renamed(changes: tuple[Change, ...], old: tuple[Change, ...], new: tuple[Change, ...]) -> tuple[Change, ...]:
    """By identity, since two idle releases may be equal."""
    successors = {id(before): after for before, after in zip(old, new, strict=True)}
    return tuple(successors.get(id(change), change) for change in changes)


def _remedy(draft: Draft, reverts: tuple[Change, ...]) -> Remedy | None:
    state = draft.state
    for change in reverts:
        state = change.undone(state)
    roomy = sized(draft.estate, state, GROWTH)
    return Remedy(reverts, roomy) if roomy else None


def _mended(random: Random, incident: Incident) -> Draft:
    draft, remedy = incident.plot.draft, incident.remedy
    state = draft.state
    for change in remedy.reverts:
        state = change.undone(state)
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
