"""The 99th percentile of a call's I/O cost, which is counted and so is the same on any machine."""

import math

from milepost.tasks.kit.verdict import Figures, RejectedError, counted_as
from milepost.tasks.kv_store.checks.follower import Follower
from milepost.tasks.kv_store.checks.model import Call
from milepost.tasks.kv_store.checks.plan import COST_BUDGET, COST_VALUE_BYTES, START_CALLS, Plan
from milepost.tasks.kv_store.checks.remote import Remote
from milepost.tasks.kv_store.checks.session import Session
from milepost.tasks.kv_store.checks.starts import fill, long_key, start

STORED_KEYS = 200
MEASURED_CALLS = 300


@counted_as("cheap_calls")
def check() -> Figures:
    plan = Plan.load()
    with Remote(plan.package, with_second="followers" in plan.built) as remote:
        remote.restart()
        costs = _measure(Session(remote, plan, "I/O cost"))
    p99 = sorted(cost for cost, _ in costs)[math.ceil(0.99 * len(costs)) - 1]
    figures: Figures = {"p99_io_cost": p99}
    if p99 > COST_BUDGET:
        names = ", ".join(sorted({name for cost, name in costs if cost > COST_BUDGET}))
        raise RejectedError(f"The 99th percentile of I/O cost is {p99}. Calls that went over budget: {names}.", figures)
    return figures


def _measure(session: Session) -> list[tuple[int, str]]:
    session.open()
    if session.has("batches"):
        fill(session, STORED_KEYS, COST_VALUE_BYTES)
    else:
        for _ in range(STORED_KEYS):
            session.call("put", long_key(session.random), session.random.randbytes(COST_VALUE_BYTES))
    first_keys = list(session.model.entries)[:START_CALLS]  # A start's calls have a budget of their own.
    if session.has("cold-start"):
        start(session, [("get", (key,), {}) for key in first_keys])
    follower = Follower(session) if session.has("followers") else None
    if follower:
        for key in first_keys:
            follower.session.call("get", key)
    costs: list[tuple[int, str]] = []
    while len(costs) < MEASURED_CALLS * (2 if follower else 1):
        for name, arguments, options in _round(session):
            before = session.disk.cost
            session.call(name, *arguments, **options)
            costs.append((session.disk.cost - before, f"`{name}`"))
            if follower:
                before = session.disk.cost
                follower.session.call("get", session.random.choice(list(session.model.entries)))
                costs.append((session.disk.cost - before, "a follower's `get`"))
    session.power_cut(new_process=True)  # Cheap writes count only if they were kept.
    return costs


def _round(session: Session) -> list[Call]:
    """One of each call under budget, so that any kind that is too dear makes up well over 1% of the calls."""
    random = session.random
    a, b, c, d, e = random.sample(sorted(session.model.entries), 5)
    fresh, value = long_key(random), random.randbytes(COST_VALUE_BYTES)
    calls: dict[str, list[Call]] = {
        "log": [("put", (a, value), {}), ("get", (b,), {}), ("get", (fresh,), {})],
        "batches": [("apply", ([("put", c, random.randbytes(COST_VALUE_BYTES)), ("put", d, value)],), {})],
        "expiry": [("put", (b, value), {"ttl": 60_000}), ("ttl", (b,), {})],
        "counters": [("put", (d, b"1"), {}), ("increment", (d,), {})],
        "rename": [("rename", (c, fresh), {}), ("rename", (fresh, c), {})],
        "snapshots": [("snapshot", ("hourly",), {}), ("get", (a,), {"at": "hourly"})],
        "restore": [("restore", ("hourly",), {})],
    }
    chosen = [call for mechanism, group in calls.items() if session.has(mechanism) for call in group]
    chosen += [("drop_snapshot", ("hourly",), {})] if session.has("snapshots") else []
    return [*chosen, ("delete", (e,), {}), ("put", (e, value), {})]
