"""A contended store, beside every order of its requests that the replies so far still allow."""

import json
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from milepost.tasks.migration.checks.books import apply
from milepost.tasks.migration.checks.cluster import OutageError
from milepost.tasks.migration.checks.runtime import canonical
from milepost.tasks.migration.checks.stepping import SERVICES, Replica, Store, step

SPARE_CHARACTERS = 80
Open = frozenset[tuple[int, str]]
"""A request or a reply for each of some clients."""
Orders = frozenset[tuple[str, Open]]
"""For each order: the model's rows, and the replies owed to open requests that have already taken effect."""


class World(NamedTuple):
    store: Store = frozenset()
    orders: Orders = frozenset({("{}", frozenset())})
    unanswered: Open = frozenset()

    def asked(self, client: int, job: str) -> "World":
        return self if job in SERVICES else World(self.store, self.orders, self.unanswered | {(client, job)})

    def answered(self, client: int, job: str, reply: str) -> "World":
        if job in SERVICES:
            return self
        orders = _allowing(self.orders, self.unanswered, (client, reply))
        if not orders:
            raise OutageError("the shop gave a wrong answer")
        return World(self.store, orders, self.unanswered - {(client, job)})

    def run(self, replica: Replica, jobs: Iterable[str]) -> "World":
        """Each job alone, from start to end."""
        world = self
        for job in jobs:
            store, reply = _alone(world.store, replica, job)
            world = World(store, world.orders, world.unanswered).asked(-1, job).answered(-1, job, reply)
        return world

    def audit(self, change: str, spare: list[str] | None = None) -> None:
        """With `spare`, the further rows that may exist, nothing of the old form may be left."""
        if not any(_conforms(self.store, book, spare if spare is None else tuple(spare)) for book, _ in self.orders):
            raise OutageError(f"the audit found that `{change}` is not as the programme requires by now")


@cache
def _alone(store: Store, replica: Replica, job: str) -> tuple[Store, str]:
    store, stack = step(store, (replica.start(job, store),), replica)
    while not stack[0].reply:
        store, stack = step(store, stack, replica)
    return store, stack[0].reply


@cache
def _allowing(orders: Orders, unanswered: Open, heard: tuple[int, str]) -> Orders:
    found, pending = set(), list(orders)
    while pending:
        book, owed = pending.pop()
        served = dict(owed)
        if heard in owed:
            found.add((book, owed - {heard}))
        elif heard[0] not in served:
            for client, request in unanswered:
                if client not in served:
                    after, reply = apply(book, request)
                    pending.append((after, owed | {(client, reply)}))
    return frozenset(found)


@cache
def _conforms(store: Store, book: str, spare: tuple[str, ...] | None) -> bool:
    rows, wanted = {name: json.loads(text) for name, text in store}, json.loads(book)
    if canonical({name: {it: rows.get(name, {}).get(it) for it in row} for name, row in wanted.items()}) != book:
        return False
    if spare is None:
        return True
    further = [{it: value for it, value in rows[name].items() if it not in row} for name, row in wanted.items()]
    small = all("bookings" not in it and len(canonical(it)) <= SPARE_CHARACTERS for it in further)
    return small and rows.keys() <= {*wanted, *spare}
