"""Takes one subtask through its executor and its reviewers.

Its changes gather in a staging copy of the workspace. The executor and each reviewer get copies of that, so a reviewer
sees exactly what would be merged, and can't alter it.
"""

from dataclasses import dataclass

from milepost.harness.agents.protocol import Fork, FullBench, Round
from milepost.harness.agents.team import roles
from milepost.harness.agents.team.prompts import prompt
from milepost.harness.agents.team.staff import Member, Staff, own_troubles
from milepost.harness.agents.team.state import Attempt, HandOver, Job, Review, Status
from milepost.records.workspaces.tree import parents

_NO_VERDICT = Review(approved=False, findings="The reviewer gave no verdict.")


@dataclass(frozen=True)
class JobRunner:
    staff: Staff
    current: Round
    job: Job
    needed: list[Job]
    name: str  # of its staging copy

    def run(self, bench: FullBench) -> bool:
        """Gives whether it was merged."""
        self._mark(Status.UNFINISHED)
        problem = None
        with own_troubles() as troubles, bench.fork(self.name) as staging:
            problem = self._work_until_approved(staging)
            if problem is None:
                staging.merge(self.job.attempts[-1].changed)
        problem = next(iter(troubles), problem)
        self._mark(Status.FAILED if problem else Status.MERGED, problem)
        return not problem

    def _work_until_approved(self, staging: Fork) -> str | None:
        """Gives what went wrong, if it never was."""
        executor = self.staff.hire(roles.executor(self.job.subtask), self.current, self.job.subtask.id)
        for number in range(1, self.staff.settings.reworks + 2):
            attempt = self._execute(executor, staging, number)
            if attempt.hand_over and not attempt.hand_over.done:
                return "the executor gave up"
            if self._review(attempt, staging, number).approved:
                return None
        return "the reviewer rejected every attempt"

    def _execute(self, executor: Member[HandOver], staging: Fork, number: int) -> Attempt:
        subtask = self.job.subtask
        with staging.fork(f"{self.name}/executor{number}") as copy:
            if number == 1:
                hand_over = executor.begin(copy, your_subtask=subtask, handed_over=self._handed_over())
            else:
                last = self.job.attempts[-1]
                hand_over = executor.go_on(copy, rework=prompt("rework"), review=last.review, discarded=last.discarded)
            changes = set(copy.changes())
            others = {path for path in changes if not subtask.owns(path)}
            # A folder of its own may stand where another's file was, and merging it would remove that file.
            kept = sorted(path for path in changes - others if others.isdisjoint(parents(path)))
            copy.merge(kept)
        attempt = Attempt(hand_over=hand_over, changed=staging.changes(), discarded=sorted(changes.difference(kept)))
        with self.staff.memory.changing():
            self.job.attempts.append(attempt)
        return attempt

    def _review(self, attempt: Attempt, staging: Fork, number: int) -> Review:
        subtask = self.job.subtask
        with staging.fork(f"{self.name}/reviewer{number}") as copy:
            reviewer = self.staff.hire(roles.reviewer(), self.current, subtask.id)
            review = reviewer.begin(
                copy,
                the_subtask=subtask,
                it_builds_on=self._handed_over(),
                hand_over=attempt.hand_over or "The executor stopped without one.",
                changed=attempt.changed or "Nothing.",
                discarded_as_outside_its_paths=attempt.discarded,
            )
        with self.staff.memory.changing():
            attempt.review = review or _NO_VERDICT
        return attempt.review

    def _handed_over(self) -> dict[str, object]:
        attempts = {job.subtask.id: job.attempts[-1] for job in self.needed}
        return {name: {"hand_over": last.hand_over, "changed": last.changed} for name, last in attempts.items()}

    def _mark(self, status: Status, problem: str | None = None) -> None:
        with self.staff.memory.changing():
            self.job.status, self.job.problem = status, problem
