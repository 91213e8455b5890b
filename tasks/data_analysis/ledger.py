"""What really happened. The true figures are added up from here, never by a pipeline."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from random import Random

from milepost.tasks.data_analysis.catalogue import FOREIGN, NAMED_CUSTOMERS, Request
from milepost.tasks.data_analysis.world import BENCH, CURRENCIES, Month, Posting, World

BUSY = {"tills": 340, "express": 340}
USUAL = 130


@dataclass(frozen=True)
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


class Trade:
    """Draws one journal's events for a month. Each has ten minutes of its device to itself, so none is ambiguous."""

    def __init__(self, world: World, month: Month, journal: str, random: Random) -> None:
        self.world, self.month, self.journal, self.random = world, month, journal, random
        self._taken: set[tuple[str, date, int]] = set()
        self._routes: dict[tuple[str, date], str] = {}

    def events(self) -> list[Event]:
        events = [self.draw() for _ in range(BUSY.get(self.journal, USUAL))]
        # Honest repeats, which look like duplicates. The first is on an account, so that every figure has one.
        again = [next((it for it in events if it.account), events[0])]
        again += self.random.sample([it for it in events if it is not again[0]], len(events) // 14)
        return events + [replace(it, time=it.time + timedelta(seconds=self.random.randrange(20, 200))) for it in again]

    def draw(self, *, on_bench: bool = False) -> Event:
        random, world = self.random, self.world
        while True:
            day, slot = random.choice(self.month.days), random.randrange(72)
            posting = random.choice(list(world.fleet[day].values()))
            if (posting.site == BENCH) == on_bench and (posting.device, day, slot) not in self._taken:
                break
        self._taken.add((posting.device, day, slot))
        product = random.choice(list(world.products.values()))
        quantity = product.pack * random.choice((1, 1, 2, 3))
        price, currency = product.price * random.choice((1, 1, 1, 0.95, 0.9)), "EUR"
        if self.journal in FOREIGN:
            currency = random.choice(("EUR", *CURRENCIES))
            price *= 0.6 / world.rates.get((day, currency), 1)
        named = self.journal in NAMED_CUSTOMERS and (self.journal != "tills" or random.random() < 0.7)
        return Event(
            time=datetime.combine(day, time(8)) + timedelta(seconds=600 * slot + random.randrange(1, 300)),
            posting=posting,
            route=self._routes.setdefault((posting.device, day), "relay" if random.random() < 0.3 else "direct"),
            login=random.choice(world.logins[posting.site]),
            account=random.choice(world.customers) if named else "",
            item=product.code,
            quantity=quantity,
            amount=round(round(price, 2) * quantity, 2),
            currency=currency,
        )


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


def true_values(world: World, request: Request, events: list[Event], corrected: dict[Event, float]) -> dict[str, float]:
    values: dict[str, float] = defaultdict(float)
    for event in events:
        if key := key_of(world, event, request.by):
            amount = corrected.get(event, event.amount) if request.corrected else event.amount
            euros = amount * world.rates.get((event.time.date(), event.currency), 1)
            values[key] += event.quantity if request.measure == "quantity" else euros
    return {key: round(value, 2) for key, value in sorted(values.items())}
