"""Draws accounts that keep to what the README and the briefs promise, and often sit on a rule's edge."""

from collections.abc import Collection, Iterator
from datetime import date, timedelta
from random import Random
from typing import Any

from milepost.tasks.requirements.prices import PLANS, REGIONS

Account = dict[str, Any]
_Event = tuple[date, str, dict[str, object]]
_LONGEST_TRIAL = 45


def month_after(day: date, count: int = 1) -> date:
    """The 1st of the month that is `count` after the day's."""
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return date(year, month + 1, 1)


def draw_account(random: Random, using: Collection[str]) -> tuple[Account, int]:
    """An account that may use each feature in `using`, and the number of its months."""
    start = date(2024, random.randint(1, 12), random.randint(1, 28) if "part-months" in using else 1)
    length = random.choice((14, 26)) if "uplift" in using else random.randint(3, 5)
    account: Account = {"start": start.isoformat(), "plan": random.choice(PLANS)}
    end = month_after(start, length)
    if "exit-fee" in using or ("part-months" in using and random.random() < 0.6):
        end = month_after(start, length - 1).replace(day=random.randint(3, 28))
        account["ends"] = end.isoformat()
    days = [start + timedelta(n) for n in range(1, (end - start).days)]
    days = [day for day in days if day.day != 1]
    account |= _fields(random, using, days)
    events = sorted(_events(random, using, account, days), key=lambda event: event[0])
    account["events"] = [{"type": kind, "on": day.isoformat(), **more} for day, kind, more in events]
    return account, length


def _fields(random: Random, using: Collection[str], days: list[date]) -> Account:
    by_feature: dict[str, Account] = {
        "seats": {"seats": random.randint(2, 12)},
        "tax": {"region": random.choice(REGIONS)},
        "trial": {"trial_days": random.choice((14, 30, _LONGEST_TRIAL))},
        "rollover": {"rollover": True},
        "uplift": {"uplift_percent": random.randint(3, 9)},
        "minimum": {"minimum": random.randrange(4000, 20_000, 500)},
        "exit-fee": {"term_months": random.choice((3, 12, 24))},
    }
    if random.random() < 0.3:
        by_feature["tax"]["certificate"] = random.choice(days).isoformat()
    return {key: value for feature, fields in by_feature.items() if feature in using for key, value in fields.items()}


def _events(random: Random, using: Collection[str], account: Account, days: list[date]) -> Iterator[_Event]:
    def some(feature: str, least: int, most: int) -> list[date]:
        return sorted(random.sample(days, random.randint(least, most))) if feature in using else []

    def monthly(chosen: list[date]) -> list[date]:
        return list({day.replace(day=1): day for day in chosen if str(day)[:7] != account["start"][:7]}.values())

    plan, region = account["plan"], account.get("region")
    for day in monthly(some("plan-changes", 1, 3)):
        plan = random.choice([other for other in PLANS if other != plan])
        yield day, "plan", {"plan": plan}
    for day in monthly(some("tax", 0, 1)):
        yield day, "move", {"region": random.choice([other for other in REGIONS if other != region])}
    for day in some("seats", 0, 3):
        yield day, "seats", {"count": random.randint(1, 14)}
    for day in some("usage", 3, 7):
        yield day, "usage", {"units": random.choice((random.randint(50, 1400), random.randrange(100, 1400, 10)))}
    for day in some("coupons", 1, 3):
        yield day, "coupon", {"percent": random.choice((10, 15, 20, 25)), "months": random.randint(1, 3)}
    for day in some("outages", 2, 5):
        yield day, "outage", {"minutes": random.choice((20, 30, 40, 60, 60, 95))}
    for day in some("credit", 1, 2):
        yield day, "credit", {"cents": random.choice((500, 2500, 9000, 30_000, 60_000))}
    if "pauses" in using:
        yield from _pauses(random, account, days)
    if "late-fees" in using:
        yield from _payments(random, account, days)


def _pauses(random: Random, account: Account, days: list[date]) -> Iterator[_Event]:
    free = date.fromisoformat(account["start"]) + timedelta(account.get("trial_days", 0) + 2)
    for day in sorted(random.sample(days, 3)):
        if day > free:
            until = day + timedelta(random.randint(6, 30))
            yield day, "pause", {"until": until.isoformat()}
            free = until + timedelta(1)


def _payments(random: Random, account: Account, days: list[date]) -> Iterator[_Event]:
    start = date.fromisoformat(account["start"])
    for number in range(4):
        day = month_after(start, number + 1).replace(day=14) + timedelta(random.choice((-3, 0, 1, 1, 2, 9, 25)))
        if day in days and random.random() < 0.8:
            yield day, "payment", {"month": month_after(start, number).isoformat()[:7]}
