"""The diagrams family. Its card is docs/families/diagrams.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.diagrams.design import compose
from milepost.tasks.diagrams.folder import pictures, task_files
from milepost.tasks.diagrams.settings import task_file
from milepost.tasks.kit.writing import write_task

SUMMARY = "Implement a pump station's controller from pictures, some of them blurred, unlabelled or contradictory."
DIMENSIONS = ("vision", "judgment", "state keeping", "programming")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out, binaries=pictures(design))
