"""The first milestone's check, which stays in force and takes on the drills of each milestone that has shipped.

One process for them all costs a fraction of what one for each would, and every submission pays it.
"""

import os

from milepost.tasks.kit.verdict import Figures
from milepost.tasks.kv_store.checks.drills import run_drills
from milepost.tasks.kv_store.checks.plan import Plan
from milepost.tasks.kv_store.checks.remote import Remote


def check() -> Figures:
    plan = Plan.load("whole-plan.json")
    shipped = max(1, plan.built.index(os.environ["MILEPOST_MILESTONE"]))
    with Remote(plan.package, with_second="followers" in plan.built[:shipped]) as remote:
        run_drills(remote, [plan.limited_to(plan.built[:count]) for count in range(1, shipped + 1)])
    return {}
