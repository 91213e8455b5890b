"""Has the agent's earlier releases write files, and its present one carry on from them."""

import os

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.kv_store.checks.crashes import Crashes
from milepost.tasks.kv_store.checks.plan import Plan
from milepost.tasks.kv_store.checks.remote import Remote
from milepost.tasks.kv_store.checks.session import Session
from milepost.tasks.kv_store.checks.traffic import Traffic, compressible, tour


def check() -> Figures:
    plan = Plan.load()
    releases = sorted(os.listdir(os.environ["MILEPOST_CHECKPOINTS"]), key=plan.built.index)
    new_format = plan.built[-1] == "format-upgrade"
    with Remote(plan.package) as remote:
        # All old files are written before the present code runs, so that it can't tamper with the old code.
        sessions = [session for release in releases if (session := _written_by(release, remote, plan, pages=0))]
        bulky = _written_by(releases[-1], remote, plan, pages=30) if new_format else None
        remote.restart()
        for session in sessions:
            _carry_on(session, plan, with_crashes=new_format and session is sessions[-1])
        if bulky:
            _shrink(bulky, plan)
    return {"releases_read": len(sessions)}


def _written_by(release: str, remote: Remote, plan: Plan, pages: int) -> Session | None:
    """None if the old release goes wrong by itself. The agent can't mend it now, so it is not held against it."""
    then = plan.limited_to(plan.built[: plan.built.index(release) + 1])
    session = Session(remote, then, f"files written by the `{release}` release")
    try:
        remote.restart(os.path.join(os.environ["MILEPOST_CHECKPOINTS"], release))
        session.open()
        for number in range(pages):
            session.call("put", f"page{number}", b"%d|%d|" % (number, number) + compressible(session.random))
        tour(session)
        Traffic(session).run(15)
        session.power_cut()
    except RejectedError:
        return None
    return session


def _upgrade(session: Session, plan: Plan) -> None:
    # Nothing is asked that the old release had no reason to record: versions, or deadlines in timeless snapshots.
    unrecorded = {"versions", "restore"} if "snapshots_stop_time" in plan.rules else {"versions"}
    session.plan = plan.limited_to([name for name in plan.built if name not in unrecorded or session.has(name)])
    session.disk.read_only = session.has("read-only")
    session.power_cut()
    session.disk.read_only = False


def _carry_on(session: Session, plan: Plan, with_crashes: bool) -> None:
    crashes = Crashes(session) if with_crashes else None
    _upgrade(session, plan)
    session.call("put", "upgraded", b"upgraded|%d" % session.random.getrandbits(64))
    session.power_cut()
    if session.has("compaction"):
        session.call("compact")
    session.watch = None
    Traffic(session).run(10)
    session.power_cut()
    if crashes:
        crashes.recover_from_each()


def _shrink(session: Session, plan: Plan) -> None:
    _upgrade(session, plan)
    for name in session.model.snapshots():
        session.call("drop_snapshot", name)
    session.call("compact")
    session.require_compressed()
    session.power_cut()
