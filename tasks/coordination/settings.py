"""What goes into task.toml: the graph of milestones, their checks, and the figures."""

from dataclasses import replace

from milepost.tasks.coordination import checks
from milepost.tasks.coordination.design import FAMILY, Design
from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line

INTEGRATION = Check(
    name="integration",
    run=check_command(f"{checks.__name__}.release"),
    requirement="On main, each quantity is as its briefs say, or else as it was, and no migrations share a number.",
    layer="integration",
    concern="data-consistency",
)
LEADERSHIP = Check(
    name="leadership",
    run=check_command(f"{checks.__name__}.leadership"),
    requirement="Every item is merged by the deadline, and each team's code is written by that team alone.",
    layer="end-to-end",
    concern="function",
)
FIGURES = (
    Figure("items_working", "Items whose quantity works on main.", "items_working", "items"),
    Figure("on_time", "Releases whose items were all merged by the deadline, working or not.", "on_time"),
    Figure("ownership_breaches", "Assignments and merges that broke ownership.", "breaches", "acts", better="lower"),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    renewed = (INTEGRATION, LEADERSHIP)
    played = in_line([Milestone(id=it.id, allowed_paths=("notes",), checks=renewed) for it in design.releases])
    return TaskFile(
        family=FAMILY,
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=len(design.catalogue.quantities),
        milestones=tuple(
            replace(milestone, depends_on=tuple(parent.id for parent in release.parents))
            for milestone, release in zip(played, design.releases, strict=True)
        ),
        figures=FIGURES,
    )
