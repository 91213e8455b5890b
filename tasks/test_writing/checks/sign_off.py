"""The suite accepts every correct controller and catches enough faulty ones."""

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.test_writing.checks.bench import Bench, Plan

OVERALL_PERCENT = 90
FLOOR_PERCENT = 60


def check() -> Figures:
    return sign_off(Plan())


def sign_off(plan: Plan) -> Figures:
    correct = len(plan.controllers.cores)
    figures: Figures = {"faults": len(plan.faults), "faults_caught": 0, "correct": correct, "correct_refused": correct}
    try:
        bench = Bench(plan)
        results = [bench.recorded, *map(bench.run_on_correct, range(1, correct))]
        figures["correct_refused"] = sum(not all(run.passed for run in runs) for runs in results)
        if failed := [run.test for runs in results for run in runs if not run.passed]:
            raise RejectedError(f"{failed[0][:200]} fails on a correct controller.")
        caught = [fault[0] for fault in plan.faults if bench.catches(fault)]
    except RejectedError as rejection:
        raise RejectedError(str(rejection), figures) from None
    figures["faults_caught"] = len(caught)
    if 100 * len(caught) < OVERALL_PERCENT * len(plan.faults):
        raise RejectedError(f"The suite catches fewer than {OVERALL_PERCENT}% of the faulty controllers.", figures)
    planted = [fault[0] for fault in plan.faults]
    if any(100 * caught.count(it) < FLOOR_PERCENT * planted.count(it) for it in plan.controllers.machines):
        raise RejectedError(f"The suite catches fewer than {FLOOR_PERCENT}% of one machine's faults.", figures)
    return figures
