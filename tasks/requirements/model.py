"""What an account's invoices come to under some rules. It shares no code with the reference solution."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from math import floor, prod
from typing import Any

from milepost.tasks.requirements.accounts import Account, month_after
from milepost.tasks.requirements.library import Rules
from milepost.tasks.requirements.prices import Plan, Prices

Invoices = dict[str, dict[str, int]]
"""By month, with no line that is 0."""


@dataclass(frozen=True)
class _Month:
    first: date
    last: date
    days: list[date]  # the billed ones
    divisor: int

    @property
    def share(self) -> Fraction:
        return Fraction(len(self.days), self.divisor)


def invoices(prices: Prices, rules: Rules, account: Account, months: int) -> Invoices:
    books = _Books(prices, rules, account)
    for number in range(months):
        books.close(number)
    return books.issued


def _cents(amount: Fraction | int) -> int:
    return floor(amount + Fraction(1, 2)) if amount >= 0 else -_cents(-amount)


class _Books:
    def __init__(self, prices: Prices, rules: Rules, account: Account) -> None:
        self.issued: Invoices = {}
        self._prices, self._rules, self._account = prices, rules, account
        self._start = date.fromisoformat(account["start"])
        self._ends = date.fromisoformat(account.get("ends", date.max.isoformat()))
        self._dated = [(date.fromisoformat(event["on"]), event) for event in account["events"]]
        self._paid_from = self._start + timedelta(account.get("trial_days", 0))
        self._paid_from += timedelta("trial_days" in account and "trial_start" in rules)
        self._spells = [(self._start, prices.plans[account["plan"]])]
        for day, event in self._events("plan"):
            self._change_plan(day, prices.plans[event["plan"]])
        self._reduced = set(self._reduced_days())
        self._rolled = 0
        self._credits = [(day, event["cents"]) for day, event in self._events("credit")]

    def close(self, number: int) -> None:
        month = self._month(number)
        lines = Counter(plan=self._plan(month), seats=self._seats(month), usage=self._usage(month))
        lines["discount"] = -self._discount(month, lines)
        lines["top_up"] = self._top_up(month, lines)
        lines["outage"] = -self._refund(month, lines)
        lines["exit_fee"] = self._exit_fee(month, number)
        lines["late_fee"] = self._late_fee(month)
        untaxed = lines["exit_fee"] * ("exit_tax" in self._rules) + lines["late_fee"] * ("late_tax" in self._rules)
        if "credit_tax" not in self._rules:
            lines["credit"] = -self._spend_credit(month, lines.total() - untaxed)
        lines["tax"] = _cents((lines.total() - untaxed) * self._tax_rate(month))
        if "credit_tax" in self._rules:
            lines["credit"] = -self._spend_credit(month, lines.total())
        lines["total"] = lines.total()
        self.issued[month.first.isoformat()[:7]] = {name: cents for name, cents in lines.items() if cents}

    def _events(self, kind: str, month: _Month | None = None) -> list[tuple[date, dict[str, Any]]]:
        first, last = (month.first, month.last) if month else (date.min, date.max)
        return [(day, event) for day, event in self._dated if event["type"] == kind and first <= day <= last]

    def _month(self, number: int) -> _Month:
        first, last = month_after(self._start, number), month_after(self._start, number + 1) - timedelta(1)
        begin, stop = max(first, self._start), last
        if "last_month" in self._rules:
            stop = min(last, self._ends - timedelta("end_day" in self._rules))
        days = [first.replace(day=day) for day in range(begin.day, stop.day + 1)]
        return _Month(first, last, days, 30 if "day_rate" in self._rules and len(days) < last.day else last.day)

    def _change_plan(self, day: date, plan: Plan) -> None:
        upgrade = plan.price > self._spells[-1][1].price
        waits = not upgrade and "downgrade" in self._rules
        first = month_after(day) if waits else day + timedelta("change_day" in self._rules)
        self._spells.append((first, plan))
        if upgrade and "trial_upgrade" in self._rules:
            self._paid_from = min(self._paid_from, first)

    def _plan_on(self, day: date) -> Plan:
        return next(plan for first, plan in reversed(self._spells) if first <= day)

    def _terms(self, month: _Month, point: str) -> Plan:
        return self._plan_on(month.days[-1 if point in self._rules else 0])

    def _age(self, day: date) -> int:
        return day.year - self._start.year - (day < self._start.replace(year=day.year))

    def _reduced_days(self) -> Iterator[date]:
        used: Counter[object] = Counter()
        for first, pause in self._events("pause"):
            length = (date.fromisoformat(pause["until"]) - first).days + ("pause_until" not in self._rules)
            for day in (first + timedelta(offset) for offset in range(length)):
                year = self._age(day) if "pause_year" in self._rules else day.year
                used[pot := year if "pause_limit" in self._rules else first] += 1
                if used[pot] <= 20:
                    yield day

    def _raised(self, price: int, day: date) -> int:
        if not (percent := self._account.get("uplift_percent")):
            return price
        years = max(0, self._age(day.replace(day=1) - timedelta(1) if "uplift_day" in self._rules else day))
        top, bottom = (
            (100 + percent * years, 100) if "uplift_base" in self._rules else ((100 + percent) ** years, 100**years)
        )
        return int((2 * price * top + bottom) // (2 * bottom))

    def _plan(self, month: _Month) -> int:
        quarters = sum(
            self._raised(self._plan_on(day).price, day) * (1 if day in self._reduced else 4)
            for day in month.days
            if day >= self._paid_from
        )
        return _cents(Fraction(quarters, 4 * month.divisor))

    def _seats(self, month: _Month) -> int:
        before = [event["count"] for day, event in self._events("seats") if day < month.first]
        counts = [
            [self._account.get("seats", 1), *before][-1],
            *(it["count"] for _, it in self._events("seats", month)),
        ]
        plan = self._terms(month, "seat_plan")
        extra = max(0, (counts[-1] if "seat_count" in self._rules else max(counts)) - plan.seats)
        price = self._raised(plan.seat_price, month.days[-1]) if "uplift_seats" in self._rules else plan.seat_price
        return _cents(extra * price * (month.share if "seat_part" in self._rules else 1))

    def _usage(self, month: _Month) -> int:
        counted_from = self._paid_from if "trial_usage" in self._rules else date.min
        units: int = sum(event["units"] for day, event in self._events("usage", month) if day >= counted_from)
        own = floor(self._terms(month, "usage_plan").allowance * (month.share if "usage_part" in self._rules else 1))
        pots = {"rolled": self._rolled, "own": own}
        for name in sorted(pots, reverse="roll_order" not in self._rules):
            taken = min(units, pots[name])
            pots[name], units = pots[name] - taken, units - taken
        rolls = self._account.get("rollover") and not ("roll_change" in self._rules and self._events("plan", month))
        self._rolled = pots["own"] + pots["rolled"] * ("roll_life" not in self._rules) if rolls else 0
        blocks = units // 100 if "part_block" in self._rules else -(-units // 100)
        cheap = max(0, blocks - 5) if "tiers" not in self._rules or blocks <= 5 else blocks
        return 400 * blocks - 100 * cheap

    def _discount(self, month: _Month, lines: Counter[str]) -> int:
        delay = "coupon_start" in self._rules
        shares = [
            Fraction(coupon["percent"], 100)
            for day, coupon in self._events("coupon")
            if month_after(day, delay) <= month.first < month_after(day, delay + coupon["months"])
        ]
        together = 1 - prod(1 - share for share in shares) if "coupon_stack" in self._rules else sum(shares)
        share = together if "coupon_overlap" in self._rules else max(shares, default=Fraction())
        return _cents(share * (lines.total() if "coupon_scope" in self._rules else lines["plan"]))

    def _top_up(self, month: _Month, lines: Counter[str]) -> int:
        if "minimum" not in self._account:
            return 0
        left_out = lines["discount"] * ("min_discount" in self._rules) + lines["usage"] * ("min_usage" in self._rules)
        minimum = self._account["minimum"] * (month.share if "min_part" in self._rules else 1)
        return max(0, _cents(minimum - lines.total() + left_out))

    def _refund(self, month: _Month, lines: Counter[str]) -> int:
        minutes = [0, *(event["minutes"] for _, event in self._events("outage", month))]
        if (max(minutes) if "outage_sum" in self._rules else sum(minutes)) < 60 + ("outage_edge" in self._rules):
            return 0
        whole = self._raised(self._plan_on(month.days[-1]).price, month.days[-1])
        return _cents(Fraction(whole if "outage_base" in self._rules else lines["plan"], 10))

    def _exit_fee(self, month: _Month, number: int) -> int:
        if self._ends > month.last or "term_months" not in self._account:
            return 0
        term = self._account["term_months"] + ("term_start" in self._rules and self._start.day > 1)
        plan = self._plan_on(month.days[-1] if "exit_plan" in self._rules else self._start)
        return _cents(Fraction(plan.price * max(0, term - number - 1), 2))

    def _late_fee(self, month: _Month) -> int:
        late = [(day, event["month"]) for day, event in self._events("payment") if day > self._due(event["month"])]
        paid = [
            self.issued[name] for day, name in late["late_first" in self._rules :] if month.first <= day <= month.last
        ]
        bases = (it.get("total", 0) - it.get("tax", 0) * ("late_base" in self._rules) for it in paid)
        return _cents(Fraction(sum(max(0, base) for base in bases), 50))

    def _due(self, month: str) -> date:
        due = month_after(date.fromisoformat(f"{month}-01")).replace(day=14)
        return due + timedelta(7 - due.weekday()) if "late_weekend" in self._rules and due.weekday() > 4 else due

    def _spend_credit(self, month: _Month, owed: int) -> int:
        oldest = month.first
        if "credit_left" in self._rules:
            oldest = (month.last if "credit_lapse" in self._rules else month.first) - timedelta(60)
        spent = 0
        for index, (day, cents) in enumerate(self._credits):
            if oldest <= day <= month.last:
                taken = min(cents, max(0, owed - spent))
                self._credits[index], spent = (day, cents - taken), spent + taken
        return spent

    def _tax_rate(self, month: _Month) -> Fraction:
        arrived = date.fromisoformat(self._account.get("certificate", date.max.isoformat()))
        if "region" not in self._account or arrived < (
            month.first if "exemption" in self._rules else month_after(month.first)
        ):
            return Fraction()
        moved_by = month.last if "tax_region" in self._rules else month.first
        region = [self._account["region"], *(it["region"] for day, it in self._events("move") if day <= moved_by)][-1]
        when = (month_after(month.first) if "tax_date" in self._rules else month.days[0]).isoformat()
        return Fraction(max(entry for entry in self._prices.tax_rates[region] if entry[0] <= when)[1], 10_000)
