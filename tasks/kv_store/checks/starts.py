"""What a store costs from power-on to its first answers."""

from binascii import b2a_base64
from random import Random

from milepost.tasks.kv_store.checks.model import Call
from milepost.tasks.kv_store.checks.plan import COST_KEY_BYTES, COST_VALUE_BYTES, START_BUDGET, START_CALLS
from milepost.tasks.kv_store.checks.session import Session

TERM_BYTES = 9
OVERFULL_KEYS = START_BUDGET // COST_VALUE_BYTES  # With values of that size, a start can't read them all.


def long_key(random: Random) -> str:
    return b2a_base64(random.randbytes(COST_KEY_BYTES))[:COST_KEY_BYTES].decode()


def record(random: Random, size: int = COST_VALUE_BYTES) -> bytes:
    """A value that does not compress, with two fields that no other has."""
    term, rest = (random.randbytes(length).replace(b"|", b"/") for length in (TERM_BYTES, size - TERM_BYTES - 1))
    return term + b"|" + rest


def fill(session: Session, count: int, size: int) -> list[str]:
    """Writes new keys in one batch, and returns them."""
    keys = [long_key(session.random) for _ in range(count)]
    session.call("apply", [("put", key, record(session.random, size)) for key in keys])
    return keys


def start(session: Session, calls: list[Call]) -> int:
    """Cuts the power, and returns the cost of opening the store and making the calls."""
    assert len(calls) <= START_CALLS
    session.lose_power()
    session.open()
    for name, arguments, options in calls:
        session.call(name, *arguments, **options)
    return session.disk.cost


def require_within_budget(session: Session, cost: int, what: str) -> int:
    if cost > START_BUDGET:
        raise session.rejection(f"{what} cost {cost}, which is over the start budget")
    return cost


def require_quick_gets(session: Session, keys: list[str]) -> None:
    calls: list[Call] = [("get", (key,), {}) for key in session.random.sample(keys, START_CALLS)]
    require_within_budget(session, start(session, calls), "a start that only read")
