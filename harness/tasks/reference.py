"""A task's reference workspaces, and how its checks fare on them. Each is worked out once a run."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from milepost.harness.checks.examiner import Examination, Examiner
from milepost.harness.checks.exhibit import Exhibit
from milepost.harness.sandboxes.sandbox import OpenSandbox, Sandbox
from milepost.harness.tasks.solutions import apply_solution
from milepost.harness.tasks.task import Check, Milestone, Solution, Task
from milepost.harness.tools.admission import Call
from milepost.harness.tools.rehearsal import Rehearsal
from milepost.harness.tools.state import joined, state_in, work_in
from milepost.harness.tools.toolbox import Toolbox
from milepost.records.workspaces.tree import Tree, overlay


class Reference:
    """Threads may share one."""

    def __init__(self, task: Task, open_sandbox: OpenSandbox) -> None:
        self._task = task
        self._open_sandbox = open_sandbox
        self._lock = threading.RLock()
        self._workspaces: dict[str, Tree] = {}
        self._calls: dict[str, list[Call]] = {}
        self._examined: dict[tuple[str, str], Examination] = {}

    @property
    def task(self) -> Task:
        return self._task

    def checkpoints(self, through: Milestone) -> dict[str, Tree]:
        """The reference at each milestone up to and including this one."""
        checkpoints = {}
        tree = self._task.workspace
        with self._lock:
            for milestone in (*self._task.before(through), through):
                if milestone.id not in self._workspaces:
                    start = overlay(tree, milestone.reveal)
                    solved = self._rehearse(start, milestone.solution, milestone)
                    self._workspaces[milestone.id], self._calls[milestone.id] = solved
                tree = checkpoints[milestone.id] = self._workspaces[milestone.id]
        return checkpoints

    def workspace(self, milestone: Milestone) -> Tree:
        return self.checkpoints(milestone)[milestone.id]

    def calls(self, milestone: Milestone) -> list[Call]:
        """Those that its solution makes of the task's tools."""
        self.checkpoints(milestone)
        return self._calls[milestone.id]

    def start(self, milestone: Milestone) -> Tree:
        """The reference as the milestone begins."""
        earlier = self._task.before(milestone)
        return overlay(self.workspace(earlier[-1]) if earlier else self._task.workspace, milestone.reveal)

    def solve(self, start: Tree, solution: Solution, milestone: Milestone) -> Tree:
        """What any of the task's solutions makes of the workspace `start`."""
        return self._rehearse(start, solution, milestone)[0]

    @contextmanager
    def played(self, milestone: Milestone, solution: Solution) -> Iterator[Sandbox]:
        with self._open_sandbox() as sandbox:
            self.play(sandbox, milestone, solution)
            yield sandbox

    def play(self, sandbox: Sandbox, milestone: Milestone, solution: Solution) -> None:
        """In a new whole container: the earlier steps' solutions and then this one. What they start stays running."""
        for each in (*self._task.before(milestone), milestone):
            assert each.step
            each.step.open(sandbox)
            each.step.solve(sandbox, (solution if each is milestone else each.solution).files)

    def _rehearse(self, start: Tree, solution: Solution, milestone: Milestone) -> tuple[Tree, list[Call]]:
        if milestone.step:
            with self.played(milestone, solution) as sandbox:
                return sandbox.freeze(), []
        if not solution.is_script:
            return overlay(start, solution.files), []
        with self._open_sandbox() as sandbox, closing(Toolbox(self._open_sandbox)) as toolbox:
            sandbox.lay(work_in(start))
            toolbox.state = state_in(start)
            rehearsal = Rehearsal(toolbox, milestone)
            apply_solution(sandbox, solution, milestone, rehearsal.call)
            return joined(sandbox.freeze(), toolbox.state), rehearsal.calls

    def examine(self, milestone: Milestone, checks: list[Check]) -> list[Examination]:
        with self._lock:
            waiting = [check for check in checks if (milestone.id, check.id) not in self._examined]
            for _ in range(2):  # a failure here spoils every trial that asks, so it gets a second chance
                self._examined |= self._examine(milestone, waiting) if waiting else {}
                waiting = [check for check in waiting if not self._examined[milestone.id, check.id].finding.passed]
            return [self._examined[milestone.id, check.id] for check in checks]

    def _examine(self, milestone: Milestone, checks: list[Check]) -> dict[tuple[str, str], Examination]:
        checkpoints = {} if milestone.step else self.checkpoints(milestone)
        with self.played(milestone, milestone.solution) if milestone.step else nullcontext() as live:
            exhibit = Exhibit(self._task, milestone, checkpoints.get(milestone.id, {}), checkpoints, live=live)
            with Examiner(self._open_sandbox, exhibit) as examiner:
                return {(milestone.id, check.id): examiner.examine(check) for check in checks}
