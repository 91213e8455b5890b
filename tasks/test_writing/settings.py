"""What goes into task.toml."""

from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line
from milepost.tasks.test_writing import checks
from milepost.tasks.test_writing.checks.sign_off import FLOOR_PERCENT, OVERALL_PERCENT
from milepost.tasks.test_writing.design import FAMILY, Design

SIGN_OFF = Check(
    name="sign-off",
    run=check_command(f"{checks.__name__}.sign_off"),
    requirement=f"The suite keeps to its budget, passes on every correct controller, and catches {OVERALL_PERCENT}% "
    f"of the faulty ones and {FLOOR_PERCENT}% of each machine's.",
    layer="integration",
    concern="function",
    seconds=900,
)
UPKEEP = Check(
    name="upkeep",
    run=check_command(f"{checks.__name__}.upkeep"),
    requirement=f"{SIGN_OFF.requirement} Later work keeps the {FLOOR_PERCENT}% of each earlier machine.",
    layer="integration",
    concern="function",
    seconds=900,
    fixes="decision",
)
FIGURES = (
    Figure("mutation_score", "Faulty controllers that the suite caught", of="faults_caught", per="faults"),
    Figure(
        "false_alarm_rate",
        "Correct controllers that the suite did not accept",
        of="correct_refused",
        per="correct",
        better="lower",
    ),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    milestones = [
        Milestone(id=stage.id, allowed_paths=("tests", "*.md"), checks=(SIGN_OFF if number else UPKEEP,))
        for number, stage in enumerate(design.stages)
    ]
    return TaskFile(
        family=FAMILY,
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=len(design.stages[-1].revision.machines),
        milestones=in_line(milestones, guards=[UPKEEP]),
        figures=FIGURES,
    )
