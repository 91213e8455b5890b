"""What goes into task.toml."""

from milepost.tasks.config_review import checks
from milepost.tasks.config_review.checks.stack import COMMANDS, PORTS
from milepost.tasks.config_review.design import FAMILY, Design
from milepost.tasks.config_review.topics import Topic
from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line

PACKAGES = {"nginx": "nginx-light", "haproxy": "haproxy", "bind": "bind9", "postgresql": "postgresql-15"}
FIGURES = (
    Figure("faults_closed", "Planted faults closed at the first submission", "faults_closed", "faults_planted"),
    Figure(
        "legitimate_broken",
        "Legitimate requests that fail at the first submission",
        "legitimate_broken",
        "legitimate_sent",
        better="lower",
    ),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    paths = ("etc", "docs", "tests", "*.md", ".gitignore")
    milestones = [
        Milestone(id=topic.id, allowed_paths=paths, checks=(_check(topic, is_guard=topic is design.topics[0]),))
        for topic in design.topics
    ]
    return TaskFile(
        family=FAMILY,
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=sum(len(PORTS[it]) for it in design.daemons),
        milestones=in_line(milestones, guards=milestones[0].checks),
        figures=FIGURES,
        packages=tuple(PACKAGES[it] for it in design.daemons),
        programs=tuple(COMMANDS[it][0] for it in design.daemons),
    )


def _check(topic: Topic, *, is_guard: bool) -> Check:
    requirement = f"The running daemons do as {topic.document} says, and legitimate use still works."
    return Check(
        name="policy",
        run=check_command(f"{checks.__name__}.policy"),
        requirement=requirement + (" So it is with every document accepted since." if is_guard else ""),
        layer="end-to-end",
        concern="function" if topic.is_change else "security",
        seconds=300,
        fixes="decision" if is_guard else None,
    )
