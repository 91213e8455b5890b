"""The knowledge-base family. Its card is docs/families/knowledge-base.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.writing import write_task
from milepost.tasks.knowledge_base.design import compose
from milepost.tasks.knowledge_base.folder import task_files
from milepost.tasks.knowledge_base.settings import task_file

SUMMARY = "Answer from an archive of rulings, exceptions and delegations, and keep the answers and the handbook true."
DIMENSIONS = ("judgment", "state keeping", "tool use")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
