"""Everything that the user chose for a run."""

import os
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from milepost.harness.tasks.spec import Limits
from milepost.harness.tasks.targets import Selection
from milepost.harness.tasks.task import Task
from milepost.records.record import Budget, BudgetSource


def default_jobs() -> int:
    """Checks have time limits, so more trials than cores could turn load into verdicts."""
    return min(os.cpu_count() or 1, 4)


@dataclass(frozen=True)
class Settings:
    selection: Selection
    agents: tuple[str, ...]
    out: Path
    attempts: int = 1
    jobs: int | None = None
    supervisor: str = "scripted"
    sandbox: str = "auto"
    rates: Path | None = None
    budget_usd: float | None = None
    max_steps: int | None = None
    max_seconds: float | None = None
    command: tuple[str, ...] = ()  # as typed

    def limits_for(self, task: Task) -> Limits:
        own = task.spec.limits
        return replace(own, steps=self.max_steps or own.steps, seconds=self.max_seconds or own.seconds)

    def budget_for(self, task: Task) -> Budget | None:
        if self.budget_usd is not None:
            return Budget(usd=self.budget_usd, source=BudgetSource.USER)
        return Budget(usd=task.spec.budget.usd, source=BudgetSource.TASK) if task.spec.budget else None
