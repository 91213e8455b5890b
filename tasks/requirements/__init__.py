"""The requirements family. Its card is docs/families/requirements.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.writing import write_task
from milepost.tasks.requirements.design import compose
from milepost.tasks.requirements.folder import task_files
from milepost.tasks.requirements.settings import task_file

SUMMARY = "Implement billing rules from briefs with unmarked gaps and contradictions, asking only what must be asked."
DIMENSIONS = ("judgment", "programming", "state keeping")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    write_task(task_file(design, DIMENSIONS), task_files(design), out)
