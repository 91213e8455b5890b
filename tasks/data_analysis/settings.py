"""What goes into task.toml."""

from milepost.tasks.data_analysis import checks
from milepost.tasks.data_analysis.design import FAMILY, Design
from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line

RUN = check_command(f"{checks.__name__}.audit")
GUARD = Check(
    name="accepted-figures",
    run=RUN,
    requirement="On later months, the first figure and each one accepted since agree with the books, line by line.",
    layer="end-to-end",
    concern="data-consistency",
    fixes="decision",
)
FIGURES = (
    Figure(
        "value_accuracy", "Values that agree with the ledger, of those due or given", "values_right", "values_judged"
    ),
    Figure("lineage_precision", "Lines rightly used, of those used", "lines_right", "lines_used"),
    Figure("lineage_recall", "Events with a line in use, of those that belong in a figure", "lines_right", "lines_due"),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    milestones: list[Milestone] = []
    for request in design.requests:
        requirement = f"On later months, {request.figure} agrees with the books, and accounts for every line."
        own = Check("new-figure", RUN, requirement, "end-to-end", "function")
        milestones.append(Milestone(id=request.id, allowed_paths=(), checks=(own if milestones else GUARD,)))
    return TaskFile(
        family=FAMILY,
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=len(design.formats),
        milestones=in_line(milestones, guards=[GUARD]),
        figures=FIGURES,
    )
