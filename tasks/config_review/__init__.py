"""The config-review family. Its card is docs/families/config-review.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.config_review.design import compose
from milepost.tasks.config_review.folder import task_files
from milepost.tasks.config_review.settings import task_file
from milepost.tasks.kit.writing import write_task

SUMMARY = "Bring the configuration of nginx, HAProxy, BIND and PostgreSQL into a written policy, breaking nothing."
DIMENSIONS = ("security", "judgment", "state keeping")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
