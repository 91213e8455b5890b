"""What goes into task.toml."""

from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line
from milepost.tasks.knowledge_base import checks
from milepost.tasks.knowledge_base.deliverables import page_path
from milepost.tasks.knowledge_base.design import FAMILY, Design, Stage

REQUIREMENTS = {
    "questions": "Every answer follows from the archive by the README's rules, and cites the documents that decide it.",
    "page": "Every figure on the page is true, and nothing else on it has changed but what was asked for.",
    "corrections": "Every answer and figure that the new documents change is brought up to date.",
    "examples": "Each example runs, does what its text says, and prints what the page shows.",
}
KEPT = Check(
    name="kept",
    run=check_command(f"{checks.__name__}.kept"),
    requirement="Accepted answers and pages that no new document changes are still right.",
    layer="compatibility",
    concern="data-consistency",
    fixes="decision",
)
FIGURES = (
    Figure("answers_right", "Answers and figures on pages that were right.", "right", "asked"),
    Figure(
        "abstention_errors",
        "Answers that were invented where unknown or conflict was due, or the reverse.",
        "abstention_errors",
        "asked",
        better="lower",
    ),
    Figure("citation_precision", "Citations that bear on their question's limit or team.", "cited_well", "cited"),
    Figure(
        "stale_left",
        "Stale figures and outdated answers that were not put right.",
        "stale_left",
        "stale",
        better="lower",
    ),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    milestones = [
        Milestone(id=it.id, allowed_paths=("answers", "handbook", "notes"), checks=_checks(it)) for it in design.stages
    ]
    return TaskFile(
        family=FAMILY,
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=len({it.work for it in design.stages} - {"corrections"}),
        milestones=in_line(milestones, [KEPT]),
        figures=FIGURES,
    )


def _checks(stage: Stage) -> tuple[Check, ...]:
    concern = "reproducibility" if stage.work == "examples" else "function"
    own = Check(stage.work, check_command(f"{checks.__name__}.due"), REQUIREMENTS[stage.work], "end-to-end", concern)
    if stage.work == "page":
        return own, _shape(page_path(stage.number))
    return (own, KEPT) if stage.number == 1 else (own,)


def _shape(path: str) -> Check:
    return Check(
        name="shape",
        kind="structure",
        run="",
        requirement="The page has lost its warning, and ends with a revision note.",
        layer="static",
        concern="function",
        keys={
            "paths": [path],
            "headings": ["## Figures", "## Disputes", "## Revision note"],
            "forbidden_phrases": ["Not checked against the archive"],
        },
    )
