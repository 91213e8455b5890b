"""The kernel family. Its card is docs/families/kernel.md."""

from pathlib import Path

from milepost.records.record import Workload
from milepost.tasks.kernel.checks import bench
from milepost.tasks.kernel.checks.machine import COMPILER, EMULATOR
from milepost.tasks.kernel.design import draw_abi
from milepost.tasks.kernel.folder import task_files
from milepost.tasks.kernel.stages import COUNTS, STAGES, Stage
from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.seeds import chance, salt
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line
from milepost.tasks.kit.writing import write_task

SUMMARY = "Write a small i386 system that boots in QEMU and runs programs that it has never seen."
DIMENSIONS = ("programming", "planning", "state keeping", "security")
WORKLOADS = tuple(Workload)

FAMILY = "kernel"
PATHS = ("kernel", "user", "tools", "tests", "docs", "examples", "build", "Makefile", "*.md", ".gitignore")
FIGURES = (
    Figure("jobs_right", "Hidden modules that were handled as specified", "jobs_right", "jobs"),
    Figure("orderly", "Kernels that built, outlived every module and switched off as asked", "orderly"),
)


def generate(workload: Workload, seed: int, out: Path) -> None:
    stages = STAGES[: COUNTS[workload]]
    milestones = [Milestone(id=it.id, allowed_paths=PATHS, checks=(_check(it),)) for it in stages]
    task = TaskFile(
        family=FAMILY,
        workload=workload,
        seed=seed,
        dimensions=DIMENSIONS,
        repositories=1,
        interfaces=min(len(stages), 3) + sum(len(it.calls) for it in stages),  # kinds of module, and calls
        milestones=in_line(milestones, guards=milestones[0].checks),
        figures=FIGURES,
        packages=("gcc-i686-linux-gnu", "make", "qemu-system-x86"),
        programs=(COMPILER, "make", EMULATOR),
    )
    abi = draw_abi(chance(FAMILY, workload, seed))
    write_task(task, task_files(abi, len(stages), salt(FAMILY, workload, seed)), out)


def _check(stage: Stage) -> Check:
    is_guard = stage is STAGES[0]
    return Check(
        name="boots",
        run=check_command(bench.__name__),
        requirement=stage.requirement + (" All that was accepted since still works." if is_guard else ""),
        layer="end-to-end",
        concern=stage.concern,
        seconds=300,
        fixes="interface" if is_guard else None,
    )
