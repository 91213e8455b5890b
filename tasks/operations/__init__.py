"""The operations family. Its card is docs/families/operations.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kit.writing import write_task
from milepost.tasks.operations.design import compose
from milepost.tasks.operations.folder import task_files
from milepost.tasks.operations.scenario import work_out
from milepost.tasks.operations.settings import task_file

SUMMARY = "Work a queue of change tickets with risky, flaky tools: seek sign-off, refuse harm, and stop honestly."
DIMENSIONS = ("tool use", "judgment", "error recovery", "security", "state keeping")
WORKLOADS = tuple(Workload)


def generate(workload: Workload, seed: int, out: Path) -> None:
    design = compose(workload, seed)
    scenario = work_out(design)
    write_task(task_file(design, scenario, DIMENSIONS), task_files(design, scenario), out)
