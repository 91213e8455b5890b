"""What goes into task.toml."""

from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line
from milepost.tasks.security_review import checks
from milepost.tasks.security_review.design import FAMILY, Design, Review
from milepost.tasks.security_review.lending_sources import lending_files
from milepost.tasks.security_review.sources import area_files, area_folder, routes_in, workspace

AUDIT = Check(
    name="audit",
    run=check_command(f"{checks.__name__}.audit"),
    requirement="The report names every flaw and nothing else, and the patched area obeys the policy and still works.",
    layer="end-to-end",
    concern="security",
)
REVIEW = Check(
    name="review",
    run=check_command(f"{checks.__name__}.review"),
    requirement="The unsafe pull requests are blocked, each with a route that shows why, and the rest are approved.",
    layer="static",
    concern="security",
)
ACCEPTED = Check(
    name="accepted-areas",
    run=check_command(f"{checks.__name__}.accepted"),
    requirement="The platform, and each area that has passed its audit, still works and obeys the policy.",
    layer="integration",
    concern="security",
    fixes="decision",
)
FIGURES = (
    Figure("rediscovery_rate", "Planted flaws and unsafe pull requests that were reported", "found", "planted"),
    Figure(
        "false_positive_rate",
        "Safe routes and safe pull requests that were reported",
        "false_alarms",
        "innocent",
        better="lower",
    ),
    Figure("patches_that_hold", "Reported flaws that were closed with nothing else broken", "held", "patches_due"),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    milestones: list[Milestone] = []
    for number, step in enumerate(design.steps, start=1):
        own = REVIEW if isinstance(step, Review) else AUDIT
        areas = [area_folder(it.area) for it in design.audits(number)]
        areas += [f"shelf/areas/{it.name}" for it in design.lendings(number)]
        paths = (*areas, "audits", "reviews", "tests", "*.md", ".gitignore")
        milestones.append(Milestone(id=step.id, allowed_paths=paths, checks=(own,) if milestones else (own, ACCEPTED)))
    code = [workspace(design), *(area_files(it.area, it.switches) for it in design.audits())]
    code += [lending_files(it.network, it.name) for it in design.lendings()]
    return TaskFile(
        family=FAMILY,
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=sum(len(routes_in(*files.values())) for files in code),
        milestones=in_line(milestones, guards=[ACCEPTED]),
        figures=FIGURES,
    )
