"""Carry a real project across its successive releases, judged by each release's own tests."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.seeds import chance
from milepost.tasks.upstream.pins import read_pins
from milepost.tasks.upstream.task import FAMILY, write_task

SUMMARY = "Carry a real Python project across its releases. It is downloaded from PyPI, and models have seen it."
DIMENSIONS = ("programming",)
RELEASES = {Workload.LOW: 2, Workload.MEDIUM: 4, Workload.HIGH: 8, Workload.EXTREME: 15}
WORKLOADS = tuple(RELEASES)


def generate(workload: Workload, seed: int, out: Path) -> None:
    """Successive seeds take the projects in turn."""
    count = RELEASES[workload]
    projects = [project for project in read_pins() if len(project.releases) > count]
    project = projects[seed % len(projects)]
    first = chance(FAMILY, workload, seed).randrange(len(project.releases) - count)
    write_task(project, project.releases[first : first + count + 1], workload, seed, DIMENSIONS, out)
