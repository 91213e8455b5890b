"""The first milestone's sign-off. Later it guards the machines that the present milestone is not about.

A test that fails on the first correct controller is then only left out, so that a slip in new work is no regression.
"""

from itertools import islice

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.test_writing.checks.bench import Bench, Plan
from milepost.tasks.test_writing.checks.sign_off import FLOOR_PERCENT, sign_off
from milepost.tasks.test_writing.checks.suite import OverBudgetError


def check() -> Figures:
    plan = Plan()
    if plan.first:
        return sign_off(plan)
    try:
        bench = Bench(plan)
    except OverBudgetError:  # the milestone's own check rejects that
        return {}
    for machine in plan.controllers.machines:
        faults = [it for it in plan.faults if it[0] == machine != plan.subject]
        needed = -(-FLOOR_PERCENT * len(faults) // 100)
        if len(list(islice(filter(bench.catches, faults), needed))) < needed:
            feedback = f"The suite now catches fewer than {FLOOR_PERCENT}% of an earlier machine's faults."
            if failed := [run.test for run in bench.recorded if not run.passed]:
                feedback += f" Tests that fail on a correct controller, such as {failed[0][:200]}, catch nothing."
            raise RejectedError(feedback)
    return {}
