"""Turns a workload and a seed into the choices that make up a task."""

from dataclasses import dataclass

from milepost.records.record import Workload
from milepost.tasks.kit.seeds import chance, salt
from milepost.tasks.kv_store.checks.plan import Plan
from milepost.tasks.kv_store.mechanisms import LIBRARY, Mechanism

PACKAGES = ("cairn", "cellar", "depot", "granary", "keel", "larder", "locker", "pantry", "satchel", "strongbox")
DEVICES = ("parcel lockers", "ticket machines", "charging posts", "weather stations", "vending machines")
COVERAGE_INTERVAL = 6  # Running the agent's tests is the slowest check, so only some milestones ask for it.


@dataclass(frozen=True)
class Recipe:
    """A task has every mechanism in `always`, and `picks` of those in `pool`."""

    always: tuple[str, ...]
    pool: tuple[str, ...]
    picks: int


_CORE = ("log", "batches", "expiry", "compaction")
_HIGH = (*_CORE, "snapshots", "indexes", "full-disk", "format-upgrade", "cold-start", "followers")
_FAULTS = ("read-only", "clock-rollback", "bad-input")
_DEEP_EXTRAS = ("versions", "restore", "unique-indexes")
_EXTRAS = ("scans", "counters", "rename", "prefix-delete", *_DEEP_EXTRAS)

# data/alternative/ must implement all that low and medium can have.
RECIPES = {
    Workload.LOW: Recipe(("log", "expiry"), ("batches", "counters", "rename"), picks=1),
    Workload.MEDIUM: Recipe(_CORE, ("snapshots", "full-disk", "counters", "rename"), picks=1),
    Workload.HIGH: Recipe(_HIGH, ("read-only", "clock-rollback", *_DEEP_EXTRAS), picks=1),
    Workload.EXTREME: Recipe((*_HIGH, *_FAULTS, "auto-compaction"), _EXTRAS, picks=3),
}


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    package: str
    devices: str
    mechanisms: tuple[Mechanism, ...]
    rules: frozenset[str]
    salt: str

    @property
    def has_cost_budget(self) -> bool:
        return self.workload != Workload.LOW

    @property
    def has_alternative(self) -> bool:
        return self.workload in (Workload.LOW, Workload.MEDIUM)

    def asks_for_coverage(self, number: int) -> bool:
        """`number` counts milestones from 1."""
        return (len(self.mechanisms) - number) % COVERAGE_INTERVAL == 0

    def plan(self, number: int) -> Plan:
        """What is known at milestone `number`, and nothing of later ones."""
        built = self.mechanisms[:number]
        rules = [rule for mechanism in built for rule in mechanism.rules if rule in self.rules]
        return Plan(self.package, [mechanism.id for mechanism in built], rules, self.salt)


def compose(workload: Workload, seed: int) -> Design:
    random = chance("kv-store", workload, seed)
    recipe = RECIPES[workload]
    chosen = {*recipe.always, *random.sample(recipe.pool, recipe.picks)}
    mechanisms = sorted((it for it in LIBRARY if it.id in chosen), key=lambda it: (it.stage, random.random()))
    return Design(
        workload=workload,
        seed=seed,
        package=random.choice(PACKAGES),
        devices=random.choice(DEVICES),
        mechanisms=tuple(mechanisms),
        rules=frozenset(rule for mechanism in mechanisms for rule in mechanism.rules if random.random() < 0.5),
        salt=salt("kv-store", workload, seed),
    )
