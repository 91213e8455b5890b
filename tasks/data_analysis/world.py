"""The company as it really is: its calendar, devices, products, accounts and exchange rates."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

from milepost.tasks.data_analysis.design import MODELS, Design

BRANCHES = ("harbour", "meadow", "northgate", "quarry")
BENCH = "it-bench"
CATEGORIES = ("bulbs", "compost", "pots", "seeds", "shrubs", "tools")
CURRENCIES = {"GBP": 1.19, "USD": 0.84, "SEK": 0.09}
VISIBLE, HIDDEN = 3, 2


@dataclass(frozen=True)
class Month:
    name: str
    days: tuple[date, ...]  # those with trade
    hidden: bool


@dataclass(frozen=True)
class Posting:
    """A device's place and software from a day on."""

    device: str
    serial: str
    model: str
    firmware: str
    site: str
    since: date


@dataclass(frozen=True)
class Product:
    code: str
    former_code: str
    category: str
    pack: int
    price: float


@dataclass
class Account:
    number: str
    former_number: str
    kind: str
    merged_into: str = ""


class World:
    def __init__(self, design: Design) -> None:
        random = design.random("world")
        year, first = random.randrange(2027, 2033), random.randrange(1, 8)
        self.months = [_month(year, first + it, hidden=it >= VISIBLE) for it in range(VISIBLE + HIDDEN)]
        self.products = _products(random)
        self.accounts = _accounts(random, chains=design.has("merge_chains"))
        self.customers = [it.number for it in self.accounts.values() if it.kind in ("trade", "club")]
        staff = random.sample([it for number in range(10, 40) if (it := f"u{number}") != design.training_login], 15)
        self.logins = {site: staff[index::5] for index, site in enumerate((*BRANCHES, BENCH))}
        self.written_up: dict[Posting, date] = {}  # the day that a move between branches gets, if it is logged late
        self.postings = _first_postings(random, design.firmwares, date(year, first, 1))
        self.fleet: dict[date, dict[str, Posting]] = {}
        self.rates: dict[tuple[date, str], float] = {}
        for month in self.months:
            random = design.random(f"world/{month.name}", hidden=month.hidden)
            self._move_devices(random, month, design.firmwares)
            for day in month.days:
                self.fleet[day] = {it.device: it for it in self.postings if it.since <= day}
                if design.has("staged_firmware"):
                    self._hold_back_firmware(day)
                for currency, usual in CURRENCIES.items():
                    self.rates[day, currency] = round(usual * random.uniform(0.98, 1.02), 5)

    def account_of_kind(self, kind: str) -> str:
        return next(it.number for it in self.accounts.values() if it.kind == kind)

    def survivor(self, number: str) -> str:
        return self.survivor(into) if (into := self.accounts[number].merged_into) else number

    def _hold_back_firmware(self, day: date) -> None:
        """A device runs all week what it had on Monday."""
        monday = max(day - timedelta(day.weekday()), self.months[0].days[0])
        for device, posting in self.fleet[day].items():
            self.fleet[day][device] = replace(posting, firmware=self.fleet[monday][device].firmware)

    def _move_devices(self, random: Random, month: Month, firmwares: tuple[str, ...]) -> None:
        """Every firmware gains and loses a device each month, so that a list of devices never explains a defect."""
        *fleet, spare = {it.device: it for it in self.postings}.values()
        flashed = [random.choice([it for it in fleet if it.firmware == firmware]) for firmware in firmwares]
        midweek = [it for it in month.days[4:12] if it.weekday()]
        changes = [
            replace(it, firmware=firmwares[index - 1], since=random.choice(midweek)) for index, it in enumerate(flashed)
        ]
        one = random.choice([it for it in fleet if it not in flashed])
        other = random.choice([it for it in fleet if it not in flashed and it.site != one.site])
        day = random.choice(month.days[6:18])
        for move in (replace(one, site=other.site, since=day), replace(other, site=one.site, since=day)):
            changes.append(move)
            self.written_up[move] = min(day + timedelta(random.randrange(5, 10)), month.days[-1])
        changes += [
            replace(spare, site=random.choice(BRANCHES), since=month.days[2]),
            replace(spare, site=BENCH, since=random.choice(month.days[12:18])),
        ]
        self.postings += sorted(changes, key=lambda it: it.since)


def _month(year: int, number: int, *, hidden: bool) -> Month:
    days = (date(year, number, 1) + timedelta(it) for it in range(31))
    return Month(f"{year}-{number:02}", tuple(it for it in days if it.month == number and it.weekday() < 6), hidden)


def _first_postings(random: Random, firmwares: tuple[str, ...], since: date) -> list[Posting]:
    """Every model runs every firmware. The last device is the spare."""
    names, serials = random.sample(range(10, 99), 13), random.sample(range(100_000, 999_999), 13)
    sites = [*random.sample(BRANCHES * 3, 12), BENCH]
    return [
        Posting(f"D{name}", f"SN{serial}", MODELS[it % 3], firmwares[(it + it // 3) % 3], site, since)
        for it, (name, serial, site) in enumerate(zip(names, serials, sites, strict=True))
    ]


def _products(random: Random) -> dict[str, Product]:
    """Each former code is now another product's. Prices lie further apart than any discount."""
    codes = [f"P{it}" for it in random.sample(range(100, 999), 24)]
    prices = random.sample([round(2.4 * 1.15**it, 1) for it in range(24)], 24)
    products = (
        Product(code, codes[it - 1], CATEGORIES[it % 6], random.choice((1, 2, 3, 4)) if it else 6, prices[it])
        for it, code in enumerate(codes)
    )
    return {it.code: it for it in sorted(products, key=lambda it: it.code)}


def _accounts(random: Random, *, chains: bool) -> dict[str, Account]:
    """About half of the former numbers are now another account's."""
    numbers, former = ([f"{it:05}" for it in random.sample(range(400, 460), 30)] for _ in range(2))
    kinds = [*random.choices(("trade", "club"), k=28), "house", "probe"]
    accounts = [Account(*it) for it in zip(numbers, former, kinds, strict=True)]
    for index in range(9):
        accounts[index].merged_into = numbers[index + (3 if chains else 9)]
    return {it.number: it for it in sorted(accounts, key=lambda it: it.number)}
