"""The requests that each contended service is sent."""

from hashlib import sha256
from typing import Any, NamedTuple

from milepost.tasks.migration.checks.runtime import canonical

FEATURES = {"add_cents": 0, "shift": 1}
"""The age, in releases since the introduction, from which a replica is sent a method."""


class Script(NamedTuple):
    services: list[str]
    spare: list[str]  # rows that a mere look may create
    opening: list[str]  # under release 0
    during: list[str]  # one in each release of the change
    writes: list[str]  # for before and after a race
    looks: list[str]
    races: list[tuple[list[str], list[str]]]  # two clients' requests. The second client also races the backfills


def script(change: str, salt: str) -> Script:
    return {"card-custody": _cards, "booking-rows": _slots, "one-purse": _purses}[change](_Writer(salt))


class _Writer:
    def __init__(self, salt: str) -> None:
        self._salt, self._count = salt, 0

    def name(self, prefix: str = "r") -> str:
        self._count += 1
        return f"{prefix}-{sha256(f'{self._salt}{self._count}'.encode()).hexdigest()[:12]}"

    def request(self, service: str, method: str, body: dict[str, Any]) -> str:
        return canonical([service, method, body])


def _cards(writer: _Writer) -> Script:
    used, fresh = writer.name("card"), writer.name("card")

    def move(amount: int, card: str = used) -> str:
        body = {"card": card, "id": writer.name(), "amount": abs(amount)}
        return writer.request("giftcards", "top_up" if amount > 0 else "spend", body)

    looks = [writer.request("giftcards", "balance", {"card": it}) for it in (used, fresh)]
    twice = move(-30)
    races = [
        ([move(-70)], [move(-60), looks[0]]),
        ([move(50, fresh)], [move(20, fresh), move(-60, fresh)]),
        ([twice], [twice, move(30)]),
    ]
    opening = [move(-5), move(120), move(-20)]
    spare = [f"wallet.accounts {fresh}"]
    return Script(["giftcards", "wallet"], spare, opening, [move(3), move(-2)], [move(7), move(-4)], looks, races)


def _slots(writer: _Writer) -> Script:
    slot = writer.name("slot")

    def booking(seats: int) -> tuple[str, str]:
        body = {"slot": slot, "id": writer.name()}
        return writer.request("slots", "book", body | {"seats": seats}), writer.request("slots", "cancel", body)

    look = writer.request("slots", "free", {"slot": slot})
    (refused, _), (kept, cancel), dropped, (twice, undo) = booking(99), booking(4), booking(2), booking(3)
    opening = [writer.request("slots", "open", {"slot": slot, "capacity": 20}), refused, kept, *dropped]
    opening += [booking(1)[0], booking(1)[0]]
    races = [
        ([booking(8)[0]], [booking(7)[0], look]),
        ([twice], [twice, undo]),
        ([cancel], [cancel, booking(4)[0]]),
    ]
    return Script(["slots"], [], opening, [booking(1)[0], booking(1)[0]], [booking(1)[0], booking(2)[0]], [look], races)


def _purses(writer: _Writer) -> Script:
    used, fresh = writer.name("customer"), writer.name("customer")

    def send(method: str, amount: int, pot: str = "paid", customer: str = used) -> str:
        body = {"customer": customer, "pot": pot, "id": writer.name()}
        return writer.request("credit", method, body | {"cents" if method == "add_cents" else "units": amount})

    pots = [(used, "paid"), (used, "promo"), (fresh, "promo")]
    looks = [writer.request("credit", "show", {"customer": customer, "pot": pot}) for customer, pot in pots]
    twice = send("add_cents", 170)
    races = [
        ([send("use", 7)], [send("add_cents", 60), send("shift", 6)]),
        ([send("add", 5, "promo")], [send("use", 2), send("add_cents", 130, "promo")]),
        ([send("add", 2, "promo", fresh)], [send("add", 3, "promo", fresh)]),
        ([twice], [twice, send("use", 11)]),
    ]
    opening, during = [send("use", 1), send("add", 10)], [send("add_cents", 55), send("add_cents", 20)]
    spare = [f"credit.purses {fresh}"]
    return Script(["credit"], spare, opening, during, [send("add", 1), send("use", 1)], looks, races)
