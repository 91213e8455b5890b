"""What an evening's peak would ask of each service."""

from collections.abc import Iterable
from math import ceil

from milepost.tasks.incident.changes import Change
from milepost.tasks.incident.checks.fleet import Estate, Fleet, Readings, State

# Demand over supply. Nothing fails up to 1, and no verdict rests on what lies between these two.
SAFE = 0.88
DOOMED = 1.1
MORNING = 0.42  # the most traffic while the morning's jobs run, as a share of the peak
_FULL = 0.85  # a remedy adds replicas above this


def at_peak(estate: Estate, state: State, level: float = 1, hour: str | None = "evening") -> Readings:
    fleet = Fleet(estate, state)
    return fleet.step(fleet.demand(level, hour))


def worst(readings: Readings) -> float:
    return max(max(it.cpu, it.workers, it.patience) for it in readings.values())


def above(estate: Estate, services: Iterable[str]) -> list[str]:
    """These, and all that call them by any path."""
    found = set(services)
    for name in reversed(estate["callees"]):
        if not found.isdisjoint(estate["callees"][name]):
            found.add(name)
    return [name for name in estate["callees"] if name in found]


def below(estate: Estate, service: str) -> list[str]:
    found = set(estate["callees"][service])
    for name, callees in estate["callees"].items():
        found.update(callees if name in found else ())
    return sorted(found)


class Resource:
    """One service's CPU or workers. Its strain is worked out on just the part of the estate that bears on it."""

    def __init__(self, estate: Estate, service: str, kind: str) -> None:
        self.service, self.kind = service, kind
        names = above(estate, [service, *(below(estate, service) if kind == "workers" else ())])
        self._callees = {name: [it for it in estate["callees"][name] if it in names] for name in names}
        self._subjects = {*names, *(f"{name}>{it}" for name in names for it in self._callees[name])}
        self._subjects |= {estate["pools"][name] for name in names}

    def strain(self, estate: Estate, state: State) -> float:
        fleet = Fleet({**estate, "callees": self._callees}, state)
        demand = fleet.demand(1, "evening")
        return fleet.cpu(self.service, demand) if self.kind == "cpu" else fleet.step(demand)[self.service].workers

    def may_feel(self, estate: Estate, change: Change) -> bool:
        keys = (estate["gates"].get(key.partition("/")[2], key) for key in (*change.scales, *change.before))
        return any(key.partition("/")[2] in self._subjects for key in keys)


def trimmed(estate: Estate, state: State, growth: float) -> State | None:
    """Like `sized`, but no service keeps a replica that it can spare."""
    cores = {name: it.cpu * state[f"replicas/{name}"] for name, it in at_peak(estate, state, growth).items()}
    least = {f"replicas/{name}": max(1, ceil(need / _FULL)) for name, need in cores.items()}
    return sized(estate, state | least, growth)


def sized(estate: Estate, state: State, growth: float) -> State | None:
    """With replicas added until a day with that much more traffic leaves room everywhere, if replicas can do that."""
    state = dict(state)
    for level, hour in ((1, "evening"), (MORNING, "morning")):
        while short := _short(readings := at_peak(estate, state, level * growth, hour)):
            for name in short:
                state[f"replicas/{name}"] += 1
        if worst(readings) > SAFE:
            return None
    return state


def _short(readings: Readings) -> list[str]:
    """A service that is short of CPU ties up its callers' workers, so it comes first."""
    by_cpu = [name for name, it in readings.items() if it.cpu > _FULL]
    return by_cpu or [name for name, it in readings.items() if it.workers > _FULL]
