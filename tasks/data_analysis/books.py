"""The audited books: every true event so far, and the figures that follow from them. No export is read here."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from math import fsum

from milepost.tasks.data_analysis.aftermath import Aftermath, Record, fee
from milepost.tasks.data_analysis.catalogue import NAMED_CUSTOMERS, Request
from milepost.tasks.data_analysis.design import Design
from milepost.tasks.data_analysis.journal import Line
from milepost.tasks.data_analysis.ledger import Event, euros, key_of, within
from milepost.tasks.data_analysis.registers import Table, weeks
from milepost.tasks.data_analysis.world import BRANCHES, Month, World

OUTFLOWS = ("tills", "waste", "transfers")
Shares = Iterable[tuple[Event, float]]


class Books:
    """Enter every month before asking for a figure: the opening stock must last through them all."""

    def __init__(self, design: Design, world: World) -> None:
        self._design, self.world = design, world
        self._events: dict[Month, dict[str, list[Event]]] = {}
        self._after = Aftermath(design, world)
        self._freight: dict[Event, float] = {}
        self.freight_bills: dict[Month, Table] = defaultdict(list)
        random = design.random("terms")
        self.terms = {
            it: (random.randrange(0, 9000, 250), random.randrange(2, 9))
            for it in world.customers
            if world.survivor(it) == it
        }

    def enter(self, month: Month, events: dict[str, list[Event]], tills: list[Line]) -> None:
        self._events[month] = events
        if self._design.negotiated:
            random = self._design.random(f"aftermath/{month.name}", hidden=month.hidden)
            self._after.follow(month, tills, random)
            for span, week in weeks(month, events["deliveries"]).items():
                for branch in BRANCHES:
                    if costs := {it: euros(self.world, it) for it in week if it.posting.site == branch}:
                        total = fsum(costs.values())
                        bill = round(total * random.uniform(0.03, 0.15), 2)
                        self.freight_bills[month].append((*span, branch, f"{bill:.2f}"))
                        self._freight |= {it: bill * cost / total for it, cost in costs.items()}

    def of(self, month: Month, *journals: str) -> list[Event]:
        return [event for name in journals for event in self._events[month].get(name, ())]

    def records(self) -> dict[str, tuple[str, list[Record]]]:
        """The header and the rows of each register that follows up on sales."""
        return {
            "corrections": ("entered id desk device ref amount withdraws", self._after.corrections),
            "refunds": ("returned desk device ref units", self._after.refunds),
            "settlements": ("branch closed payout", self._after.payouts),
        }

    @cached_property
    def opening(self) -> dict[str, tuple[int, float]]:
        """Units and their cost, by product. There are enough that no queue ever runs dry."""
        if not self._design.negotiated:
            return {}
        level, lowest = (dict.fromkeys(self.world.products, 0) for _ in range(2))
        moves = [(it, it.quantity) for it in self._ever("deliveries")] + [
            (it, -it.quantity) for it in self._ever(*OUTFLOWS)
        ]
        for event, units in sorted(moves, key=lambda it: it[0].time):
            level[event.item] += units
            lowest[event.item] = min(lowest[event.item], level[event.item])
        random = self._design.random("opening")
        return {
            code: (random.randrange(5, 30) - lowest[code], round(it.price * random.uniform(0.4, 0.8), 2))
            for code, it in self.world.products.items()
        }

    def values(self, request: Request, month: Month) -> dict[str, float]:
        if request.figure == "rebates_by_account":
            values = self._rebates(month)
        elif request.figure == "stock_by_category":
            values = self._stock(month)
        else:
            values = self._grouped(self._shares(request, month), request.by)
        return {key: round(value, 2) for key, value in sorted(values.items())}

    def _shares(self, request: Request, month: Month) -> Shares:
        if request.traced:
            return _effects(self.records()[request.traced][1], month)
        worth: dict[str, Callable[[Event], float]] = {
            "units_by_category": lambda it: it.quantity,
            "cost_of_sales_by_branch": lambda it: self._bare_costs[it],
            "landed_cost_by_branch": lambda it: self._landed_costs[it],
            "margin_by_account": lambda it: it.amount / 1.2 - self._landed_costs[it] - fee(self._design, it),
        }
        value = worth.get(request.figure, lambda it: euros(self.world, it))
        shares = [(it, value(it)) for it in self.of(month, *request.journals)]
        if request.figure == "margin_by_account":
            shares += [(sale, change / 1.2) for sale, change in self._adjustments(month) if within(month, sale.time)]
        return shares

    def _grouped(self, shares: Shares, by: str) -> dict[str, float]:
        values: dict[str, float] = defaultdict(float)
        for event, value in shares:
            if key := key_of(self.world, event, by):
                values[key] += value
        return values

    def _adjustments(self, month: Month) -> Shares:
        refunds = [(sale, -paid) for sale, paid in _effects(self._after.refunds, month)]
        return [*_effects(self._after.corrections, month), *refunds]

    def _rebates(self, month: Month) -> dict[str, float]:
        spent = [
            self._grouped(
                [*((it, it.amount) for it in self.of(each, *NAMED_CUSTOMERS)), *self._adjustments(each)], "account"
            )
            for each in self._up_to(month)
        ]
        rebates = {}
        for account, (threshold, percent) in self.terms.items():
            now, before = (max(0, fsum(it[account] for it in months) - threshold) for months in (spent, spent[:-1]))
            rebates[account] = (now - before) * percent / 100
        return rebates

    def _stock(self, month: Month) -> dict[str, float]:
        months = self._up_to(month)
        shares = [(it, euros(self.world, it)) for each in months for it in self.of(each, "deliveries")]
        shares += [(it, -self._shared_costs[it]) for each in months for it in self.of(each, *OUTFLOWS)]
        values = self._grouped(shares, "category")
        for code, (units, cost) in self.opening.items():
            values[self.world.products[code].category] += units * cost
        return values

    @cached_property
    def _bare_costs(self) -> dict[Event, float]:
        return self._first_in_first_out(("tills",), {})

    @cached_property
    def _shared_costs(self) -> dict[Event, float]:
        return self._first_in_first_out(OUTFLOWS, {})

    @cached_property
    def _landed_costs(self) -> dict[Event, float]:
        return self._first_in_first_out(OUTFLOWS, self._freight)

    def _first_in_first_out(self, outflows: tuple[str, ...], freight: dict[Event, float]) -> dict[Event, float]:
        units = {code: [cost] * count for code, (count, cost) in self.opening.items()}
        for it in self._ever("deliveries"):
            units[it.item] += [(euros(self.world, it) + freight.get(it, 0)) / it.quantity] * it.quantity
        return {it: fsum(units[it.item].pop(0) for _ in range(it.quantity)) for it in self._ever(*outflows)}

    def _ever(self, *journals: str) -> list[Event]:
        return sorted((it for month in self._events for it in self.of(month, *journals)), key=lambda it: it.time)

    def _up_to(self, month: Month) -> list[Month]:
        return self.world.months[: self.world.months.index(month) + 1]


def _effects(records: list[Record], month: Month) -> Shares:
    return [share for it in records if within(month, it.time) for share in it.effects.items()]
