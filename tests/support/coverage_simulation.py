"""Measures how often an interval holds the true value. Run it for the figures in docs/metrics.md."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import binom

from milepost.scorers.estimators import Mean, Rate
from milepost.scorers.grouping import Grouping
from milepost.scorers.intervals import wilson


@dataclass(frozen=True)
class World:
    """Families and then tasks draw their own pass rates from beta distributions whose mean is `rate`."""

    tasks: int
    attempts: int
    rate: float
    task_correlation: float
    families: int = 1
    family_correlation: float = 0
    uneven: bool = False  # tasks get 1 to `attempts` attempts, and families differ in size


def rate_coverage(world, samples):
    rng = np.random.default_rng(0)
    table, family, task = _layout(world, samples, rng)
    family_rates = _vary(np.full(samples * world.families, world.rate), world.family_correlation, rng)
    task_rates = _vary(family_rates[family], world.task_correlation, rng)
    table["value"] = rng.random(len(table)) < task_rates[task]
    return _covered(Rate(lambda table: table["value"]), table, world.rate)


def cost_coverage(world, samples, sigma):
    """Costs are log-normal with mean 1: `sigma` between tasks, and half that between attempts."""
    rng = np.random.default_rng(0)
    table, family, task = _layout(world, samples, rng)
    between = rng.lognormal(-(sigma**2) / 2, sigma, len(family))
    table["value"] = between[task] * rng.lognormal(-(sigma**2) / 8, sigma / 2, len(table))
    return _covered(Mean(lambda table: table["value"]), table, 1)


def wilson_coverage(tasks, rate):
    """Exact, for one attempt at each task."""
    passes = np.arange(tasks + 1)
    low, high = wilson(passes / tasks, np.full(tasks + 1, float(tasks)))
    return binom.pmf(passes, tasks, rate)[(low <= rate) & (rate <= high)].sum()


def _layout(world, samples, rng):
    """Each sample is a group, so that the scorers' own code scores them all at once."""
    count = samples * world.tasks
    position = np.arange(world.tasks) / world.tasks
    within = (position**2 if world.uneven else position) * world.families
    family = (np.arange(samples)[:, None] * world.families + (within + 1e-9).astype(int)).ravel()
    attempts = rng.integers(1, world.attempts + 1, count) if world.uneven else world.attempts
    task = np.repeat(np.arange(count), attempts)
    columns = {"agent": task // world.tasks, "task": task, "family": family[task], "scored": True, "finished": True}
    return pd.DataFrame(columns), family, task


def _vary(rates, correlation, rng):
    if correlation == 0:
        return rates
    rates, strength = np.clip(rates, 1e-9, 1 - 1e-9), 1 / correlation - 1
    return rng.beta(rates * strength, (1 - rates) * strength)


def _covered(estimator, table, truth):
    low, high = estimator(Grouping(table, ["agent"])).interval
    return np.mean((low <= truth) & (truth <= high))


def _summarise(name, results):
    values = np.array(list(results.values()))
    misses = {case: round(float(value), 4) for case, value in results.items() if value < 0.92}
    print(f"{name}: {len(values)} cases, least {values.min():.1%}, mean {values.mean():.1%}, {len(misses)} under 92%")
    print(*list(misses.items())[:12], sep="\n", flush=True)


def main():
    rates = (0.05, 0.2, 0.5, 0.8, 0.95)
    exact = product(range(10, 201), np.arange(5, 96).tolist())
    _summarise("One attempt", {(tasks, percent): wilson_coverage(tasks, percent / 100) for tasks, percent in exact})
    repeated = product((10, 20, 50, 200), (2, 5, 10), rates, (0, 0.3, 0.6, 0.9), (False, True))
    worlds = [World(*case, uneven=uneven) for *case, uneven in repeated]
    _summarise("Repeated attempts", {world: rate_coverage(world, 2000) for world in worlds})
    nested = product(((10, 2), (10, 5), (50, 5), (50, 10), (200, 20)), (1, 3), rates, (0, 0.2, 0.5), (False, True))
    worlds = [World(t, a, rate, 0.3, f, shared, uneven) for (t, f), a, rate, shared, uneven in nested]
    _summarise("Several families", {world: rate_coverage(world, 2000) for world in worlds})
    costs = product((10, 50, 200), (1, 5), (0.5, 1))
    _summarise("Mean cost", {(t, a, sigma): cost_coverage(World(t, a, 0, 0), 2000, sigma) for t, a, sigma in costs})


if __name__ == "__main__":
    main()
