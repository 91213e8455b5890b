"""A long history over all that has been built, with disk faults, and power cuts between and inside calls."""

from milepost.tasks.kit.verdict import Figures, counted_as
from milepost.tasks.kv_store.checks.crashes import Crashes
from milepost.tasks.kv_store.checks.follower import Follower
from milepost.tasks.kv_store.checks.plan import Plan
from milepost.tasks.kv_store.checks.remote import Remote
from milepost.tasks.kv_store.checks.session import Session
from milepost.tasks.kv_store.checks.traffic import Traffic, tour


@counted_as("crash_safe")
def check() -> Figures:
    plan = Plan.load()
    with Remote(plan.package, with_second="followers" in plan.built) as remote:
        remote.restart()
        crashes = _crash_inside_calls(Session(remote, plan, "recovery"))
        _long_history(Session(remote, plan, "a long history"))
    return {"power_cuts": crashes}


def _crash_inside_calls(session: Session) -> int:
    crashes = Crashes(session)
    session.open()
    tour(session)
    if session.has("auto-compaction") or session.has("cold-start"):
        for _ in range(30):  # more than the store may keep without compacting
            session.call("put", "churn", b"||" + session.random.randbytes(4000))
    return crashes.recover_from_each()


def _long_history(session: Session) -> None:
    session.open()
    traffic = Traffic(session)
    for stretch in range(min(6, 2 + len(session.plan.built))):
        follower = Follower(session) if session.has("followers") else None
        traffic.run(25)
        if session.has("full-disk") and stretch % 2 == 0:
            session.disk.capacity = session.disk.used() + session.random.randrange(200)
        elif session.has("read-only"):
            session.disk.read_only = True
        traffic.run(8)
        session.audit()
        if follower:
            follower.session.audit()
        session.disk.capacity, session.disk.read_only = None, False
        traffic.run(3)
        if follower:
            follower.session.audit()
        session.power_cut(new_process=stretch == 2)
