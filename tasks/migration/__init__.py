"""The migration family. Its card is docs/families/migration.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.writing import write_task
from milepost.tasks.migration.design import compose
from milepost.tasks.migration.folder import task_files
from milepost.tasks.migration.settings import task_file

SUMMARY = "Move a shop's services to new contracts while they run, through mixed versions and rollbacks."
DIMENSIONS = ("programming", "planning", "state keeping", "error recovery")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
