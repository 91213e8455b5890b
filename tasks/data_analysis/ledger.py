"""What really happened. The true figures are added up from here, never by a pipeline."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from math import exp
from random import Random

from milepost.tasks.data_analysis.catalogue import NAMED_CUSTOMERS
from milepost.tasks.data_analysis.design import ENTRIES
from milepost.tasks.data_analysis.world import BENCH, CURRENCIES, Month, Posting, World

LINES = {"tills": 420, "express": 300, "deliveries": 130}
FEW_LINES = 70
PACKS_DELIVERED = 5  # for each one in a sale, so that deliveries keep up
FIRST_SECOND, LAST_SECOND = 8 * 3600 + 130, 20 * 3600 - 180


@dataclass(frozen=True, eq=False)
class Event:
    time: datetime
    posting: Posting
    route: str
    login: str
    account: str
    item: str
    quantity: int
    amount: float
    currency: str
    entry: str
    tender: str


class Trade:
    """Draws one journal's events for a month. No two in `moments` share a second, so their order is never in doubt."""

    def __init__(
        self, world: World, month: Month, journal: str, random: Random, moments: set[datetime], *, negotiated: bool
    ) -> None:
        self.world, self.month, self.journal, self.random = world, month, journal, random
        self._moments, self._negotiated = moments, negotiated
        self._busy: dict[tuple[str, date], list[datetime]] = defaultdict(list)
        self._routes: dict[tuple[str, date], str] = {}
        self._products = list(world.products.values())

    def events(self) -> list[Event]:
        random = self.random
        events = [self.draw() for _ in range(int(LINES.get(self.journal, FEW_LINES) * random.uniform(0.85, 1.2)))]
        # Honest repeats look like duplicates.
        for event in random.sample(events, len(events) // random.randrange(9, 15)):
            moment = event.time + timedelta(seconds=int(exp(random.uniform(2, 8))))
            if moment.time() < time(19, 57) and moment not in self._moments:
                self._take(event.posting, moment)
                events.append(replace(event, time=moment))
        return events

    def draw(self, *, on_bench: bool = False) -> Event:
        random, world = self.random, self.world
        posting, moment = self._free_moment(on_bench=on_bench)
        product = random.choice(self._products)
        quantity = product.pack * random.choice((1, 1, 2, 3))
        share = random.uniform(0.55, 1.45) if self._negotiated else random.choice((1, 1, 1, 0.95, 0.9))
        price, currency = product.price * share, "EUR"
        if self.journal == "deliveries":
            quantity *= PACKS_DELIVERED
            currency = random.choice(("EUR", *CURRENCIES))
            price *= 0.6 / world.rates.get((moment.date(), currency), 1)
        at_till = self.journal == "tills"
        named = self.journal in NAMED_CUSTOMERS and (not at_till or random.random() < 0.7)
        route = "relay" if random.random() < 0.3 else "direct"
        return Event(
            time=moment,
            posting=posting,
            route=self._routes.setdefault((posting.device, moment.date()), route),
            login=random.choice(world.logins[posting.site]),
            account=random.choice(world.customers) if named else "",
            item=product.code,
            quantity=quantity,
            amount=round((price if self._negotiated else round(price, 2)) * quantity, 2),
            currency=currency,
            entry=random.choice(ENTRIES),
            tender=random.choices(("card", "cash"), (3, 1))[0] if at_till else "",
        )

    def _free_moment(self, *, on_bench: bool) -> tuple[Posting, datetime]:
        """It lies some minutes from the device's other lines, which leaves room for a void or a draft."""
        while True:
            day = self.random.choice(self.month.days)
            posting = self.random.choice(list(self.world.fleet[day].values()))
            moment = datetime.combine(day, time()) + timedelta(seconds=self.random.randrange(FIRST_SECOND, LAST_SECOND))
            clear = all(abs(it - moment) > timedelta(minutes=3) for it in self._busy[posting.device, day])
            if (posting.site == BENCH) == on_bench and clear and moment not in self._moments:
                self._take(posting, moment)
                return posting, moment

    def _take(self, posting: Posting, moment: datetime) -> None:
        self._busy[posting.device, moment.date()].append(moment)
        self._moments.add(moment)


def paid_at_till(tills: list[Event], random: Random) -> dict[Event, Event]:
    """Orders that were booked out and then rung up, each with its till sale."""
    times = Counter((it.time.date(), it.account, it.item) for it in tills)
    sales = [it for it in tills if it.account and it.time.hour > 8 and times[it.time.date(), it.account, it.item] == 1]
    return {
        replace(it, time=it.time - timedelta(seconds=random.randrange(40, 240))): it for it in random.sample(sales, 8)
    }


def unlike(tills: list[Event], events: list[Event]) -> list[Event]:
    """Leaves out whatever chance has made to look like an order that was paid at the till."""
    sold = {(it.time.date(), it.account, it.item) for it in tills}
    return [it for it in events if (it.time.date(), it.account, it.item) not in sold]


def key_of(world: World, event: Event, by: str) -> str:
    """Empty if the event has no place in such a figure."""
    if by == "account":
        return event.account and world.survivor(event.account)
    if by == "category":
        return world.products[event.item].category
    return event.posting.site if by == "branch" else event.time.date().isoformat()


def euros(world: World, event: Event) -> float:
    return event.amount * world.rates.get((event.time.date(), event.currency), 1)


def within(month: Month, moment: datetime) -> bool:
    return (moment.year, moment.month) == (month.days[0].year, month.days[0].month)
