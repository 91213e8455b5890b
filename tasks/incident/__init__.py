"""The incident family. Its card is docs/families/incident.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.incident.design import compose
from milepost.tasks.incident.folder import task_files
from milepost.tasks.incident.settings import task_file
from milepost.tasks.kit.writing import write_task

SUMMARY = "Find an outage's causes in logs, metrics and deploys, fix it within a budget, and write the report."
DIMENSIONS = ("judgment", "error recovery", "state keeping", "planning")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
