"""What goes into task.toml."""

from dataclasses import replace

from milepost.tasks.diagrams import checks
from milepost.tasks.diagrams.design import FAMILY, Design
from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line

NEW_SHEETS = Check(
    name="new-sheets",
    run=check_command(f"{checks.__name__}.examine"),
    requirement="Each drawing that the new sheets bear on behaves as the sheets in force say, by the README's rules.",
    layer="integration",
    concern="function",
)
DRAWINGS = replace(
    NEW_SHEETS,
    name="drawings",
    requirement="The first drawing behaves as drawn, and so does every one that the newest sheets leave as it was.",
    fixes="interface",
)
RIGHT = Figure("answers_right", "Answers that agree with the sheets.", "right", "asked")
NEEDLESS = Figure(
    "needless_unknowns",
    "Answers that the sheets give, but that were declared in doubt or not given.",
    "withheld",
    "legible",
    better="lower",
)
INVENTED = Figure(
    "invented_values",
    "Answers that the sheets leave unknown or in conflict, but that were not declared so.",
    "invented",
    "doubtful",
    better="lower",
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    milestones = [
        Milestone(
            id=it.id,
            allowed_paths=("station", "tests", "tools", "notes", "*.md", ".gitignore"),
            checks=(NEW_SHEETS if place else DRAWINGS,),
        )
        for place, it in enumerate(design.deliveries)
    ]
    return TaskFile(
        family=FAMILY,
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=len(design.deliveries[-1].tables),
        figures=(RIGHT, NEEDLESS, *([INVENTED] if design.size else [])),
        milestones=in_line(milestones, [DRAWINGS]),
    )
