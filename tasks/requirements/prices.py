"""The price list and the tax tables."""

from dataclasses import dataclass
from random import Random

PLANS = ("starter", "team", "business")
REGIONS = ("north", "south", "islands")
_YEARS = range(2024, 2029)


@dataclass(frozen=True)
class Plan:
    price: int
    seats: int
    seat_price: int
    allowance: int


@dataclass(frozen=True)
class Prices:
    plans: dict[str, Plan]
    tax_rates: dict[str, list[tuple[str, int]]]  # hundredths of a percent, each with its first day


def draw_prices(random: Random) -> Prices:
    plans = {
        name: Plan(
            price=random.randrange(19, 30) * 100 * 2**rank + 99,
            seats=2 + 2 * rank + random.randrange(2),
            seat_price=random.randrange(850, 940, 10) - 150 * rank,
            allowance=random.randrange(300, 500, 10) * (1 + rank),
        )
        for rank, name in enumerate(PLANS)
    }
    return Prices(plans, {region: _rates(random) for region in REGIONS})


def _rates(random: Random) -> list[tuple[str, int]]:
    rates = [("2020-01-01", random.randrange(900, 2200, 50))]
    for year in _YEARS:
        for month in sorted(random.sample(range(1, 13), 2)):
            rates.append(
                (f"{year}-{month:02}-{random.choice((6, 15, 20)):02}", rates[-1][1] + random.choice((-50, 25, 75)))
            )
    return rates
