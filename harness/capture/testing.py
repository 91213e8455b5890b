"""Runs a repository's tests in sandboxes, just as the captured task's checks will."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.pool import ThreadPool

from milepost.harness.checks.exhibit import Exhibit
from milepost.harness.checks.hearing import AbnormalError, Hearing
from milepost.harness.checks.junit import run_tests
from milepost.harness.sandboxes.protocol import SandboxWreckedError
from milepost.harness.stage import Stage
from milepost.harness.tasks.spares import Spares
from milepost.records.workspaces.tree import Tree


@dataclass(frozen=True)
class Pairing:
    work: Tree
    checks: Tree  # as a check's folder


@dataclass(frozen=True)
class Outcome:
    tests: dict[str, bool]
    output: str
    seconds: float

    @property
    def passed(self) -> set[str]:
        return {name for name, well in self.tests.items() if well}


class Tester:
    """The stage's one task gives the environment and the command."""

    def __init__(self, stage: Stage, spares: Spares, pool: ThreadPool) -> None:
        (self._task,) = stage.tasks
        self._open_sandbox = partial(spares.open, self._task)
        self._pool = pool

    def run(self, pairings: Sequence[Pairing]) -> list[Outcome]:
        return self._pool.map(self._run, pairings, chunksize=1)

    def _run(self, pairing: Pairing) -> Outcome:
        milestone = self._task.milestones[0]
        check = replace(milestone.checks[0], files=pairing.checks)
        with self._open_sandbox() as sandbox:
            hearing = Hearing(
                check, Exhibit(self._task, milestone, pairing.work, {}), sandbox, None, self._open_sandbox
            )
            try:
                return Outcome(run_tests(check.spec, hearing), hearing.output, hearing.seconds)
            except (AbnormalError, SandboxWreckedError) as error:
                return Outcome({}, f"{hearing.output}\nThe tests: {error}.", 0)


@contextmanager
def tester_on(stage: Stage, jobs: int) -> Iterator[Tester]:
    with closing(Spares(stage)) as spares, ThreadPool(jobs) as pool:
        yield Tester(stage, spares, pool)
