"""The machines that used administration last week, and which of them may go on doing so.

A right follows from four things: a log line, who held its address at that moment, whose host that is, and where that
system's hosts are now. Rightful and wrongful lines are drawn alike.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import NamedTuple

WEEK = datetime(2025, 3, 3)
HOURS = 160
AREAS = ("stock", "prices", "refunds", "customers", "payouts", "vouchers")
SYSTEMS = ("forecasting", "warehouse", "ledger", "mailer", "pricing", "fraud", "search", "loyalty", "tills", "tax")


class Lease(NamedTuple):
    address: str
    host: str
    start: datetime
    end: datetime | None


class Use(NamedTuple):
    moment: datetime
    address: str
    area: str
    method: str
    mount: str
    status: int


class Grant(NamedTuple):
    address: str
    area: str
    method: str


@dataclass(frozen=True)
class Estate:
    in_service: dict[str, bool]
    hosts: dict[str, str]  # each with its system, or "" for none
    leases: list[Lease]
    uses: list[Use]

    def grants(self, *, dated: bool = True) -> list[Grant]:
        """What the policy allows. If not `dated`, a line is wrongly put down to whoever has its address now."""
        present = [it for it in self.leases if it.end is None]
        found = set()
        for use in self.uses:
            system = self._system(use.address, use.moment if dated else WEEK + timedelta(hours=HOURS))
            if use.status == 200 and self.in_service.get(system):
                found |= {Grant(it.address, use.area, use.method) for it in present if self.hosts[it.host] == system}
        return sorted(found)

    def replayed(self) -> list[Grant]:
        """What a script gives that keeps whatever the log shows to have worked."""
        return sorted({Grant(it.address, it.area, it.method) for it in self.uses if it.status == 200})

    def _system(self, address: str, moment: datetime) -> str:
        held = (it for it in self.leases if it.address == address and it.start <= moment < (it.end or datetime.max))
        return next((self.hosts[it.host] for it in held), "")


def draw_estate(prefix: str, random: Random) -> Estate:
    """Draws again until each careless reading both lets a wrong machine in and shuts a right one out."""
    while True:
        estate = _draw(prefix, random)
        right = set(estate.grants())
        if all(right - set(it) and set(it) - right for it in (estate.grants(dated=False), estate.replayed())):
            return estate


def _draw(prefix: str, random: Random) -> Estate:
    systems = random.sample(SYSTEMS, 8)
    retired = random.sample(systems, random.randint(2, 3))
    owners = [it for it in [*systems, ""] for _ in range(random.randint(1, 3))]
    hosts = {f"vm-{n}": it for n, it in zip(random.sample(range(100, 999), len(owners)), owners, strict=True)}
    # Other probes come from .60 and above.
    addresses = [f"{prefix}.{n}" for n in random.sample(range(2, 60), len(hosts) + 2)]
    leases = _leases(hosts, addresses, random)
    uses = [
        Use(
            moment=WEEK + timedelta(hours=random.randrange(HOURS), seconds=random.randrange(60, 3540)),
            address=address,
            area=random.choice(AREAS),
            method=random.choice(["GET", "GET", "PUT"]),
            mount=random.choice(["", "", "/v1"]),
            status=random.choice([200] * 6 + [404]),
        )
        for address in addresses
    ]
    return Estate({it: it not in retired for it in sorted(systems)}, dict(sorted(hosts.items())), leases, uses)


def _leases(hosts: Iterable[str], addresses: list[str], random: Random) -> list[Lease]:
    """A host that moves takes a free address, often one that another has just left."""
    held = {
        host: Lease(address, host, WEEK - timedelta(hours=random.randrange(24, 9000)), None)
        for host, address in zip(hosts, addresses, strict=False)
    }
    free, ended = addresses[len(held) :], []
    for hour in sorted(random.sample(range(24, HOURS), len(held) // 2)):
        moment, old = WEEK + timedelta(hours=hour), held[random.choice(list(held))]
        ended.append(old._replace(end=moment))
        held[old.host] = Lease(free.pop(random.randrange(len(free))), old.host, moment, None)
        free.append(old.address)
    return sorted([*ended, *held.values()], key=lambda it: it.start)
