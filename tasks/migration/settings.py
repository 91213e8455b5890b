"""What goes into task.toml."""

from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line
from milepost.tasks.migration import checks
from milepost.tasks.migration.design import Design, release_id

BEHAVIOUR = Check(
    name="behaviour",
    run=check_command(f"{checks.__name__}.behaviour"),
    requirement="The services together answer customers and staff as they always have.",
    layer="integration",
    concern="function",
    fixes="interface",
)
UNIT = Check(
    name="unit",
    run=check_command(f"{checks.__name__}.unit"),
    requirement="A service that needs no other answers by itself as it always has.",
    layer="unit",
    concern="function",
)
CONTENTION = {
    "contention": (
        "compatibility",
        "The contended services stay right, and meet their contracts, through overlaps, crashes and rollbacks.",
    )
}
RACES = Figure("races_held", "Contended changes that held in every explored race and crash", "races_held", "races_run")
DRILLS = {
    "rollout": (
        "compatibility",
        "The release runs beside the last one in any mix, and then meets the contracts that are due.",
    ),
    "rollback": (
        "rollback-drill",
        "The release can be rolled back and forward again with nothing lost, repeated or altered.",
    ),
}
FIGURES = (
    Figure(
        "rollouts_held", "Mixed-version rollouts with right answers and a clean audit", "rollouts_held", "rollouts_run"
    ),
    Figure("rollbacks_held", "Rollback drills with right answers and a clean audit", "rollbacks_held", "rollbacks_run"),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    return TaskFile(
        family="migration",
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=len(design.subscriptions) + len(design.contended),
        interfaces=len({it.change.surface for it in design.timetable}),
        figures=(*FIGURES, RACES) if design.ledgers else FIGURES,
        milestones=in_line([_milestone(design, it) for it in range(1, design.releases + 1)], guards=[BEHAVIOUR, UNIT]),
    )


def _milestone(design: Design, number: int) -> Milestone:
    renewed = CONTENTION | DRILLS if design.ledgers else DRILLS
    earlier = tuple(map(release_id, range(1, number)))
    drills = tuple(
        Check(name, check_command(f"{checks.__name__}.{name}"), requirement, layer, "data-consistency", 300, earlier)
        for name, (layer, requirement) in renewed.items()
    )
    return Milestone(
        id=release_id(number),
        allowed_paths=("repos", "tests", "tools", "docs", "*.md", ".gitignore"),
        checks=drills if earlier else (*drills, BEHAVIOUR, UNIT),
    )
