"""Finds the tasks that a suite, family or folder stands for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from milepost import benchmarks
from milepost.harness.settings_files import field_error, read_settings
from milepost.harness.tasks.load import TASK_FILE, load_task
from milepost.harness.tasks.task import Task
from milepost.harness.workspaces.store import Store
from milepost.records.errors import InputError, suggest
from milepost.records.record import Workload
from milepost.records.run_folder import claim_folder
from milepost.tasks import FAMILIES, load_family

SUITES = Path(benchmarks.__file__).resolve().parent
SCHEMA = Path(__file__).with_name("suite.schema.json")


@dataclass(frozen=True)
class Selection:
    targets: Sequence[str]
    workloads: Sequence[Workload] = ()  # keeps only these
    seeds: Sequence[int] = ()  # replaces a suite's own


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


def known_family(name: str) -> str:
    if name not in FAMILIES:
        raise InputError(f"there is no family '{name}'. {suggest(name, FAMILIES)}")
    return name


def shipped_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SUITES.glob("*.toml"))}


def load_tasks(selection: Selection, scratch: Path, store: Store) -> list[Task]:
    """Families are generated into `scratch`. A task that is named twice is loaded once."""
    sources = dict.fromkeys(source for target in selection.targets for source in _expand(target, selection))
    tasks: dict[str, Task] = {}
    for number, source in enumerate(sources):
        folder = source if isinstance(source, Path) else scratch / str(number)
        if isinstance(source, Instance):
            if selection.workloads and source.workload not in selection.workloads:
                continue
            source.generate(folder)
        task = load_task(folder, store)
        if selection.workloads and task.spec.workload not in selection.workloads:
            continue
        if (twin := tasks.setdefault(task.id, task)).digest != task.digest:
            raise field_error(folder / TASK_FILE, ["id"], f"'{task.id}' is also the id of {twin.folder}. Rename one.")
    if not tasks:
        raise InputError(f"--workload {', '.join(selection.workloads)}: none of the tasks has it. Leave it out.")
    return list(tasks.values())


def _expand(target: str, selection: Selection) -> Sequence[Path | Instance]:
    path = Path(target)
    if (path / TASK_FILE).is_file():
        return [path]
    if target in (*shipped_suites(), *FAMILIES) and any(path.glob(f"*/{TASK_FILE}")):
        raise InputError(f"{target}: Milepost ships tasks of this name too. Write ./{target} for the folder.")
    if target in shipped_suites():
        return _read_suite(shipped_suites()[target], selection)
    if target in FAMILIES:
        return list(_instances(target, load_family(target).WORKLOADS, selection.seeds or [0]))
    if path.is_file():
        return [path.parent] if path.name == TASK_FILE else _read_suite(path, selection)
    if path.is_dir():
        return _folders_in(path)
    raise InputError(f"{target}: no such suite, family or folder. {suggest(target, [*shipped_suites(), *FAMILIES])}")


def _instances(family: str, workloads: Sequence[str], seeds: Sequence[int]) -> Iterator[Instance]:
    return (Instance(family, Workload(workload), int(seed)) for workload in workloads for seed in seeds)


def _folders_in(path: Path) -> list[Path]:
    if (path / TASK_FILE).is_file():
        return [path]
    found = sorted(file.parent for file in path.glob(f"*/{TASK_FILE}"))
    for stray in sorted(path.glob("*/milestones")):
        if stray.parent not in found:
            raise InputError(f"{stray.parent}: looks like a task, but has no {TASK_FILE}. Add one, or move it away.")
    if not found:
        raise InputError(f"{path}: no {TASK_FILE} here or one level down. `milepost task new DIR` starts a task.")
    return found


def _read_suite(path: Path, selection: Selection) -> list[Path | Instance]:
    suite = read_settings(path, SCHEMA)
    sources: list[Path | Instance] = []
    for index, entry in enumerate(suite.get("families", [])):
        try:
            name = known_family(entry["name"])
        except InputError as error:
            raise field_error(path, ["families", index, "name"], str(error)) from None
        workloads = entry.get("workloads") or load_family(name).WORKLOADS
        sources += _instances(name, workloads, selection.seeds or entry.get("seeds", [0]))
    for index, folder in enumerate(suite.get("folders", [])):
        try:
            sources += _folders_in(path.parent / folder.replace("\\", "/"))
        except InputError as error:
            raise field_error(path, ["folders", index], str(error)) from None
    if not sources:
        raise InputError(f"{path}: names no tasks. Add a [[families]] table or a list of folders.")
    return sources
