"""Each trial's planned cost: the user's, a baseline run's or the task's own."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from milepost.harness.settings import Settings
from milepost.harness.tasks.task import Task
from milepost.records.errors import InputError
from milepost.records.record import Budget, BudgetSource, Outcome, Record
from milepost.records.run_folder import read_run
from milepost.records.text import some

Budgets = Callable[[Task, str], Budget | None]  # by task and agent's name


def plan_budgets(
    settings: Settings, tasks: Sequence[Task], agents: Sequence[str], note: Callable[[str], None]
) -> Budgets:
    if settings.budget_from and settings.budget_usd:
        raise InputError("--budget and --budget-from both set the budget. Leave one out.")
    if settings.budget_from:
        return _from_baseline(settings.budget_from, tasks, agents, note)
    if settings.budget_usd:
        given = Budget(usd=settings.budget_usd, source=BudgetSource.USER)
        return lambda task, agent: given
    return lambda task, agent: Budget(usd=task.spec.budget.usd, source=BudgetSource.TASK) if task.spec.budget else None


def _from_baseline(path: Path, tasks: Sequence[Task], agents: Sequence[str], note: Callable[[str], None]) -> Budgets:
    """The mean of the scored attempts, so that a run just like the baseline has a cost variance of 0."""
    attempts: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in read_run(path).records:
        attempts[record.agent][record.task_id].append(record)
    budgets: dict[tuple[str, str], Budget] = {}
    for agent in agents:
        if agent not in attempts and len(attempts) > 1:
            raise InputError(
                f"--budget-from {path}: it has several agents, and none is called '{agent}'. "
                f"Write --agent NAME=SPEC with one of its names: {', '.join(attempts)}."
            )
        by_task = attempts.get(agent) or next(iter(attempts.values()), {})
        for task in tasks:
            costs = [record.cost.total for record in by_task.get(task.id, ()) if _is_comparable(record, task)]
            if costs and None not in costs:
                budgets[task.id, agent] = Budget(usd=fmean(cost or 0 for cost in costs), source=BudgetSource.BASELINE)
    if not budgets:
        raise InputError(
            f"--budget-from {path}: it has a known cost for none of these tasks as they now are. Name another run."
        )
    if missing := sorted({task.id for task in tasks for agent in agents if (task.id, agent) not in budgets}):
        shown = some(missing, 5)
        note(f"Warning: these get no budget, since {path} has no known cost for them as they now are: {shown}.")
    return lambda task, agent: budgets.get((task.id, agent))


def _is_comparable(record: Record, task: Task) -> bool:
    return record.outcome is not Outcome.ERROR and record.task_digest in (None, task.digest)
