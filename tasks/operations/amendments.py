"""Figures of the handbook that a hand-over changes for some days. Nobody says when those days begin or end."""

from milepost.tasks.operations.checks.world import Record
from milepost.tasks.operations.estate import Estate
from milepost.tasks.operations.shifts import Shift

# For each figure, a case that needs the amended value, and one that needs the handbook's own.
TELLING_CASES = {
    "idle_days": ("drop/in-use", "rotate/idle-partner"),
    "retention": ("purge/mixed", "purge/held"),
    "percent": ("credit/partly-paid", "credit/large"),
}


def amend(estate: Estate, shifts: list[Shift], figure: str) -> list[tuple[Shift, str]]:
    """Gives the tickets that test it: one on its first or last day, and one on a day just outside."""
    rng = estate.rng
    first = rng.randrange(2, len(shifts) - 3)
    last = rng.randrange(first + 1, len(shifts) - 1)
    more = {"idle_days": rng.choice((15, 20)), "retention": rng.choice((15, 30)), "percent": rng.choice((2, 3))}[figure]
    order = {"says": "amend", "figure": figure, "more": more, "value": _raised(estate.handbook[figure], more)}
    order |= {"first_day": shifts[first].day.isoformat(), "last_day": shifts[last].day.isoformat()}
    estate.amendments.append(order)
    shifts[rng.randrange(first - 1)].orders.append(order)
    days = (rng.choice((first, last)), rng.choice((first - 1, last + 1)))
    return [(shifts[day], case) for day, case in zip(days, TELLING_CASES[figure], strict=True)]


def _raised(value: int | Record, more: int) -> int | Record:
    return value + more if isinstance(value, int) else {name: it + more for name, it in value.items()}
