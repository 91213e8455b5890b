"""Searches for short schedules. A deadline comes from the best one found, so it can always be met."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import Random

DRAWS = 40
STEPS_PER_JOB = 100

Queues = tuple[tuple[str, str], ...]  # each job with its worker, in an order that can be started


@dataclass(frozen=True)
class Job:
    hours: Mapping[str, int]  # for each worker who may do it
    needs: tuple[str, ...]


@dataclass(frozen=True)
class Schedule:
    hours: int
    queues: Queues


def shortest(rng: Random, jobs: Mapping[str, Job], arrives: Mapping[str, int]) -> list[Schedule]:
    """Distinct schedules, the best first. The best that is drawn is then improved, a job at a time."""
    found = [_draw(rng, jobs, arrives) for _ in range(DRAWS)]
    best = min(found, key=lambda it: it.hours)
    for _ in range(STEPS_PER_JOB * len(jobs)):
        queues = _nudged(rng, jobs, best.queues)
        if (hours := _length(jobs, arrives, queues)) <= best.hours:
            best = Schedule(hours, queues)
    distinct = {tuple(sorted(it.queues, key=lambda pair: pair[1])): it for it in (*found, best)}
    return sorted(distinct.values(), key=lambda it: it.hours)


def critical(jobs: Mapping[str, Job], arrives: Mapping[str, int], schedule: Schedule) -> list[str]:
    """The jobs that can't take an hour more without putting off the end."""

    def slowed(name: str, worker: str) -> dict[str, Job]:
        return {**jobs, name: replace(jobs[name], hours={worker: jobs[name].hours[worker] + 1})}

    return [it[0] for it in schedule.queues if _length(slowed(*it), arrives, schedule.queues) > schedule.hours]


def _length(jobs: Mapping[str, Job], arrives: Mapping[str, int], queues: Queues) -> int:
    free, ends = dict(arrives), dict[str, int]()
    for name, worker in queues:
        job, start = jobs[name], free[worker]
        for need in job.needs:
            start = max(start, ends[need])
        free[worker] = ends[name] = start + job.hours[worker]
    return max(ends.values())


def _nudged(rng: Random, jobs: Mapping[str, Job], queues: Queues) -> Queues:
    """One job gets any place and any worker that it may have."""
    others = list(queues)
    name, _ = others.pop(rng.randrange(len(others)))
    first = max((at + 1 for at, (it, _) in enumerate(others) if it in jobs[name].needs), default=0)
    last = next((at for at, (it, _) in enumerate(others) if name in jobs[it].needs), len(others))
    others.insert(rng.randint(first, last), (name, rng.choice(list(jobs[name].hours))))
    return tuple(others)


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
