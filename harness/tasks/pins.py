"""A suite's pin: the digest and the planned budget of the tasks that it stands for."""

import hashlib
from collections.abc import Iterable
from math import fsum

import msgspec

from milepost.harness.tasks.task import Task


def digest_of(tasks: Iterable[Task]) -> str:
    """The order of the tasks, and naming one twice, make no difference."""
    return f"sha256:{hashlib.sha256(msgspec.json.encode(sorted({task.digest for task in tasks}))).hexdigest()}"


def budget_of(tasks: Iterable[Task]) -> float | None:
    """For one attempt by one agent. It is unknown if any task has none."""
    budgets = {task.id: task.spec.budget for task in tasks}.values()
    return round(fsum(budget.usd for budget in budgets if budget), 2) if all(budgets) else None
