"""A milestone's own check, which stays in force: its drills, then a short random history."""

from milepost.tasks.kit.verdict import Figures
from milepost.tasks.kv_store.checks.drills import DRILLS
from milepost.tasks.kv_store.checks.plan import Plan
from milepost.tasks.kv_store.checks.remote import Remote
from milepost.tasks.kv_store.checks.session import Session
from milepost.tasks.kv_store.checks.traffic import Traffic, word


def check() -> Figures:
    plan = Plan.load()
    with Remote(plan.package) as remote:
        remote.restart()
        sessions = []
        for mechanisms, topic, drill in DRILLS:
            if plan.built[-1] in mechanisms and mechanisms.issubset(plan.built):
                session = Session(remote, plan, topic)
                session.open()
                drill(session, *(letter + word(session.random) for letter in "abc"))
                session.audit()
                sessions.append(session)
        # A new process has only the disk to go by.
        remote.restart()
        for session in sessions:
            session.power_cut()
        mixed = Session(remote, plan, "a mix of calls")
        mixed.open()
        Traffic(mixed).run(30)
        mixed.power_cut()
    return {}
