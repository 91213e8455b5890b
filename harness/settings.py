"""Everything that the user chose for a run."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from milepost.harness.tasks.spec import Limits
from milepost.harness.tasks.targets import Selection
from milepost.harness.tasks.task import Task
from milepost.records.plan import Caps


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
    retries: int = 3
    cluster: str | None = None
    supervisor: str = "scripted"
    sandbox: str = "auto"
    rates: Path | None = None
    policy: Path | None = None
    budget_usd: float | None = None
    budget_from: Path | None = None
    run_caps: Caps = field(default_factory=Caps)
    trial_caps: Caps = field(default_factory=Caps)
    requests_per_minute: float | None = None
    command: tuple[str, ...] = ()  # as typed

    def limits_for(self, task: Task) -> Limits:
        return replace(task.spec.limits, **{name: cap for name, cap in asdict(self.trial_caps).items() if cap})

    def caps_for(self, task: Task) -> Caps:
        return msgspec.convert(self.limits_for(task), Caps, from_attributes=True)
