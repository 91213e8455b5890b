"""The coordination family. Its card is docs/families/coordination.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.coordination.design import Design
from milepost.tasks.coordination.folder import task_files
from milepost.tasks.coordination.settings import task_file
from milepost.tasks.kit.writing import write_task

SUMMARY = "Lead scripted workers through a graph of releases, against deadlines, and review and merge their patches."
DIMENSIONS = ("coordination", "planning", "tool use", "state keeping")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = Design(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
