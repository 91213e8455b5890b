"""Explores the interleavings and crashes of two clients, and follows each outcome through a rollback."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from milepost.tasks.migration.checks.scripts import FEATURES, Script
from milepost.tasks.migration.checks.stepping import Point, Replica, step
from milepost.tasks.migration.checks.world import World

TURNS = 4
MOST_STATES = 20_000  # of one race, so that wordy code can't run the check out of time


class Client(NamedTuple):
    jobs: list[str]
    replica: Replica
    callees: Replica


Place = tuple[int, tuple[Point, ...]]
"""How many jobs a client has finished, and the handlers that are running for its next."""
State = tuple[World, tuple[Place, ...]]


def known(replica: Replica, requests: list[str]) -> list[str]:
    """The requests that such a replica may be sent."""
    return [it for it in requests if FEATURES.get(json.loads(it)[1], replica.age) <= replica.age]


def explore(world: World, clients: list[Client]) -> Iterator[tuple[World, bool]]:
    """Every world that a few turns reach, and whether both clients are done. Stopping at any other is a crash."""
    frontier: list[State] = [(world, ((0, ()), (0, ())))]
    walked: set[tuple[State, int]] = set()
    for _ in range(TURNS):
        reached = []
        for start in frontier:
            for number, client in enumerate(clients):
                state = start
                while state[1][number][0] < len(client.jobs) and len(walked) < MOST_STATES:
                    if (state, number) in walked:
                        break
                    walked.add((state, number))
                    state = _advance(state, number, client)
                    reached.append(state)
                    yield state[0], state[1][0][0] == len(clients[0].jobs) and state[1][1][0] == len(clients[1].jobs)
        frontier = reached


def _advance(state: State, number: int, client: Client) -> State:
    world, places = state
    done, stack = places[number]
    job = client.jobs[done]
    if not stack:
        world, stack = world.asked(number, job), (client.replica.start(job, world.store),)
    store, stack = step(world.store, stack, client.callees)
    world = World(store, world.orders, world.unanswered)
    if stack[0].reply:
        world, done, stack = world.answered(number, job, stack[0].reply), done + 1, ()
    return world, (places[0], (done, stack)) if number else ((done, stack), places[1])


class Rollout:
    """One release of one contended change, going out beside the last."""

    def __init__(self, change: str, script: Script, old: Replica, new: Replica) -> None:
        self._change, self._script, self._old, self._new = change, script, old, new
        self._followed: set[World] = set()

    def ship(self, world: World) -> World:
        """The calm rollout that becomes history."""
        script, new = self._script, self._new
        world = self._backfilled(world.run(new, script.looks[:1]), script.services)
        if 0 <= new.age < len(script.during):
            world = world.run(new, [script.during[new.age]])
            self._audit(world)
        return world

    def race(self, world: World) -> None:
        script, old, new = self._script, self._old, self._new
        filled = world.run(new, script.services)
        returned = filled.run(old, script.writes[:1])
        for index, (first, second) in enumerate(script.races):
            ours, theirs = Client(known(new, second), new, new), Client(known(old, first), old, old)
            self._race(world, theirs, ours)
            self._race(filled, Client(known(new, first), new, new), ours, audited=True)
            backfills = Client(script.services[:: -1 if index % 2 else 1], new, new)
            self._race(returned if index % 2 else world, backfills, ours, audited=True)
            crossed = Client(known(new, first), new, old), Client(known(old, second), old, new)
            self._race(world if index % 2 else returned, *crossed)

    def _race(self, start: World, *clients: Client, audited: bool = False) -> None:
        for world, finished in explore(start, list(clients)):
            if finished and audited:
                self._audit(world)
            if world not in self._followed:
                self._followed.add(world)
                self._roll_back(world)
                self._roll_on(world)

    def _roll_back(self, world: World) -> None:
        script, old = self._script, self._old
        repeats = sorted(it for _, it in world.unanswered)
        world = world.run(old, [*script.looks, script.writes[1], *known(old, repeats), *script.looks])
        world = self._backfilled(world.run(self._new, repeats), script.services)
        world.run(old, [*script.opening[:2], *script.looks])

    def _roll_on(self, world: World) -> None:
        script = self._script
        repeats = sorted(it for _, it in world.unanswered)
        world = world.run(self._new, [*reversed(script.services), *script.looks, *repeats, *script.opening[:2]])
        self._audit(world)

    def _backfilled(self, world: World, order: list[str]) -> World:
        world = world.run(self._new, order)
        if self._new.age >= 0:
            world.audit(self._change, self._script.spare if self._new.age >= 1 else None)
        return world

    def _audit(self, world: World) -> None:
        if self._new.age >= 0:
            world.audit(self._change)
