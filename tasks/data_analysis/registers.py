"""The rows of the sources that are not journals, header first."""

from dataclasses import astuple, dataclass
from datetime import timedelta
from random import Random

from milepost.tasks.data_analysis.design import Design
from milepost.tasks.data_analysis.journal import Line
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


def products(world: World) -> Table:
    return [("code", "former_code", "category", "pack", "list_price"), *map(astuple, world.products.values())]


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


@dataclass(frozen=True)
class Corrections:
    table: Table
    amounts: dict[Event, float]
    standing: list[int]  # line numbers


def corrections(design: Design, tills: list[Line], month: Month, random: Random) -> Corrections:
    """A sale has one correction at most, so that their order never matters."""
    copies = {it.event: it for it in tills if it.is_copy and it.event}
    sales = [it for it in tills if it.event and not it.is_copy]
    chosen = [it for it in sales if it.event in copies][:6]
    chosen += random.sample([it for it in sales if it.event not in copies], 22)
    ids = (f"C{month.name[-2:]}{it}" for it in random.sample(range(1000, 9999), 99))
    entries, amounts = [], {}
    for index, line in enumerate(chosen):
        assert line.event
        sale, desk, own_id = line.event, ("branch", "head-office")[index % 2], next(ids)
        amount = round(sale.amount * random.uniform(0.4, 0.8), 2)
        written = amount - sale.amount if design.has("differences") and desk == "head-office" else amount
        quoted = copies.get(sale, line) if design.has("quoted_copies") and index % 3 else line
        withdrawals = (0, 0, 0, 1, 2, 0, 1, 3, 2)[index % 9] if design.has("withdrawals") else 0
        day, stands = sale.time.date() + timedelta(random.randrange(1, 4)), withdrawals % 2 == 0
        entries.append((day, own_id, desk, sale.posting.device, quoted.ref, f"{written:.2f}", "", stands))
        for _ in range(withdrawals):
            day, target, own_id = day + timedelta(1), own_id, next(ids)
            entries.append((day, own_id, desk, "", 0, "", target, False))
        if stands:
            amounts[sale] = amount
    entries.sort()
    table: Table = [("entered", "id", "desk", "device", "ref", "amount", "withdraws")]
    table += [tuple(field or "" for field in entry[:-1]) for entry in entries]
    return Corrections(table, amounts, [number for number, entry in enumerate(entries, start=2) if entry[-1]])
