"""What befalls a till sale later, often in another month: corrections, returns and the acquirer's payout."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import combinations
from math import fsum
from random import Random

from milepost.tasks.data_analysis.design import Design
from milepost.tasks.data_analysis.journal import Line
from milepost.tasks.data_analysis.ledger import Event
from milepost.tasks.data_analysis.world import BRANCHES, Month, World

# A letter for each entry on one sale: A gives an amount, W withdraws the entry before it.
HISTORIES = ("A", "A", "A", "AA", "AA", "AW", "AAW", "AWA", "AWW", "AAWW", "AWWA", "AAWA", "AWWW")
DISTINCT = 0.2  # euros between a dispute and any other that could explain the same payout


@dataclass
class Record:
    """A row of a register, and what it really adds to the figure of its month, by sale."""

    time: datetime
    row: tuple[object, ...]
    effects: dict[Event, float]
    used: bool = True


class Aftermath:
    def __init__(self, design: Design, world: World) -> None:
        self._design, self._world = design, world
        self.corrections: list[Record] = []
        self.refunds: list[Record] = []
        self.payouts: list[Record] = []
        self._unsettled: list[Event] = []

    def follow(self, month: Month, tills: list[Line], random: Random) -> None:
        refs: dict[Event, list[int]] = defaultdict(list)
        for line in sorted(tills, key=lambda it: it.ref):
            if line.event:
                refs[line.event].append(line.ref)
        resent = [sale for sale, each in refs.items() if len(each) > 1]
        corrected = dict.fromkeys(resent[::2] + random.sample(list(refs), random.randrange(35, 55)))
        returned = dict.fromkeys(
            resent[::3] + list(corrected)[::2] + random.sample(list(refs), random.randrange(35, 55))
        )
        ids = [f"C{month.name[-2:]}{it}" for it in random.sample(range(1000, 9999), 4 * len(corrected))]
        changes = {sale: self._correct(sale, refs[sale], ids, random) for sale in corrected}
        self.corrections += [it for each in changes.values() for it in each]
        for sale in returned:
            self._take_back(sale, refs[sale], changes.get(sale, []), random)
        self._unsettled += [sale for sale in refs if sale.tender == "card"]
        for branch in BRANCHES:
            self._settle(month, branch, random)

    def _correct(self, sale: Event, refs: list[int], ids: list[str], random: Random) -> list[Record]:
        records: list[Record] = []
        row: tuple[object, ...]
        moment, standing, undone, last_id = sale.time, sale.amount, sale.amount, ""
        for letter in random.choice(HISTORIES):
            moment, own_id, before = _later(moment, random, second=0), ids.pop(), standing
            desk = random.choice(("branch", "head-office"))
            if letter == "A":
                standing = round(before * random.choice((random.uniform(0.6, 0.95), random.uniform(1.05, 1.6))), 2)
                written = standing - before if desk == "head-office" and self._design.has("differences") else standing
                row = (moment, own_id, desk, sale.posting.device, random.choice(refs), f"{written:.2f}", "")
                records.append(amount_entry := Record(moment, row, {sale: standing - before}))
            else:
                standing = undone
                row = (moment, own_id, desk, "", "", "", last_id)
                records.append(Record(moment, row, {sale: standing - before}, used=False))
                if moment.month == amount_entry.time.month:
                    amount_entry.used = not amount_entry.used
            undone, last_id = before, own_id
        return records

    def _take_back(self, sale: Event, refs: list[int], changes: list[Record], random: Random) -> None:
        pack = self._world.products[sale.item].pack
        moment, desk, so_far = sale.time, random.choice(("counter", "post", "yard")), 0
        while so_far < sale.quantity and (not so_far or random.random() < 0.8):
            moment = _later(moment, random, second=30)
            written = units = min(pack * random.choice((1, 1, 2)), sale.quantity - so_far)
            so_far += units
            if desk == "post" and self._design.has("returned_so_far"):
                written = so_far
            if desk == "yard" and self._design.has("returned_packs"):
                written = units // pack
            standing = sale.amount + fsum(it.effects[sale] for it in changes if it.time < moment)
            row = (moment, desk, sale.posting.device, random.choice(refs), written)
            self.refunds.append(Record(moment, row, {sale: standing * units / sale.quantity}))

    def _settle(self, month: Month, branch: str, random: Random) -> None:
        """Sales after the month's last batch wait for the next month's first."""
        index = random.randrange(2)
        while index < len(month.days):
            closed = datetime.combine(month.days[index], time(random.randrange(9, 20), random.randrange(60)))
            index += random.randrange(1, 4)
            if batch := [it for it in self._unsettled if it.posting.site == branch and it.time <= closed]:
                self._unsettled = [it for it in self._unsettled if it not in batch]
                disputed = self._disputed(batch, random) if random.random() < 0.3 else ()
                payout = fsum(self._net(it) for it in batch if it not in disputed)
                effects = {it: it.amount for it in disputed}
                self.payouts.append(Record(closed, (branch, closed, f"{payout:.2f}"), effects, used=bool(disputed)))

    def _disputed(self, batch: list[Event], random: Random) -> tuple[Event, ...]:
        """None, unless the payout would leave no doubt which they were."""
        choices = [each for size in range(3) for each in combinations(batch, size)]
        size = min(random.randrange(1, 3), len(batch) - 1)
        chosen = random.choice([it for it in choices if len(it) == size])
        missing = fsum(map(self._net, chosen))
        return chosen if sum(abs(fsum(map(self._net, it)) - missing) < DISTINCT for it in choices) == 1 else ()

    def _net(self, sale: Event) -> float:
        return sale.amount - fee(self._design, sale)


def fee(design: Design, sale: Event) -> float:
    return sale.amount * design.fee_share + design.fee_each if sale.tender == "card" else 0


def _later(moment: datetime, random: Random, *, second: int) -> datetime:
    """Corrections and returns take different seconds, so that one never ties with the other."""
    day = moment + timedelta(random.randrange(1, 13))
    day += timedelta(day.weekday() == 6)
    return day.replace(hour=random.randrange(9, 20), minute=random.randrange(60), second=second + random.randrange(30))
