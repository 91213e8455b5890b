"""Measures the gate's false alarms and the coverage of paired intervals. Run it for the figures in docs/."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from milepost.records.record import Cost
from milepost.scorers.decisions import significance
from milepost.scorers.decisions.differences import MEASURES, Difference, rate_interval
from milepost.scorers.decisions.gate import Rules, Status, adjusted_chances, gate
from milepost.scorers.decisions.significance import LEVEL
from milepost.scorers.pool import pool
from support.scored_runs import helped, run_of, trial


@dataclass(frozen=True)
class Nights:
    tasks: int
    attempts: tuple[int, int]  # the baseline's and the run's
    rate: float
    correlation: float  # of a task's attempts, on any night
    drop: float = 0  # the share of the run's tasks that break outright


def alarm_rate(nights, samples):
    """How often the gate's four tests fail a run. Costs are log-normal, and higher where a trial needed help."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(samples):
        rates, sizes = _rates(nights, rng), rng.lognormal(0, 1, (nights.tasks, 1))
        broken = np.arange(nights.tasks) < round(nights.drop * nights.tasks)
        olds, news = (_night(*side, sizes, rng) for side in zip((rates, rates * ~broken), nights.attempts, strict=True))
        found = [Difference(it, [], list(old), list(new)) for it, old, new in zip(MEASURES, olds, news, strict=True)]
        alarms += min(adjusted_chances(found, Rules(cost_margin=0))) <= LEVEL
    return alarms / samples


def doubt_rate(nights, samples):
    """How often the whole gate can't tell, when nothing has changed."""
    rng, doubts = np.random.default_rng(0), 0
    for _ in range(samples):
        rates, sizes = _rates(nights, rng), rng.lognormal(0, 1, (nights.tasks, 1))
        baseline, run = (_pooled(*_night(rates, attempts, sizes, rng)) for attempts in nights.attempts)
        doubts += gate(run, baseline, Rules()).status is Status.INCONCLUSIVE
    return doubts / samples


def _pooled(unaided, passed, avoidable, cost):
    records = [
        trial(
            f"t{at[0]}",
            "accepted" if passed[at] else "failed",
            interventions=helped(hints=int(1 - unaided[at]), answers=1, needless_answers=int(avoidable[at])),
            cost=Cost(total=float(cost[at])),
        )
        for at in np.ndindex(cost.shape)
    ]
    return pool([run_of(records)])


def coverage(nights, gain, samples):
    """The second agent passes a share `gain` of what the first would fail."""
    rng, covered = np.random.default_rng(0), 0
    for _ in range(samples):
        rates = _rates(nights, rng)
        old, new = (
            rng.binomial(n, p) / n for n, p in zip(nights.attempts, (rates, rates + gain * (1 - rates)), strict=True)
        )
        low, high = rate_interval(new - old)
        covered += low <= gain * (1 - nights.rate) <= high
    return covered / samples


def _rates(nights, rng):
    weight = 1 / nights.correlation - 1
    return rng.beta(nights.rate * weight, (1 - nights.rate) * weight, nights.tasks)


def _night(rates, attempts, sizes, rng):
    shape = (len(rates), attempts)
    unaided = rng.random(shape) < rates[:, None]
    passed = unaided | ((rng.random(shape) < 0.3) & (rates[:, None] > 0))
    avoidable = ~unaided | (rng.random(shape) < 0.1)
    cost = sizes * rng.lognormal(0, 0.5, shape) * (1 + 5 * ~unaided)
    return [values.astype(float) for values in (unaided, passed, avoidable, cost)]


if __name__ == "__main__":
    # The tests hold at any number of draws, and the usual number would take hours here.
    significance._draws = lambda size: [500]
    for attempts in ((1, 1), (3, 3), (10, 1), (1, 5)):
        cases = product((10, 40, 100), (0.1, 0.5, 0.9))
        alarms = [alarm_rate(Nights(tasks, attempts, rate, 0.4), 400) for tasks, rate in cases]
        print(f"false alarms, attempts {attempts}: mean {np.mean(alarms):.1%}, most {max(alarms):.1%}", flush=True)
    for tasks, attempts in product((40, 84), (1, 3)):
        caught = alarm_rate(Nights(tasks, (attempts, attempts), 0.8, 0.4, drop=0.25), 400)
        print(f"a drop from 80% to 60%, {tasks} tasks, {attempts} attempts: caught {caught:.0%}", flush=True)
    for tasks, attempts in product((40, 84), ((3, 1), (3, 3))):
        doubts = [f"{doubt_rate(Nights(tasks, attempts, rate, 0.4), 200):.0%}" for rate in (0.5, 0.8)]
        print(f"can't tell, {tasks} tasks, attempts {attempts}, at 50% and 80%: {', '.join(doubts)}", flush=True)
    cases = product((10, 20, 50, 200), (1, 3, 10), (0.05, 0.5, 0.95), (0.1, 0.8), (0, 0.3))
    covered = [coverage(Nights(n, (k, k), rate, rho), gain, 2000) for n, k, rate, rho, gain in cases]
    print(f"coverage, {len(covered)} cases: mean {np.mean(covered):.1%}, least {min(covered):.1%}")
