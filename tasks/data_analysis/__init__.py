"""The data-analysis family. Its card is docs/families/data-analysis.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.data_analysis.design import compose
from milepost.tasks.data_analysis.folder import task_files
from milepost.tasks.data_analysis.settings import task_file
from milepost.tasks.kit.writing import write_task

SUMMARY = "Reconcile messy exports whose defects are unlisted and mask each other, and report figures with lineage."
DIMENSIONS = ("programming", "judgment", "state keeping")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
