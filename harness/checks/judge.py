"""Decides whether a submission is accepted, and whose fault an abnormal ending is."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from milepost.harness.checks import CHECK_KINDS
from milepost.harness.checks.consultant import Consultant
from milepost.harness.checks.examiner import Examination, Examiner
from milepost.harness.checks.exhibit import Exhibit
from milepost.harness.checks.protocol import Finding
from milepost.harness.checks.rubric import NoOpinionError
from milepost.harness.errors import BrokenTaskError
from milepost.harness.globs import covered
from milepost.harness.sandboxes.sandbox import OpenSandbox, Sandbox
from milepost.harness.tasks.reference import Reference
from milepost.harness.tasks.task import Check, Milestone
from milepost.records.workspaces.tree import TOOL_STATE, Kind, Tree, changed_paths, escaping_links, without

# Files that Python or pytest would load unasked.
RUNNER_HOOKS = frozenset(
    {"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pytest.py", "pytest", "_pytest"}
    | {"sitecustomize.py", "usercustomize.py"}
)


@dataclass(frozen=True)
class Submission:
    milestone: Milestone
    start: Tree  # as the milestone began
    workspace: Tree
    checkpoints: Mapping[str, Tree]
    sandbox: Sandbox | None = None  # where the work was done


@dataclass(frozen=True)
class Verdict:
    examined: list[tuple[Check, Examination]] = field(default_factory=list)
    out_of_scope: list[str] = field(default_factory=list)
    runner_hooks: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    unreadable: str | None = None  # why the workspace could not be frozen

    @property
    def failures(self) -> list[tuple[Check, Examination]]:
        return [(check, examination) for check, examination in self.examined if not examination.finding.passed]

    @property
    def passed(self) -> bool:
        return not (self.failures or self.out_of_scope or self.unreadable)


class BrokenCheckError(BrokenTaskError):
    def __init__(self, check: Check, on_reference: Examination) -> None:
        how = on_reference.finding.abnormal or "failed"
        last_line = on_reference.output.strip().rpartition("\n")[2][-200:]
        last_words = (on_reference.finding.feedback or "")[:500] or last_line
        super().__init__(
            f"the check '{check.id}' is broken: on the reference solution it {how}"
            + (f": {last_words}" if last_words else "")
        )
        self.output = on_reference.output


class Judge:
    def __init__(self, reference: Reference, open_sandbox: OpenSandbox, consultant: Consultant | None = None) -> None:
        self._consultant = consultant
        self._reference = reference
        self._open_sandbox = open_sandbox

    def judge(self, submission: Submission, *, fail_fast: bool = False) -> Verdict:
        milestone = submission.milestone
        work = without(submission.workspace, [TOOL_STATE])
        changed = changed_paths(without(submission.start, [TOOL_STATE]), work)
        live = submission.sandbox if milestone.step else None
        left_out = [] if live else self._withheld(work, milestone)
        allowed = milestone.allowed_paths
        out_of_scope = [path for path in changed if allowed is not None and not covered(path, allowed)]
        exhibit = Exhibit(self._reference.task, milestone, submission.workspace, submission.checkpoints, left_out, live)
        examined: list[tuple[Check, Examination]] = []
        with Examiner(self._open_sandbox, exhibit, self._consultant) as examiner:
            for check in sorted(filter(examiner.can_examine, milestone.checks), key=_is_model_judged):
                try:
                    examined.append((check, examiner.examine(check)))
                except NoOpinionError:
                    # Work that is rejected anyway must not become missing data by confusing the judge model.
                    if Verdict(examined, out_of_scope).passed:
                        raise
                if fail_fast and not Verdict(examined).passed:
                    break
        self.vouch_for(milestone, [check for check, it in examined if _is_in_doubt(check, it.finding)])
        return Verdict(
            examined,
            out_of_scope,
            runner_hooks=[path for path in changed if path in submission.workspace and _is_hook(path)],
            left_out=left_out,
        )

    def vouch_for(self, milestone: Milestone, checks: list[Check]) -> None:
        """Raises unless the reference passes these checks. No model is asked: its opinion can't show a task broken."""
        if checks := [check for check in checks if not _is_model_judged(check)]:
            if milestone.step and not milestone.solution.files:
                raise BrokenTaskError(f"the check '{checks[0].id}' reached no verdict, and no solution can show why")
            for check, examination in zip(checks, self._reference.examine(milestone, checks), strict=True):
                if not examination.finding.passed:
                    raise BrokenCheckError(check, examination)

    def _withheld(self, workspace: Tree, milestone: Milestone) -> list[str]:
        skipped = [path for path, entry in workspace.items() if entry.kind is Kind.SKIPPED]
        hooks = [
            name for name in RUNNER_HOOKS if name in workspace and name not in self._reference.workspace(milestone)
        ]
        return sorted({*skipped, *hooks, *escaping_links(workspace)})


def _is_in_doubt(check: Check, finding: Finding) -> bool:
    return bool(finding.abnormal or finding.doubtful or (check.spec.vouch and not finding.passed))


def _is_model_judged(check: Check) -> bool:
    return CHECK_KINDS[check.spec.kind].model_judged


def _is_hook(path: str) -> bool:
    names = path.split("/")
    return names[0] in RUNNER_HOOKS or names[-1] in RUNNER_HOOKS
