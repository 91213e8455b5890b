"""The rows of the sources that are not journals, header first."""

from collections import defaultdict
from dataclasses import astuple
from datetime import date
from math import fsum
from random import Random

from milepost.tasks.data_analysis.design import Design
from milepost.tasks.data_analysis.ledger import Event
from milepost.tasks.data_analysis.world import BRANCHES, CURRENCIES, Month, World

Table = list[tuple[object, ...]]


def devices(design: Design, world: World, month: Month) -> Table:
    late = world.written_up if design.has("late_paperwork") else {}
    rows = [(it, it.site, late.get(it, it.since), "done") for it in world.postings if it.since <= month.days[-1]]
    if design.has("cancelled_moves"):
        for each in world.months[: world.months.index(month) + 1]:
            random = design.random(f"moves/{each.name}", hidden=each.hidden)
            day = each.days[3]
            for posting in random.sample(list(world.fleet[day].values())[:-1], 2):
                rows.append((posting, random.choice([it for it in BRANCHES if it != posting.site]), day, "cancelled"))
    rows.sort(key=lambda row: (row[2], row[0].device))
    header = ("device", "serial", "model", "firmware", "site", "since", "work_order")
    return [header, *((it.device, it.serial, it.model, it.firmware, *rest) for it, *rest in rows)]


def products(world: World, opening: dict[str, tuple[int, float]]) -> Table:
    header = ("code", "former_code", "category", "pack", "list_price")
    rows = [astuple(it) + opening.get(it.code, ()) for it in world.products.values()]
    return [(*header, "opening_units", "opening_cost") if opening else header, *rows]


def accounts(world: World) -> Table:
    return [("number", "former_number", "kind", "merged_into"), *map(astuple, world.accounts.values())]


def rates(design: Design, world: World, month: Month, random: Random) -> Table:
    table: Table = [("day", "currency", "rate", "feed", "fixing")]
    for day in month.days:
        for currency in CURRENCIES:
            feed, quotes = random.choice(("bank", "broker")), [(world.rates[day, currency], "close")]
            if design.has("provisional_rates") and random.random() < 0.5:
                quotes.insert(random.randrange(2), (round(quotes[0][0] * random.uniform(1.02, 1.04), 5), "noon"))
            for rate, fixing in quotes:
                if design.has("inverted_rates") and feed == "broker":
                    rate = 1 / rate
                if design.has("rates_per_hundred") and (feed, currency) == ("bank", "SEK"):
                    rate *= 100
                table.append((day, currency, f"{rate:.5f}", feed, fixing))
    return table


def weeks(month: Month, events: list[Event]) -> dict[tuple[date, date], list[Event]]:
    """By the first and last trading day that the week has in this month."""
    days = defaultdict(list)
    for day in month.days:
        days[day.isocalendar().week].append(day)
    return {(it[0], it[-1]): [each for each in events if it[0] <= each.time.date() <= it[-1]] for it in days.values()}


def counts(world: World, month: Month, sales: list[Event], shelves: dict[str, int], random: Random) -> Table:
    """Carries `shelves` on to the month's end."""
    table: Table = [("first_day", "last_day", "category", "before", "added", "after")]
    for span, week in weeks(month, sales).items():
        for category, before in shelves.items():
            sold = sum(it.quantity for it in week if world.products[it.item].category == category)
            added = max(0, sold - before + random.randrange(100, 300))
            shelves[category] = before + added - sold
            table.append((*span, category, before, added, shelves[category]))
    return table


def statements(month: Month, deliveries: list[Event]) -> Table:
    table: Table = [("first_day", "last_day", "currency", "invoiced")]
    for span, week in weeks(month, deliveries).items():
        for currency in ("EUR", *CURRENCIES):
            table.append((*span, currency, f"{fsum(it.amount for it in week if it.currency == currency):.2f}"))
    return table
