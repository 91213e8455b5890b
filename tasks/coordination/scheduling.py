"""Searches for short schedules. A deadline comes from the best one found, so it can always be met."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

TRIES = 500


@dataclass(frozen=True)
class Job:
    hours: Mapping[str, int]  # for each worker who may do it
    needs: tuple[str, ...]


@dataclass(frozen=True)
class Schedule:
    hours: int
    queues: tuple[tuple[str, str], ...]  # each job with its worker, in an order that can be started


def shortest(rng: Random, jobs: Mapping[str, Job], arrives: Mapping[str, int]) -> list[Schedule]:
    """Distinct schedules, the best first."""
    drawn = (_draw(rng, jobs, arrives) for _ in range(TRIES))
    distinct = {tuple(sorted(it.queues, key=lambda pair: pair[1])): it for it in drawn}
    return sorted(distinct.values(), key=lambda it: it.hours)


def _draw(rng: Random, jobs: Mapping[str, Job], arrives: Mapping[str, int]) -> Schedule:
    free, ends, queues = dict(arrives), dict[str, int](), []
    waiting = rng.sample(list(jobs), len(jobs))
    while waiting:
        name = next(it for it in waiting if all(need in ends for need in jobs[it].needs))
        waiting.remove(name)
        ready = max((ends[need] for need in jobs[name].needs), default=0)
        finish = {worker: max(ready, free[worker]) + hours for worker, hours in jobs[name].hours.items()}
        _, worker = min((end + rng.randrange(4), worker) for worker, end in finish.items())
        free[worker] = ends[name] = finish[worker]
        queues.append((name, worker))
    return Schedule(max(ends.values()), tuple(queues))
