"""The library of machines. Each has its code, its page and its faults in data/machines/."""

from dataclasses import dataclass
from random import Random

CARDS = ("A", "B", "C")
ARGUMENTS: dict[str, tuple[str | int, ...]] = {
    "tap": CARDS,
    "top_up": CARDS,
    "book": CARDS,
    "pay": CARDS,
    "curtail": (0, 2, 4),
    "wait": tuple(range(1, 61)),
}


@dataclass(frozen=True)
class Machine:
    name: str
    commands: tuple[str, ...]
    rules: tuple[str, ...]
    needs: str = "session"


LIBRARY = (
    Machine("session", ("status", "wait", "tap", "plug", "unplug"), ("retap_extends", "resume_renews", "tap_forgives")),
    Machine("latch", ("force", "repair"), ("every_force_wears",)),
    Machine("thermal", (), ("rest_cools_faster",), needs="breaker"),  # so that a session can outlast the heat
    Machine("breaker", ("trip", "rearm"), ("rearm_remembers",)),
    Machine("grid", ("curtail", "lift"), ("lift_drops_waiting",)),
    Machine("wallet", ("top_up",), ("grace_is_free",)),
    Machine("booking", ("book", "cancel"), ("late_cancel_misses",)),
    Machine("overstay", ("pay",), ("limit_overstays",)),
    Machine("uplink", ("disconnect", "connect"), ("use_refreshes",)),
    Machine("firmware", ("stage",), ("cable_delays",), needs="latch"),
    Machine("tariff", ("peak", "eco"), ("peaks_add_up",)),
    Machine("cabinet", ("key", "open_door", "close_door"), ("closing_ends_permit",)),
    Machine("buffer", ("export",), ("refills_at_rest",), needs="grid"),
)

_RANGES = {
    "hold": (4, 7),
    "resume": (5, 7),
    "block": (4, 8),
    "release": (2, 3),
    "hot": (6, 8),
    "reclose": (3, 4),
    "probation": (6, 9),
    "order": (7, 10),
    "ramp": (2, 3),
    "grace": (3, 5),
    "booked": (5, 8),
    "free": (3, 4),
    "cap": (5, 8),
    "send": (5, 7),
    "quiet": (3, 5),
    "install": (2, 3),
    "trial": (6, 9),
    "peak": (5, 7),
    "patience": (3, 4),
    "permit": (4, 6),
    "alarm": (3, 4),
    "full": (4, 5),
    "rest": (3, 4),
}


def draw_numbers(random: Random) -> dict[str, int]:
    numbers = {name: random.randint(*bounds) for name, bounds in _RANGES.items()}
    # At full power the third derating comes 12 minutes after the first: just before the limit, unless a trip delays it.
    return numbers | {"cool": numbers["hot"] - 3, "limit": numbers["hot"] + 14, "top_up": random.choice((16, 24))}
