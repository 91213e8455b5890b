"""The security-review family. Its card is docs/families/security-review.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.writing import write_task
from milepost.tasks.security_review.design import compose
from milepost.tasks.security_review.folder import task_files
from milepost.tasks.security_review.settings import task_file

SUMMARY = "Find and patch authorisation flaws in a multi-tenant service, and review its pull requests."
DIMENSIONS = ("security", "judgment", "programming")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
