"""Where tasks come from: a folder, or a family's generator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from milepost.harness.tasks.files import TASK_FILE
from milepost.records.errors import InputError, suggest
from milepost.records.record import Workload
from milepost.records.run_folder import claim_folder
from milepost.tasks import FAMILIES, load_family


@dataclass(frozen=True)
class Instance:
    family: str
    workload: Workload
    seed: int

    def generate(self, out: Path) -> None:
        family = load_family(known_family(self.family))
        if self.workload not in family.WORKLOADS:
            raise InputError(f"{self.family} has no {self.workload} workload. {suggest('', family.WORKLOADS)}")
        claim_folder(out)
        family.generate(self.workload, self.seed, out)


Source = Path | Instance


def known_family(name: str) -> str:
    if name not in FAMILIES:
        raise InputError(f"there is no family '{name}'. {suggest(name, FAMILIES)}")
    return name


def instances(family: str, workloads: Sequence[str], seeds: Sequence[int]) -> Iterator[Instance]:
    """Of every workload, unless some are given."""
    tiers = workloads or load_family(family).WORKLOADS
    return (Instance(family, Workload(workload), int(seed)) for workload in tiers for seed in seeds)


def folders_in(path: Path) -> list[Path]:
    if (path / TASK_FILE).is_file():
        return [path]
    found = sorted(file.parent for file in path.glob(f"*/{TASK_FILE}"))
    for stray in sorted(path.glob("*/milestones")):
        if stray.parent not in found:
            raise InputError(f"{stray.parent}: looks like a task, but has no {TASK_FILE}. Add one, or move it away.")
    if not found:
        raise InputError(f"{path}: no {TASK_FILE} here or one level down. `milepost task new DIR` starts a task.")
    return found
