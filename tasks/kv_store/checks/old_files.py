"""Has the agent's earlier releases write files, and its present one carry on from them."""

import os

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.kv_store.checks.crashes import Crashes
from milepost.tasks.kv_store.checks.drills import compressible, require_compressed
from milepost.tasks.kv_store.checks.plan import Plan
from milepost.tasks.kv_store.checks.remote import Remote
from milepost.tasks.kv_store.checks.session import Session
from milepost.tasks.kv_store.checks.traffic import Traffic, tour


def check() -> Figures:
    plan = Plan.load()
    folder = os.environ["MILEPOST_CHECKPOINTS"]
    releases = sorted(os.listdir(folder), key=plan.built.index)
    with Remote(plan.package) as remote:
        # All old files are written before the present code runs, so that it can't tamper with the old code.
        written = {release: _written_by(release, os.path.join(folder, release), remote, plan) for release in releases}
        for release, session in written.items():
            if session:
                _carry_on(session, plan, thoroughly=release == releases[-1])
    return {"releases_read": sum(session is not None for session in written.values())}


def _written_by(release: str, workspace: str, remote: Remote, plan: Plan) -> Session | None:
    """None if the old release goes wrong by itself. The agent can no longer mend it, so that is not held against it."""
    then = plan.limited_to(plan.built[: plan.built.index(release) + 1])
    session = Session(remote, then, f"files written by the `{release}` release")
    try:
        remote.restart(workspace)
        session.open()
        if plan.built[-1] == "format-upgrade":
            for number in range(40):
                session.call("put", f"page{number}", b"%d|%d|" % (number, number) + compressible(session))
        tour(session)
        Traffic(session).run(20)
        session.power_cut()
    except RejectedError:
        return None
    return session


def _carry_on(session: Session, plan: Plan, thoroughly: bool) -> None:
    # Keys from before there were versions may have any version.
    session.plan = plan.limited_to([name for name in plan.built if name != "versions" or session.has("versions")])
    session.remote.restart()
    crashes = Crashes(session) if thoroughly and plan.built[-1] == "format-upgrade" else None
    session.disk.read_only = session.has("read-only")
    session.power_cut()
    session.disk.read_only = False
    session.call("put", "upgraded", b"upgraded|%d" % session.random.getrandbits(64))
    session.power_cut()
    if session.has("compaction"):
        session.call("compact")
    session.watch = None
    if plan.built[-1] == "format-upgrade":
        session.power_cut()
        for name in session.model.snapshots():
            session.call("drop_snapshot", name)
        session.call("compact")
        require_compressed(session)
    Traffic(session).run(15)
    session.power_cut()
    if crashes:
        crashes.recover_from_each()
