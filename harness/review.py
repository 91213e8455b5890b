"""What happens to a submission: it is judged and written down, and may earn a hint or a repair."""

from dataclasses import dataclass

from milepost.harness import messages
from milepost.harness.checks.examiner import Examination
from milepost.harness.checks.judge import Judge, Verdict
from milepost.harness.journal import Journal
from milepost.harness.sandboxes.sandbox import RefusedError
from milepost.harness.tasks.reference import Reference
from milepost.harness.tasks.task import Check, Milestone
from milepost.harness.workspace import Workspace
from milepost.harness.workspaces.tree import changed_paths
from milepost.records.events import Intervened, InterventionKind, Judged
from milepost.records.record import CheckResult
from milepost.records.text import file_name, printable

MAX_RECORDED_PATHS = 100


@dataclass(frozen=True)
class Review:
    workspace: Workspace
    checks: Judge
    reference: Reference
    journal: Journal

    def judge(self, milestone: Milestone, round_number: int) -> Verdict:
        try:
            submission = self.workspace.submit(milestone, round_number)
        except RefusedError as error:
            verdict = Verdict(unreadable=str(error))
        else:
            verdict = self.checks.judge(submission)
        self.journal.log(write_up(verdict, f"{milestone.id}.{round_number}", self.journal))
        return verdict

    def hint(self, milestone: Milestone, verdict: Verdict) -> str:
        changes = (
            []
            if milestone.hint
            else changed_paths(self.reference.start(milestone), self.reference.workspace(milestone))
        )
        text = messages.hint(milestone, verdict, changes)
        self.journal.log(Intervened(kind=InterventionKind.HINT, avoidable=True, reply=text))
        return text

    def repair(self, milestone: Milestone) -> None:
        """A repair is verified like any other work: a task whose reference fails is broken."""
        self.checks.vouch_for(milestone, list(milestone.checks))
        self.workspace.roll_back_and_repair(milestone, self.reference.checkpoints(milestone))
        self.journal.log(Intervened(kind=InterventionKind.REPAIR, avoidable=True))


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
        layer=check.spec.layer,
        concern=check.spec.concern,
        fixes=check.spec.fixes,
        abnormal=finding.abnormal,
        feedback=finding.feedback,
        score=finding.score,
        figures=dict(finding.figures),
    )
