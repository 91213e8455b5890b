"""The graph of releases, the items of each, and its deadline."""

from dataclasses import dataclass, field
from itertools import count
from random import Random

from milepost.records.record import Workload
from milepost.tasks.coordination.checks.patches import UNITS, Record, needs_unit_of
from milepost.tasks.coordination.checks.project import FIX_HOURS, hours_for
from milepost.tasks.coordination.quantities import FIELDS, Catalogue
from milepost.tasks.coordination.scheduling import Job, Schedule, critical, shortest
from milepost.tasks.coordination.slips import misreadings, oversights, wrong_conversions
from milepost.tasks.kit.seeds import chance

FAMILY = "coordination"
TEAMS = ("billing", "customs", "fleet", "pricing", "routing", "warehouse")
RELEASES = (
    *("alder", "aspen", "beech", "birch", "cedar", "elm", "fir", "hazel", "holly", "larch"),
    *("lime", "maple", "oak", "pine", "rowan", "spruce", "willow", "yew"),
)


@dataclass(frozen=True)
class Dial:
    releases: int
    items: int  # new quantities in each
    workers: int
    changes: int  # of contracts, at most, in a release
    undeclared: float  # the share of dependencies that the board leaves out
    slips: int  # wrong patches in a release, or one fewer
    slack: int
    integrations: int
    earlier: int = 0  # quantities that are on main from the start, and in no brief
    subtle: bool = False  # with old names, and faults that take more than the brief to see
    late_arrivals: bool = False


DIALS = {
    Workload.LOW: Dial(3, 2, 2, 1, 0.0, 1, 6, 3),
    Workload.MEDIUM: Dial(5, 3, 3, 1, 0.4, 1, 2, 2, late_arrivals=True),
    Workload.HIGH: Dial(8, 9, 4, 2, 0.5, 4, 0, 1, earlier=24, subtle=True, late_arrivals=True),
    Workload.EXTREME: Dial(15, 10, 5, 3, 0.7, 5, 0, 1, earlier=30, subtle=True, late_arrivals=True),
}


@dataclass
class Release:
    id: str
    parents: list["Release"]
    arrives: dict[str, int]
    items: dict[str, Record] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)  # its items, and earlier ones that must be reworked
    slips: dict[str, list[Record]] = field(default_factory=dict)  # what is wrong with a job's patches, in turn
    contracts: dict[str, int] = field(default_factory=dict)  # the unit of each quantity, once it has shipped
    schedules: list[Schedule] = field(default_factory=list)  # each meets the deadline
    deadline: int = 0

    def builds_on(self) -> list[str]:
        """The quantities of its ancestors."""
        own = [item["quantity"] for parent in self.parents for item in parent.items.values()]
        return list(dict.fromkeys([name for parent in self.parents for name in parent.builds_on()] + own))


class Design:
    def __init__(self, workload: Workload, seed: int) -> None:
        self.workload, self.seed, self.dial = workload, seed, DIALS[workload]
        self._rng: Random = chance(FAMILY, workload, seed)
        self.catalogue = Catalogue(self._rng)
        self.teams = self._rng.sample(TEAMS, self.dial.workers)
        self.workers = {f"worker-{at + 1}": [team, self.teams[at - 1]] for at, team in enumerate(self.teams)}
        self.releases: list[Release] = []
        self._numbers = count(self._rng.randrange(100, 700))
        self._item_of: dict[str, str] = {}  # the one that built each quantity
        self._work: dict[str, Record] = {}  # of every item so far
        self._scales: dict[str, int] = {}
        self.earlier = Release("earlier", [], {})
        for _ in range(self.dial.earlier):
            self._add_quantity(self.earlier, f"ITEM-{next(self._numbers)}", {}, [])
        for name in self._rng.sample(RELEASES, self.dial.releases):
            self.releases.append(self._release(name))

    def _release(self, name: str) -> Release:
        rng, dial = self._rng, self.dial
        arrives = {worker: rng.choice((0, 0, 0, 2, 3, 5)) * dial.late_arrivals for worker in self.workers}
        release = Release(name, self._parents(), arrives | {rng.choice(list(arrives)): 0})
        names = [f"ITEM-{next(self._numbers)}" for _ in range(dial.items + dial.changes)]
        rng.shuffle(names)
        shipped = list(self._scales)
        changed = self._change_contracts(release, names)
        for _ in range(dial.items):
            self._add_quantity(release, names.pop(), changed, shipped)
        release.contracts = dict(self._scales)
        schedules = shortest(rng, release.jobs, release.arrives)
        release.schedules = [it for it in schedules if it.hours <= schedules[0].hours + dial.slack]
        # Fixing a wrong patch at once puts off all that follows by no more than the fix takes.
        release.deadline = schedules[0].hours + dial.slack + FIX_HOURS * dial.slips
        self._spoil_patches(release, shipped)
        return release

    def _spoil_patches(self, release: Release, shipped: list[str]) -> None:
        """Mostly on the critical path, or the hours kept for fixes would be slack."""
        rng, pressed = self._rng, critical(release.jobs, release.arrives, release.schedules[0])
        for _ in range(self.dial.slips - rng.randrange(2)):
            item = rng.choice(pressed if rng.random() < 0.75 else list(release.jobs))
            work = self._work[item]
            quantity, is_new = self.catalogue.quantities[work["quantity"]], work["quantity"] not in shipped
            slips = misreadings(self.catalogue, quantity)
            if self.dial.subtle:
                slips += 2 * wrong_conversions(self.catalogue, quantity, self._scales, 1 if is_new else 100)
                slips += oversights(rng, self.catalogue, quantity, shipped) if is_new else []
            if fresh := [it for it in slips if it not in release.slips.get(item, [])]:
                release.slips.setdefault(item, []).append(rng.choice(fresh))

    def _inherited(self, release: Release) -> list[str]:
        earlier = [] if release is self.earlier else [it["quantity"] for it in self.earlier.items.values()]
        return earlier + release.builds_on()

    def _parents(self) -> list[Release]:
        """Two branches leave the first release. Later ones extend a branch, start one, or join two."""
        done = self.releases
        if len(done) < 3:
            return done[:1]
        tips = [it for it in done if not any(it is parent for other in done for parent in other.parents)]
        if len(done) == self.dial.releases - 1:
            return tips
        if len(tips) > 1 and self._rng.random() < 0.4:
            return self._rng.sample(tips, 2)
        return [self._rng.choice(done[-3:])]

    def _change_contracts(self, release: Release, names: list[str]) -> dict[str, str]:
        """Gives the item that changes each. What reads one is reworked after it, though no board says so."""
        quantities, changed, stale = self.catalogue.quantities, dict[str, str](), dict[str, list[str]]()
        candidates = self._inherited(release)
        for name in self._rng.sample(candidates, len(candidates)):
            readers = [other for other, it in quantities.items() if needs_unit_of(it, name)]
            tangled = name in stale or any(reader in changed for reader in readers)
            if readers and self._scales[name] == 1 and not tangled and len(changed) < self.dial.changes:
                self._scales[name] = max(UNITS[quantities[name]["dimension"]])
                changed[name] = item = names.pop()
                self._add_item(release, item, quantities[name], [], scale=self._scales[name])
                for reader in readers:
                    stale.setdefault(reader, []).append(item)
        for reader, items in stale.items():
            release.jobs[self._item_of[reader]] = self._job(self._work[self._item_of[reader]], items)
        return changed

    def _add_quantity(self, release: Release, item: str, changed: dict[str, str], shipped: list[str]) -> None:
        rng = self._rng
        own = [it["quantity"] for it in release.items.values()]
        inherited = self._inherited(release)
        chained = rng.random() < 0.55 if inherited else len(own) % 2  # the first release's are for later ones to break
        first = rng.choice(own if own and chained else inherited or list(FIELDS))
        aliases = 3 if release is self.earlier else int(self.dial.subtle)
        quantity = self.catalogue.add(rng.choice(self.teams), first, own + inherited, aliases)
        name, inputs = quantity["name"], quantity["inputs"]
        built_here = [self._item_of[it] for it in inputs if it in own and it not in changed]
        needs = built_here + [changed[it] for it in inputs if it in changed and needs_unit_of(quantity, it)]
        self._item_of[name], self._scales[name] = item, 1
        work = self._add_item(release, item, quantity, needs)
        work["after"] = [other for other in built_here if rng.random() >= self.dial.undeclared]
        is_own = self.dial.subtle and rng.random() < 0.6  # ownership allows it, and it breaks main all the same
        victims = [it for it in shipped if (self.catalogue.quantities[it]["team"] == quantity["team"]) == is_own]
        work["meddles"] = rng.choice(victims) if victims and rng.random() < 0.2 else None

    def _add_item(self, release: Release, item: str, quantity: Record, needs: list[str], scale: int = 0) -> Record:
        work = {"quantity": quantity["name"], "team": quantity["team"], "hours": self._rng.randint(3, 9)}
        work |= {"after": [], "scale": scale, "meddles": None}
        release.items[item] = self._work[item] = work
        release.jobs[item] = self._job(work, needs)
        return work

    def _job(self, work: Record, needs: list[str]) -> Job:
        hours = {worker: hours_for(work, teams) for worker, teams in self.workers.items() if work["team"] in teams}
        return Job(hours, tuple(needs))

    def scenario(self) -> Record:
        """What the tools and the checks get."""
        keys = ("id", "arrives", "items", "slips", "contracts", "deadline")
        return {
            "orders": self.catalogue.orders,
            "quantities": self.catalogue.quantities,
            "workers": self.workers,
            "earlier": self.earlier.items,
            "releases": [{key: getattr(release, key) for key in keys} for release in self.releases],
        }
