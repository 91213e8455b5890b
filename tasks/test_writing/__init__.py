"""The test-writing family. Its card is docs/families/test-writing.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.writing import write_task
from milepost.tasks.test_writing.design import compose
from milepost.tasks.test_writing.folder import task_files
from milepost.tasks.test_writing.settings import task_file

SUMMARY = "Write tests for coupled state machines that catch hidden faults within a budget of calls."
DIMENSIONS = ("programming", "judgment", "planning", "state keeping")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
