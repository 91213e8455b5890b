"""What the agent is told. Nothing here may hold a check's source, output or expected values."""

from collections.abc import Sequence

from milepost.harness.checks.judge import Verdict
from milepost.harness.tasks.task import QUESTION_WORDS, Milestone
from milepost.harness.tools.notice import notice as tools_notice
from milepost.records.text import counted, printable, some

MAX_PATHS = 20
REPAIR_NOTICE = (
    "The supervisor finished the last milestone for you and replaced the whole workspace with that version. "
    "Read it before you go on."
)
STEPPED_IN = "Your work was stopped for a moment, and nothing was submitted."
SENT_BACK = "Your submission passed its checks, but the supervisor sends it back."
ROLLED_BACK = "The supervisor put the workspace back as it was when this milestone began."


def instruction(milestone: Milestone) -> str:
    parts = [milestone.instruction]
    if (paths := milestone.allowed_paths) is not None:
        parts.append(f"Change only these paths: {', '.join(paths)}" if paths else "Change no files.")
    if (most := milestone.questions) is not None:
        questions = counted(most, "question")
        parts.append(f"The supervisor takes at most {questions} in this milestone, of up to {QUESTION_WORDS} words.")
    if milestone.tools:
        parts.append(tools_notice(milestone.contracts))
    return "\n\n".join(parts)


def recap(earlier: Sequence[Milestone]) -> str:
    """For an agent that was interrupted, and has forgotten the `earlier` milestones."""
    notice = (
        "Your work was interrupted, and now goes on. Your processes have ended, "
        "and the workspace is as it was last saved: look at it first."
    )
    if not earlier:
        return notice
    done = "\n\n".join(f"Earlier milestone '{milestone.id}':\n{milestone.instruction}" for milestone in earlier)
    return f"{notice} These milestones are done, and still bind.\n\n{done}\n\nNow, the current one."


def feedback(milestone: Milestone, verdict: Verdict) -> str:
    lines = ["Your submission was rejected.", ""]
    if verdict.unreadable:
        lines.append(f"- The workspace could not be read: {verdict.unreadable}.")
    for check, examination in verdict.failures:
        finding = examination.finding
        origin = "" if check.milestone == milestone.id else f", from the earlier milestone '{check.milestone}',"
        parts = [f"- The check '{check.spec.name}'{origin} {finding.abnormal or 'failed'}."]
        parts += [f"Requirement: {check.spec.requirement}"] if check.spec.requirement else []
        parts += [finding.feedback] if finding.feedback else []
        lines.append(" ".join(parts))
    if verdict.out_of_scope:
        lines.append(f"- You changed paths that are not allowed; put them back: {_listed(verdict.out_of_scope)}")
    if verdict.left_out:
        lines.append(
            "- The checks are not given very large files, special files, links out of the workspace or new "
            f"test-runner hooks, so they did not see: {_listed(verdict.left_out)}"
        )
    return "\n".join([*lines, "", "Put it right and submit again."])


def hint(milestone: Milestone, verdict: Verdict, changed_by_reference: list[str]) -> str:
    if milestone.hint:
        return milestone.hint
    lines = []
    for check, examination in verdict.failures:
        score = "" if examination.finding.score is None else f" It scores {examination.finding.score:.0%}."
        since = "" if check.milestone == milestone.id else " It passed before this milestone, so a change broke it."
        lines.append(f"'{check.spec.name}' is a {check.spec.kind} check of '{check.milestone}'.{score}{since}")
    if fine := [check.id for check, examination in verdict.examined if examination.finding.passed]:
        lines.append(f"These already pass: {_listed(fine)}")
    if changed_by_reference:
        lines.append(f"A working solution changes: {_listed(changed_by_reference)}")
    return "\n".join(lines)


def _listed(paths: list[str]) -> str:
    return printable(some(paths, MAX_PATHS))
