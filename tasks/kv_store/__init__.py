"""The kv-store family. Its card is docs/families/kv-store.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.writing import write_task
from milepost.tasks.kv_store.design import compose
from milepost.tasks.kv_store.folder import task_files
from milepost.tasks.kv_store.settings import task_file

SUMMARY = "Build a crash-safe key-value store release by release, keeping its own old files readable."
DIMENSIONS = ("programming", "planning", "state keeping", "error recovery")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
