"""A milestone's own check: its drills."""

from milepost.tasks.kit.verdict import Figures
from milepost.tasks.kv_store.checks.drills import run_drills
from milepost.tasks.kv_store.checks.plan import Plan
from milepost.tasks.kv_store.checks.remote import Remote


def check() -> Figures:
    plan = Plan.load()
    with Remote(plan.package, with_second="followers" in plan.built) as remote:
        run_drills(remote, [plan])
    return {}
