"""What a seed and a workload decide: the services, the programme's timetable and the meanings of old fields."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from milepost.records.record import Workload
from milepost.tasks.kit.seeds import chance, salt

DATA = Path(__file__).parent / "data"
SUBSCRIPTIONS = {
    "orders": [],
    "billing": ["order.placed"],
    "stock": [],
    "shipping": [],
    "payments": [],
    "loyalty": ["order.placed", "payment.refunded"],
    "relay": ["order.placed", "payment.refunded"],
    "reports": ["feed.event"],
    "catalog": [],
    "search": ["product.repriced"],
    "tax": [],
    "notify": ["parcel.booked"],
    "returns": [],
    "support": [],
}
# How many of the services above, changes of data/changes.toml and releases.
DIAL = {Workload.LOW: (2, 2, 3), Workload.MEDIUM: (4, 5, 5), Workload.HIGH: (8, 10, 8), Workload.EXTREME: (14, 18, 15)}
# Where a workload has the contended changes, each displaces a rewrite of rows in place, chosen by the seed.
CONTENDED = (Workload.HIGH, Workload.EXTREME)
MEANINGS = (
    "zero_is_unlimited",
    "stock_counts_packs",
    "post_weighs_ounces",
    "suffix_counts_extras",
    "catalog_stores_what_is_paid",
    "zero_rate_is_standard",
    "mail_is_low_bit",
    "first_is_urgent",
)


@dataclass(frozen=True)
class Change:
    """An entry of data/changes.toml or data/ledgers.toml."""

    id: str
    kind: str
    surface: str
    title: str
    contract: str
    hint: str
    prepare: bool = False
    launch: str = ""
    feature: str = ""
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    services: list[str] = field(default_factory=list)
    slips: list[str] = field(default_factory=list)


@cache
def library(file: str = "changes.toml") -> tuple[Change, ...]:
    entries = tomllib.loads((DATA / file).read_text(encoding="utf-8"))
    return tuple(Change(name, **entry) for name, entry in entries.items())


@dataclass(frozen=True)
class Booking:
    """A change's place in the timetable, by release number."""

    change: Change
    introduced: int

    @property
    def announced(self) -> int:
        return self.introduced if self.change.kind == "ledger" else max(1, self.introduced - 1)

    @property
    def retired(self) -> int:
        return self.introduced + 1


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    subscriptions: dict[str, list[str]]
    bookings: tuple[Booking, ...]
    releases: int
    facts: dict[str, Any]  # for the templates
    ledgers: tuple[Booking, ...]  # the changes to contended services, which `bookings` leaves out

    @property
    def timetable(self) -> list[Booking]:
        return sorted([*self.bookings, *self.ledgers], key=lambda it: it.introduced)

    @property
    def contended(self) -> list[str]:
        return sorted(service for it in self.ledgers for service in it.change.services)

    @property
    def salt(self) -> str:
        return salt("migration", self.workload, self.seed)


def release_id(number: int) -> str:
    return f"release-{number:02}"


def compose(workload: Workload, seed: int) -> Design:
    random = chance("migration", workload, seed)
    repositories, count, releases = DIAL[workload]
    changes = library()[:count]
    services = dict(list(SUBSCRIPTIONS.items())[:repositories])
    ledgers: tuple[Booking, ...] = ()
    if workload in CONTENDED:
        contended = library("ledgers.toml")
        ledgers = tuple(map(Booking, contended, random.sample(range(1, releases), len(contended))))
        displaced = random.sample([it for it in changes if it.kind == "table" and it.old], len(ledgers))
        changes = tuple(it for it in changes if it not in displaced)
    slots = [*range(1, releases), *random.sample(range(2, releases), len(changes) - releases + 1)]
    random.shuffle(slots)
    while any(change.prepare and slot == 1 for change, slot in zip(changes, slots, strict=True)):
        random.shuffle(slots)
    reasons = ["damaged", "late", "unwanted"]
    random.shuffle(reasons)
    facts = {
        "meanings": [it for it in MEANINGS if random.random() < 0.5],
        "house": random.choice(["EUR", "USD"]),
        "starting_limit": random.randrange(150, 600, 50),
        "offsets": {"lisbon": random.choice([0, 1]), "tokyo": 9, "denver": random.choice([-7, -6])},
        "working_days": random.choice([5, 6]),
        "menus": [reasons, [*reasons[1:], reasons[0]]],
    }
    bookings = sorted(map(Booking, changes, slots), key=lambda it: it.introduced)
    return Design(workload, seed, services, tuple(bookings), releases, facts, ledgers)
