"""Draws the services, who calls whom, and how they are sized."""

import tomllib
from math import ceil, exp, log
from pathlib import Path
from random import Random

from milepost.tasks.incident.checks.fleet import CORES, Estate, Fleet, State
from milepost.tasks.kit.templates import Templates

TEMPLATES = Templates(Path(__file__).resolve().parent / "data")
NAMES: dict[str, list[str]] = tomllib.loads(TEMPLATES.render("names.toml", {}))


def draw_estate(random: Random, size: int) -> tuple[Estate, State]:
    fronts, jobs = NAMES["fronts"][: 1 + min(size // 10, 2)], NAMES["jobs"][: min(size // 10, 3)]
    stores = random.sample(NAMES["stores"], max(1, round(size * 0.3)))
    middle = random.sample(NAMES["services"], size - len(fronts) - len(jobs) - len(stores))
    names = [*fronts, *jobs, *middle, *stores]
    pools = NAMES["pools"][: max(2, min(size // 4, 8))]
    estate = Estate(
        callees={name: [] for name in names},
        pools={name: pools[place % len(pools)] for place, name in enumerate(random.sample(names, size))},
        peaks={name: random.randrange(500, 1200, 10) for name in fronts},
        jobs={},
        gates={},
    )
    state: State = {f"pool/{pool}": 1 for pool in pools}
    state |= {f"{key}/{name}": 1 for name in names for key in ("cost", "replicas", "workers", "sample")}
    state |= {f"wait/{name}": random.uniform(4, 30) for name in names}
    for place, name in enumerate([*middle, *stores]):
        _give_callers(random, estate, state, name, [*fronts, *middle[:place]])
    arrivals = {name: it.arrivals for name, it in Fleet(estate, state).step(estate["peaks"]).items()}
    for job in jobs:
        callee = random.choice([*middle[len(middle) // 2 :], *stores])
        _link(random, estate, state, job, callee, rate=1)
        estate["jobs"][job], state[f"evening/{job}"] = round(arrivals[callee] * random.uniform(0.7, 1)), 0
    _size(random, estate, state, arrivals | estate["jobs"])
    return estate, state


def _give_callers(random: Random, estate: Estate, state: State, name: str, callers: list[str]) -> None:
    idle = [caller for caller in callers if caller in estate["peaks"] and not estate["callees"][caller]]
    main = idle[0] if idle else random.choice(callers[-10:])
    _link(random, estate, state, main, name, random.uniform(0.5, 1.3))
    others = [caller for caller in callers if caller != main]
    for caller in random.sample(others, min(len(others), random.choice((0, 1, 1, 2)))):
        dormant = random.random() < 0.25
        _link(random, estate, state, caller, name, random.uniform(0.5, 1) if dormant else random.uniform(0.04, 0.3))
        state[f"share/{caller}>{name}"] = 0 if dormant else 1


def _link(random: Random, estate: Estate, state: State, caller: str, callee: str, rate: float) -> None:
    estate["callees"][caller].append(callee)
    values = {"calls": rate, "share": 1, "timeout": 1e9, "retries": random.choice((0, 1, 1, 2))}
    state |= {f"{key}/{caller}>{callee}": value for key, value in values.items()}


def _size(random: Random, estate: Estate, state: State, arrivals: dict[str, float]) -> None:
    def load() -> float:
        return exp(random.uniform(log(0.08), log(0.42)))

    for name in estate["callees"]:
        replicas = state[f"replicas/{name}"] = random.randint(5, 14)
        state[f"cost/{name}"] = load() * replicas * CORES * 1000 / arrivals[name]
    readings = Fleet(estate, state).step(estate["peaks"])
    for name, callees in estate["callees"].items():
        busy = arrivals[name] * readings[name].latency / 1000
        state[f"workers/{name}"] = max(4, ceil(busy / load() / state[f"replicas/{name}"]))
        state |= {f"timeout/{name}>{callee}": 50 * ceil(readings[callee].latency * 16 / 50) for callee in callees}
