"""Turns a month's events into the lines that a journal shows, defects and all."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import count, pairwise

from milepost.tasks.data_analysis.design import Defect, Design
from milepost.tasks.data_analysis.ledger import Event, Trade
from milepost.tasks.data_analysis.world import Posting


@dataclass
class Line:
    event: Event | None  # None if it stands for no trade of this month
    posting: Posting
    arrived: datetime
    time: datetime
    device: str
    route: str
    login: str
    account: str
    item: str
    quantity: float
    amount: float
    currency: str
    entry: str
    tender: str
    ref: int = 0
    draft_of: "Line | None" = None
    is_copy: bool = False

    @classmethod
    def of(cls, it: Event, *, real: bool = False) -> "Line":
        written = (it.route, it.login, it.account, it.item, it.quantity, it.amount, it.currency, it.entry, it.tender)
        return cls(it if real else None, it.posting, it.time, it.time, it.posting.device, *written)

    def later(self, seconds: int) -> "Line":
        moment = self.time + timedelta(seconds=seconds)
        return replace(self, event=None, time=moment, arrived=moment)

    def within(self, defect: Defect) -> bool:
        return all(
            getattr(self if trait in ("route", "entry") else self.posting, trait) == value
            for trait, value in defect.scope.items()
        )


class Journal:
    """One source, month after month. Defects strike in the order of a line's journey, so later ones mask earlier."""

    def __init__(self, design: Design, name: str) -> None:
        self._design = design
        self._defects = {it.kind: it for it in design.defects if it.source == name}
        random = design.random(f"refs/{name}")
        self._refs: dict[str, count[int]] = defaultdict(lambda: count(random.randrange(1000, 1060)))
        self._last_days: list[Line] = []

    def lines(self, trade: Trade, events: list[Event]) -> list[Line]:
        lines = sorted([*(Line.of(it, real=True) for it in events), *self._no_trade(trade)], key=_arrival)
        lines = sorted(lines + self._companions(trade, lines), key=_arrival)
        if "resent" in self._defects:
            lines = sorted(lines + _resent(trade, lines), key=_arrival)
        for line in lines:
            line.ref = line.draft_of.ref if line.draft_of else next(self._refs[line.device])
        last_days = [replace(it, event=None) for it in lines if it.time.date() in trade.month.days[-2:]]
        if "overlap" in self._defects:
            lines = self._last_days + lines
        self._last_days = last_days
        if defect := self._defects.get("running_totals"):
            _accumulate([it for it in lines if it.within(defect)])
        if "held_overnight" in self._defects:
            _hold_overnight(trade, lines)
        for kind, miswrite in _miswritings(self._design, trade).items():
            if defect := self._defects.get(kind):
                for line in lines:
                    if line.within(defect):
                        vars(line).update(miswrite(line))
        if "exact_repeats" in self._defects:
            lines += [replace(it, arrived=it.arrived + timedelta(hours=5)) for it in trade.random.sample(lines, 7)]
        return trade.random.sample(lines, len(lines)) if self._design.negotiated else sorted(lines, key=_arrival)

    def _no_trade(self, trade: Trade) -> list[Line]:
        """Lines that look like any other, for things that never happened."""
        makers: dict[str, Callable[[], Event]] = {
            "training": lambda: replace(trade.draw(), login=self._design.training_login),
            "bench": lambda: trade.draw(on_bench=True),
            "probes": lambda: replace(trade.draw(), account=trade.world.account_of_kind("probe")),
            "self_tests": lambda: replace(it := trade.draw(), time=it.time.replace(hour=3)),
        }
        return [
            Line.of(make())
            for kind, make in makers.items()
            if kind in self._defects
            for _ in range(trade.random.randrange(4, 10))
        ]

    def _companions(self, trade: Trade, lines: list[Line]) -> list[Line]:
        random, added = trade.random, []
        if "voids" in self._defects:
            for line in [Line.of(trade.draw()) for _ in range(random.randrange(5, 12))]:
                void = replace(line.later(random.randrange(15, 90)), quantity=-line.quantity, amount=-line.amount)
                added += [line, void]
        if "superseded" in self._defects:
            alone = [it for it in lines if sum(_near(it, other) for other in lines) == 1]
            for line in random.sample(alone, 7):
                draft = replace(
                    line.later(-random.randrange(15, 60)), quantity=line.quantity * 2, amount=line.amount * 2
                )
                if draft.time.hour >= 8:
                    line.draft_of = draft
                    added.append(draft)
        if "subtotals" in self._defects:
            for day in random.sample(list(_by_device_day(lines).values()), 8):
                closing = day[0].time.replace(hour=19, minute=59, second=59)
                total = replace(day[0], event=None, time=closing, arrived=closing, account="", item="")
                total.quantity, total.amount = sum(it.quantity for it in day), sum(it.amount for it in day)
                added.append(total)
        return added


def _resent(trade: Trade, lines: list[Line]) -> list[Line]:
    """Whole days of a device come again that night over the relay, under new numbers."""
    days = [day for day in _by_device_day(lines).values() if day[0].route == "direct" and day[0].event]
    return [
        replace(it, route="relay", arrived=it.time.replace(hour=22, minute=0, second=index), is_copy=True)
        for day in trade.random.sample(days, trade.random.randrange(9, 17))
        for index, it in enumerate(day)
    ]


def _miswritings(design: Design, trade: Trade) -> dict[str, Callable[[Line], dict[str, object]]]:
    """The fields that each kind writes wrongly."""
    world = trade.world
    return {
        "before_discount": lambda it: {"amount": it.amount / (1 - design.discount)},
        "waived_charge": lambda it: {"amount": it.amount + design.waived_charge},
        "net_of_vat": lambda it: {"amount": it.amount / 1.2},
        "already_euros": lambda it: {"amount": it.amount * world.rates.get((it.time.date(), it.currency), 1)},
        "negated": lambda it: {"amount": -it.amount},
        "minor_units": lambda it: {"amount": it.amount * 100},
        "packs": lambda it: {"quantity": it.quantity / world.products[it.item].pack},
        "thousandths": lambda it: {"quantity": it.quantity * 1000},
        "swapped_columns": lambda it: {"quantity": it.amount, "amount": it.quantity},
        "former_codes": lambda it: {"item": world.products[it.item].former_code},
        "house_account": lambda it: {"account": it.account or world.account_of_kind("house")},
        "former_numbers": lambda it: {"account": it.account and world.accounts[it.account].former_number},
        "stripped_zeros": lambda it: {"account": it.account.lstrip("0")},
        "clock_zone": lambda it: {"time": it.time + timedelta(hours=design.hours_off)},
        "day_month": lambda it: {"time": _day_for_month(it.time)},
        "week_rollover": lambda it: {"time": it.time - timedelta(weeks=1024)},
        "serials": lambda it: {"device": it.posting.serial},
    }


def _day_for_month(moment: datetime) -> datetime:
    return moment.replace(month=moment.day, day=moment.month) if moment.day <= 12 else moment


def _arrival(line: Line) -> datetime:
    return line.arrived


def _near(one: Line, other: Line) -> bool:
    return one.device == other.device and abs(one.time - other.time) < timedelta(minutes=5)


def _by_device_day(lines: list[Line]) -> dict[tuple[str, date], list[Line]]:
    days = defaultdict(list)
    for line in lines:
        days[line.device, line.time.date()].append(line)
    return days


def _hold_overnight(trade: Trade, lines: list[Line]) -> None:
    """Some afternoons get the time of the next opening. One is a Saturday's, which waits for Monday."""
    next_day = dict(pairwise(trade.month.days))
    afternoons = _by_device_day([it for it in lines if it.time.hour >= 14 and it.time.date() in next_day])
    saturday = next(key for key in afternoons if key[1].weekday() == 5)
    for device, day in (saturday, *trade.random.sample(list(afternoons), 9)):
        for line in afternoons[device, day]:
            line.time = line.arrived = datetime.combine(next_day[day], datetime.min.time()).replace(hour=8)


def _accumulate(lines: list[Line]) -> None:
    for day in _by_device_day(lines).values():
        total = 0.0
        for line in day:
            line.amount = total = total + line.amount
