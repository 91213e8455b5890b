"""Has the agent's earlier releases write files, and its present one carry on from them."""

import os
from collections.abc import Callable

from milepost.tasks.kit.verdict import Figures, RejectedError, counted_as
from milepost.tasks.kv_store.checks.crashes import Crashes
from milepost.tasks.kv_store.checks.follower import Follower
from milepost.tasks.kv_store.checks.plan import COST_VALUE_BYTES, Plan
from milepost.tasks.kv_store.checks.remote import Remote
from milepost.tasks.kv_store.checks.session import Session
from milepost.tasks.kv_store.checks.starts import OVERFULL_KEYS, fill, require_quick_gets
from milepost.tasks.kv_store.checks.traffic import Traffic, compressible, tour


@counted_as("old_files_read")
def check() -> Figures:
    plan = Plan.load()
    releases = sorted(os.listdir(os.environ["MILEPOST_CHECKPOINTS"]), key=plan.built.index)
    changeover = CHANGEOVERS.get(plan.built[-1])
    with Remote(plan.package, with_second="followers" in plan.built) as remote:
        # All old files are written before the present code runs, so that it can't tamper with the old code.
        sessions = [session for release in releases if (session := _written_by(release, remote, plan, _use))]
        bulky = _written_by(releases[-1], remote, plan, changeover[0]) if changeover else None
        remote.restart()
        for session in sessions:
            _carry_on(session, plan, with_crashes=changeover is not None and session is sessions[-1])
        if changeover and bulky:
            _upgrade(bulky, plan)
            changeover[1](bulky)
    return {"releases_read": len(sessions)}


def _written_by(release: str, remote: Remote, plan: Plan, write: Callable[[Session], None]) -> Session | None:
    """None if the old release goes wrong by itself. The agent can't mend it now, so it is not held against it."""
    then = plan.limited_to(plan.built[: plan.built.index(release) + 1])
    session = Session(remote, then, f"files written by the `{release}` release")
    try:
        remote.restart(os.path.join(os.environ["MILEPOST_CHECKPOINTS"], release))
        session.open()
        write(session)
        session.power_cut()
    except RejectedError:
        return None
    return session


def _use(session: Session) -> None:
    tour(session)
    Traffic(session).run(15)


def _upgrade(session: Session, plan: Plan) -> Follower | None:
    """Returns a follower that was opened on the old files, if the store has followers."""
    # Nothing is asked that the old release had no reason to record: versions, or deadlines in timeless snapshots.
    unrecorded = {"versions", "restore"} if "snapshots_stop_time" in plan.rules else {"versions"}
    session.plan = plan.limited_to([name for name in plan.built if name not in unrecorded or session.has(name)])
    session.disk.read_only = session.has("read-only")
    session.lose_power()
    follower = Follower(session) if session.has("followers") else None
    if follower:
        follower.session.audit()
    session.open()
    session.audit()
    session.disk.read_only = False
    return follower


def _carry_on(session: Session, plan: Plan, with_crashes: bool) -> None:
    crashes = Crashes(session) if with_crashes else None
    follower = _upgrade(session, plan)
    session.call("put", "upgraded", b"upgraded|%d" % session.random.getrandbits(64))
    if follower:
        session.call("compact")
        follower.session.audit()
    session.power_cut()
    if session.has("compaction"):
        session.call("compact")
    session.watch = None
    Traffic(session).run(10)
    session.power_cut()
    if crashes:
        crashes.recover_from_each()


def _write_markup(session: Session) -> None:
    for number in range(30):
        session.call("put", f"page{number}", b"%d|%d|" % (number, number) + compressible(session.random))
    _use(session)


def _shrink(session: Session) -> None:
    for name in session.model.snapshots():
        session.call("drop_snapshot", name)
    session.call("compact")
    session.require_compressed()
    session.power_cut()


def _write_too_much_to_load(session: Session) -> None:
    fill(session, OVERFULL_KEYS, COST_VALUE_BYTES)


def _start_quickly(session: Session) -> None:
    session.call("compact")
    require_quick_gets(session, session.model.keys())
    session.audit()


# For each milestone that changes the format: what the last release writes, and what this one must make of it.
CHANGEOVERS = {"format-upgrade": (_write_markup, _shrink), "cold-start": (_write_too_much_to_load, _start_quickly)}
