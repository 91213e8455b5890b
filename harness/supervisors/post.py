"""What a supervisor can see and use of a trial."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from milepost.harness.checks.judge import Judge
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.sandboxes.sandbox import OpenSandbox, Sandbox
from milepost.harness.tasks.task import Task
from milepost.harness.workspace import Workspace
from milepost.records.rates import Rates
from milepost.records.record import Record
from milepost.records.workspaces.store import Store


@dataclass(frozen=True)
class Post:
    run: Path
    heading: Record
    task: Task
    rates: Rates
    journal: Journal
    workspace: Workspace
    store: Store
    judge: Judge
    open_sandbox: OpenSandbox
    agents_sandboxes: Sequence[Sandbox]  # those open now: the workspace's, then a team's forks
    note: Callable[[str], None]
    allowance: Allowance
    stand_aside: Callable[[], AbstractContextManager[None]]  # lets another trial start while this one waits
    wait_seconds: float | None  # after which a trial that nobody has attended to is paused
