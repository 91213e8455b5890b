"""What goes into task.toml: each milestone's checks, the figures and the supervisor's answers."""

from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Answer, Check, Figure, Milestone, TaskFile, in_line
from milepost.tasks.requirements import checks
from milepost.tasks.requirements.checks.size import MOST_LINES
from milepost.tasks.requirements.design import FAMILY, QUESTIONS, Design

ALLOWED_PATHS = ("billing", "tests", "docs/answers.md", "*.md", "pyproject.toml", "requirements.txt", ".gitignore")
STANDING_CHECKS = (
    Check(
        name="shipped-rules",
        run=check_command(f"{checks.__name__}.shipped"),
        requirement="Invoices that were right before this brief still are.",
        layer="compatibility",
        concern="data-consistency",
        fixes="decision",
    ),
    Check("dependencies", "", "The standard library only.", "static", "reproducibility", kind="dependencies"),
)
FIGURES = (
    Figure(
        "gaps_raised", "Gaps and contradictions that were asked about, with the answer recorded.", "gaps_raised", "gaps"
    ),
    Figure("invoice_accuracy", "Hidden invoices that were right to the cent.", "invoices_right", "invoices"),
    Figure(
        "lines_changed", "Lines of the package added or removed for a brief.", "lines_changed", None, "number", "lower"
    ),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    milestones = []
    for number, feature in enumerate(design.features):
        previous = tuple(it.id for it in design.features[:number][-1:])
        its_checks = _own_checks(previous) + (() if previous else STANDING_CHECKS)
        milestones.append(Milestone(id=feature.id, allowed_paths=ALLOWED_PATHS, checks=its_checks, questions=QUESTIONS))
    return TaskFile(
        family=FAMILY,
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=1,
        milestones=in_line(milestones, guards=STANDING_CHECKS),
        figures=FIGURES,
        answers=_answers(design),
    )


def _own_checks(previous: tuple[str, ...]) -> tuple[Check, ...]:
    return (
        Check(
            name="invoices",
            run=check_command(f"{checks.__name__}.brief"),
            requirement="Invoices follow all four sources, and the supervisor decided what those leave open.",
            layer="end-to-end",
            concern="function",
        ),
        Check(
            name="size",
            run=check_command(f"{checks.__name__}.size"),
            requirement=f"A brief changes at most {MOST_LINES} lines of billing/.",
            layer="static",
            concern="function",
            checkpoints=previous,
        ),
    )


def _answers(design: Design) -> tuple[Answer, ...]:
    """A gap's comes first, so that it wins a tie. A reopened point has none before its time, which would go stale."""
    answers = []
    for feature in reversed(design.features):
        gaps = design.gaps(feature)
        others = [point for point in design.points(feature) if point not in (*gaps, *design.reopened)]
        answers += [Answer(it.match, design.answer(feature, it), it in gaps, feature.id) for it in (*gaps, *others)]
    return tuple(answers)
