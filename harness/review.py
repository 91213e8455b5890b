"""What happens to a submission: it is judged and written down, and may earn a hint or a repair."""

from dataclasses import dataclass

from msgspec.structs import replace

from milepost.harness import messages
from milepost.harness.checks.examiner import Examination
from milepost.harness.checks.judge import Judge, Verdict
from milepost.harness.errors import BrokenTaskError
from milepost.harness.given_tests import changed_tests
from milepost.harness.journal import Journal
from milepost.harness.sandboxes.sandbox import RefusedError
from milepost.harness.supervisors.protocol import Decision
from milepost.harness.tasks.reference import Reference
from milepost.harness.tasks.spec import Limits
from milepost.harness.tasks.task import Check, Milestone, Task
from milepost.harness.workspace import Workspace
from milepost.records.events import Act, Intervened, InterventionKind, Judged, TrialEnded
from milepost.records.record import CheckResult, Outcome
from milepost.records.text import file_name, printable
from milepost.records.workspaces.tree import TOOL_STATE, changed_paths

MAX_RECORDED_PATHS = 100


@dataclass(frozen=True)
class Review:
    task: Task
    workspace: Workspace
    checks: Judge
    reference: Reference
    journal: Journal

    def reveal(self, milestone: Milestone) -> TrialEnded | None:
        """A step that can be set up on the reference's earlier work, but not on the agent's, is the agent's fail."""
        try:
            self.workspace.reveal(milestone)
        except BrokenTaskError as error:
            earlier = self.task.before(milestone)
            if not (earlier and all(it.solution.files for it in earlier)):
                raise
            self.reference.workspace(milestone)
            return TrialEnded(outcome=Outcome.FAILED, reason=f"on the agent's earlier work, {error}")
        return None

    def judge(self, milestone: Milestone, round_number: int) -> Verdict:
        tests: list[str] = []
        try:
            submission = self.workspace.submit(milestone, round_number)
        except RefusedError as error:
            verdict = Verdict(unreadable=str(error))
        else:
            verdict = self.checks.judge(submission)
            tests = changed_tests(self.task, self.reference, milestone, submission.start, submission.workspace)
        judged = write_up(verdict, f"{milestone.id}.{round_number}", self.journal)
        self.journal.log(replace(judged, tests_changed=_recorded(tests)))
        return verdict

    def hint(self, milestone: Milestone, verdict: Verdict, decision: Decision) -> str:
        """Gives what the agent is told. Rolling back is a hint too: a person saw that the way taken was wrong."""
        said = []
        if decision.act is Act.ROLL_BACK:
            self.workspace.roll_back(milestone)
            said.append(messages.ROLLED_BACK)
        text = decision.text or (None if said else self._tasks_hint(milestone, verdict))
        self.journal.log(Intervened(kind=InterventionKind.HINT, avoidable=True, reply=text, by=decision.by))
        return "\n\n".join([*said, f"A hint from the supervisor:\n{text}"] if text else said)

    def repair(self, milestone: Milestone, decision: Decision) -> None:
        """A repair is verified like any other work: a task whose reference fails is broken."""
        if decision.workspace is None:
            self.checks.vouch_for(milestone, list(milestone.checks))
            self.workspace.roll_back_and_repair(milestone, self.reference)
        else:
            self.workspace.take_repair(milestone, decision.workspace)
        own_work = decision.workspace is not None
        self.journal.log(Intervened(kind=InterventionKind.REPAIR, avoidable=True, by=decision.by, own_work=own_work))

    def end(self, milestone: Milestone, decision: Decision, limits: Limits) -> TrialEnded:
        outcome = Outcome.CANCELLED if decision.act is Act.CANCEL else Outcome.FAILED
        if decision.by:
            return TrialEnded(outcome=outcome, reason=f"{decision.by}: {decision.text or 'no reason was given'}")
        by_rule = {
            Outcome.CANCELLED: f"'{milestone.id}' needed a repair, past the limit of {limits.max_repairs}",
            Outcome.FAILED: f"'{milestone.id}' was rejected in every round",
        }
        return TrialEnded(outcome=outcome, reason=decision.text or by_rule[outcome])

    def _tasks_hint(self, milestone: Milestone, verdict: Verdict) -> str:
        reference = self.reference
        changes = [] if milestone.hint else changed_paths(reference.start(milestone), reference.workspace(milestone))
        return messages.hint(milestone, verdict, [path for path in changes if not path.startswith(TOOL_STATE)])


def write_up(verdict: Verdict, submission: str, journal: Journal) -> Judged:
    """Keeps the checks' output, and gives the event."""
    for number, (check, examination) in enumerate(verdict.examined, 1):
        if examination.output:
            journal.attach(f"checks/{submission}/{number}-{file_name(check.id)}.log", examination.output)
    return Judged(
        passed=verdict.passed,
        checks=tuple(_result(check, examination) for check, examination in verdict.examined),
        out_of_scope=_recorded(verdict.out_of_scope),
        runner_hooks=_recorded(verdict.runner_hooks),
        left_out=(f"everything: {verdict.unreadable}",) if verdict.unreadable else _recorded(verdict.left_out),
    )


def _recorded(paths: list[str]) -> tuple[str, ...]:
    return tuple(map(printable, paths[:MAX_RECORDED_PATHS]))


def _result(check: Check, examination: Examination) -> CheckResult:
    finding = examination.finding
    return CheckResult(
        milestone=check.milestone,
        name=check.spec.name,
        passed=finding.passed,
        seconds=examination.seconds,
        kind=check.spec.kind,
        layer=check.spec.layer,
        concern=check.spec.concern,
        fixes=check.spec.fixes,
        judged_by=finding.judged_by,
        abnormal=finding.abnormal,
        feedback=finding.feedback,
        score=finding.score,
        figures=dict(finding.figures),
    )
