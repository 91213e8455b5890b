"""The proof family. Its card is docs/families/proof.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.writing import write_task
from milepost.tasks.proof.design import compose
from milepost.tasks.proof.folder import task_files
from milepost.tasks.proof.settings import task_file

SUMMARY = "Prove or refute each setting of a compiler's passes, in Coq."
DIMENSIONS = ("programming", "judgment", "planning")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
