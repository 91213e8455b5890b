"""What goes into task.toml: each milestone's checks, and the figures."""

from milepost.tasks.incident import checks
from milepost.tasks.incident.design import FAMILY, Design, Incident
from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line

FINDINGS = Check(
    name="findings",
    run=check_command(f"{checks.__name__}.findings"),
    requirement="The findings name the bottleneck, every cause and nothing else, each with a row that shows it.",
    layer="end-to-end",
    concern="reproducibility",
)
REMEDY = Check(
    name="remedy",
    run=check_command(f"{checks.__name__}.remedy"),
    requirement="The remedy keeps needed changes and the budget, and meets the objective on a busier day.",
    layer="stability",
    concern="function",
)
FIGURES = (
    Figure("cause_recall", "Causes that were named, of all causes.", "causes_found", "causes"),
    Figure(
        "false_blame_rate", "Innocent changes, of all that were blamed.", "wrongly_blamed", "blamed", better="lower"
    ),
    Figure("remedies_that_hold", "Remedies that kept to the rules and got through the replay.", "remedy_held"),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    # An accepted write-up is outside the later milestones' paths, so it needs no guard.
    milestones = [
        Milestone(
            id=incident.id,
            allowed_paths=(f"reports/{incident.date}", "tools", "notes", "*.md", ".gitignore"),
            checks=(FINDINGS, REMEDY, _report(incident)),
        )
        for incident in design.incidents
    ]
    return TaskFile(
        family=FAMILY,
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=sum(map(len, design.estate["callees"].values())),
        milestones=in_line(milestones),
        figures=FIGURES,
    )


def _report(incident: Incident) -> Check:
    keys = {"paths": [f"reports/{incident.date}/report.md"], "headings": ["Summary", "Timeline", "Causes", "Remedy"]}
    requirement = "The report has the README's four headings, and 60 to 1,500 words."
    limits = {"min_words": 60, "max_words": 1500, "ordered": False, "links": False}
    return Check("report", "", requirement, "static", "function", kind="structure", keys=keys | limits)
