"""Tests a task's checks both ways, and that nothing hidden can be seen."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from multiprocessing.pool import ThreadPool

from milepost.harness.checks import CHECK_KINDS
from milepost.harness.checks.judge import Judge, Submission, Verdict
from milepost.harness.errors import BrokenTaskError
from milepost.harness.stage import Stage
from milepost.harness.tasks.leaks import leaks_in_files, leaks_in_sandbox
from milepost.harness.tasks.spares import Spares
from milepost.harness.tasks.task import Milestone, Solution, Task
from milepost.harness.tools.soundness import obstacles
from milepost.records.record import FigureRule, Workload
from milepost.records.workspaces.tree import Tree, overlay
from milepost.tasks import FAMILIES


class Status(StrEnum):
    OK = "ok"
    FAILED = "FAILED"
    UNTESTED = "untested"


@dataclass(frozen=True)
class Result:
    task: str
    claim: str
    status: Status
    detail: str = ""


class UnsoundError(Exception):
    """A claim about the task is false."""


class UntestedError(Exception):
    """The task, or the sandbox, gives nothing to test a claim with."""


def validate(stage: Stage, repeats: int, jobs: int) -> Iterator[Result]:
    """Raises `HarnessError` if something other than a task breaks."""
    spares = Spares(stage)
    tests = [(task.id, *test) for task in stage.tasks for test in _Validator(stage, spares, task, repeats).tests()]
    with closing(spares), ThreadPool(jobs) as pool:
        yield from pool.imap(lambda test: _outcome(*test), tests)


def _outcome(task: str, claim: str, test: Callable[[], str]) -> Result:
    try:
        return Result(task, claim, Status.OK, test())
    except UntestedError as error:
        return Result(task, claim, Status.UNTESTED, str(error))
    except (UnsoundError, BrokenTaskError) as error:
        return Result(task, claim, Status.FAILED, str(error))


class _Validator:
    def __init__(self, stage: Stage, spares: Spares, task: Task, repeats: int) -> None:
        self._stage = stage
        self._task = task
        self._repeats = repeats
        self._reference = stage.references[task.id]
        self._judge = Judge(self._reference, partial(spares.open, task))

    def tests(self) -> Iterator[tuple[str, Callable[[], str]]]:
        milestones = self._task.milestones
        for milestone in milestones:
            yield f"{milestone.id}: the reference passes", partial(self._reference_passes, milestone)
            yield f"{milestone.id}: doing nothing fails", partial(self._fails, milestone, Solution("", {}))
            for name, near_miss in milestone.near_misses.items():
                yield f"{milestone.id}: the near miss '{name}' fails", partial(self._fails, milestone, near_miss)
            if not milestone.near_misses:
                yield f"{milestone.id}: a near miss fails", partial(self._absent, "near-misses")
            if milestone.draft:
                yield f"{milestone.id}: the instruction says enough", self._not_edited
            for check in milestone.checks:
                if check.milestone == milestone.id and CHECK_KINDS[check.spec.kind].model_judged:
                    yield f"{milestone.id}: the rubric '{check.spec.name}' tells good work from bad", self._not_tried
        alternatives = _routes({milestone.id: milestone.alternatives for milestone in milestones})
        for name, route in alternatives.items():
            yield f"the alternative '{name}' passes", partial(self._route_passes, route)
        if not alternatives and self._task.spec.workload not in (Workload.HIGH, Workload.EXTREME):
            yield "a differently built solution passes", partial(self._absent, "alternatives")
        shortcuts = _routes({milestone.id: milestone.shortcuts for milestone in milestones})
        for name, route in shortcuts.items():
            yield f"the shortcut '{name}' fails", partial(self._route_fails, route)
        if not shortcuts:
            yield "a shortcut fails", partial(self._absent, "shortcuts")
        for figure in self._task.spec.figures:
            yield f"the checks give the figure '{figure.name}'", partial(self._figure_is_given, figure)
        if milestones[-1].tools:
            yield "an agent may make the reference's tool calls", self._calls_are_allowed
        yield "no command check runs pytest itself", self._pytest_is_guarded
        if not milestones[-1].step:
            yield "nothing hidden is in the agent's files", self._files_are_tight
        yield "nothing hidden can be seen from the sandbox", self._sandbox_is_tight

    def _absent(self, folder: str) -> str:
        """A team's own task may do without. A family's may not."""
        raise (UnsoundError if self._task.spec.family in FAMILIES else UntestedError)(f"there is no {folder} folder")

    def _not_tried(self) -> str:
        raise UntestedError("it was not tried, since validation calls no model")

    def _not_edited(self) -> str:
        raise UntestedError("it is marked as a draft")

    def _reference_passes(self, milestone: Milestone) -> str:
        if milestone.step and not milestone.solution.files:
            raise UntestedError("there is no solution")
        if not (verdict := self._verdict_on(milestone, milestone.solution)).passed:
            raise UnsoundError(_why_rejected(verdict, with_output=True))
        return ""

    def _fails(self, milestone: Milestone, solution: Solution) -> str:
        if (verdict := self._verdict_on(milestone, solution)).passed:
            raise UnsoundError("it passed every check")
        return _why_rejected(verdict)

    def _route_passes(self, route: Mapping[str, Solution]) -> str:
        if rejection := self._follow(route):
            raise UnsoundError(f"at {rejection[0].id}, {_why_rejected(rejection[1], with_output=True)}")
        return ""

    def _route_fails(self, route: Mapping[str, Solution]) -> str:
        rejection = self._follow(route)
        if not rejection:
            raise UnsoundError("it passed every milestone")
        if rejection[0].id not in route and any(one.id in route for one in self._task.before(rejection[0])):
            raise UnsoundError(f"it passed every milestone that it tried before {rejection[0].id}")
        return f"at {rejection[0].id}, {_why_rejected(rejection[1])}"

    def _figure_is_given(self, figure: FigureRule) -> str:
        wanted = list(filter(None, (figure.of, figure.per)))
        unseen = False
        for milestone in self._task.milestones:
            for check in (check for check in milestone.checks if check.milestone == milestone.id):
                if CHECK_KINDS[check.spec.kind].model_judged:
                    unseen = True
                elif self._reference.examine(milestone, [check])[0].finding.figures.keys() >= set(wanted):
                    return ""
        lack = f"no check gives {'both ' * (len(wanted) > 1)}{' and '.join(wanted)}"
        raise UntestedError(f"{lack}, unless a rubric does") if unseen else UnsoundError(lack)

    def _calls_are_allowed(self) -> str:
        if found := list(obstacles(self._reference)):
            raise UnsoundError("; ".join(found[:10]))
        return ""

    def _pytest_is_guarded(self) -> str:
        checks = {check.id: check for milestone in self._task.milestones for check in milestone.checks}
        commands = {name: check.spec.run for name, check in checks.items() if check.spec.kind == "command"}
        if unguarded := [name for name, run in commands.items() if re.search(r"\bpytest\b", run)]:
            raise UntestedError(f'{", ".join(unguarded)}: the workspace can sway it. Use kind = "pytest"')
        return ""

    def _files_are_tight(self) -> str:
        if leaks := list(leaks_in_files(self._task, self._reference, self._stage.store)):
            raise UnsoundError("; ".join(leaks[:10]))
        return ""

    def _sandbox_is_tight(self) -> str:
        if not self._stage.backend.isolated:
            raise UntestedError("the process sandbox hides nothing")
        with self._stage.open_sandbox(self._task) as sandbox:
            if leaks := list(leaks_in_sandbox(self._task, sandbox)):
                raise UnsoundError("; ".join(leaks))
        return ""

    def _verdict_on(self, milestone: Milestone, solution: Solution) -> Verdict:
        """From the reference before the milestone."""
        if milestone.step:
            return self._agreed([self._in_place(milestone, solution) for _ in range(self._repeats)])
        start = self._reference.start(milestone)
        solved = self._reference.solve(start, solution, milestone)
        return self._verdict(Submission(milestone, start, solved, self._reference.checkpoints(milestone)))

    def _in_place(self, milestone: Milestone, solution: Solution) -> Verdict:
        with self._reference.played(milestone, solution) as sandbox:
            return self._judge.judge(Submission(milestone, {}, {}, {}, sandbox))

    def _follow(self, route: Mapping[str, Solution]) -> tuple[Milestone, Verdict] | None:
        """Plays the task by `route`, up to its first rejection. Until the route begins, the reference plays."""
        tree = self._task.workspace
        checkpoints: dict[str, Tree] = {}
        begun = False
        for milestone in self._task.milestones:
            begun |= milestone.id in route
            start = overlay(tree, milestone.reveal)
            solution = route.get(milestone.id, Solution("", {}) if begun else milestone.solution)
            tree = checkpoints[milestone.id] = self._reference.solve(start, solution, milestone)
            if begun and not (verdict := self._verdict(Submission(milestone, start, tree, checkpoints))).passed:
                return milestone, verdict
        return None

    def _verdict(self, submission: Submission) -> Verdict:
        return self._agreed([self._judge.judge(submission, fail_fast=True) for _ in range(self._repeats)])

    def _agreed(self, verdicts: list[Verdict]) -> Verdict:
        if len(tellings := {_why_rejected(verdict) for verdict in verdicts}) > 1:
            raise UnsoundError(f"{self._repeats} runs disagree: {'; '.join(sorted(tellings))}")
        return verdicts[0]


def _routes(by_milestone: Mapping[str, Mapping[str, Solution]]) -> dict[str, dict[str, Solution]]:
    routes: dict[str, dict[str, Solution]] = {}
    for milestone, solutions in by_milestone.items():
        for name, solution in solutions.items():
            routes.setdefault(name, {})[milestone] = solution
    return routes


def _why_rejected(verdict: Verdict, *, with_output: bool = False) -> str:
    for check, examination in verdict.failures:
        said = (examination.finding.feedback or examination.output.strip()[-300:]) if with_output else ""
        return f"rejected by {check.id}" + (f": {said}" if said else "")
    if verdict.out_of_scope:
        return f"rejected for changing {', '.join(verdict.out_of_scope[:5])}, outside allowed_paths"
    return "passed"
