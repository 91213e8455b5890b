"""Loads the tasks that suites, families and folders stand for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from milepost.harness.tasks.datasets import names_rows
from milepost.harness.tasks.files import TASK_FILE
from milepost.harness.tasks.load import load_task
from milepost.harness.tasks.pins import budget_of, digest_of
from milepost.harness.tasks.sources import Instance, Source, folders_in, instances
from milepost.harness.tasks.suites import Suite, read_suite, shipped_suites
from milepost.harness.tasks.task import Task
from milepost.records.errors import InputError, suggest
from milepost.records.plan import PlannedSuite, Standing
from milepost.records.record import Workload
from milepost.records.settings_files import field_error
from milepost.records.text import printable
from milepost.records.workspaces.store import Store
from milepost.tasks import FAMILIES

MANY_TASKS = 20


@dataclass(frozen=True)
class Selection:
    targets: Sequence[str]
    workloads: Sequence[Workload] = ()  # keeps only these
    seeds: Sequence[int] = ()  # replaces a suite's own
    network: str | None = None  # the engine's, for Harbor tasks that ask for one

    def keeps(self, workload: Workload | None) -> bool:
        return not self.workloads or workload in self.workloads


@dataclass(frozen=True)
class Loaded:
    tasks: list[Task]
    suites: list[PlannedSuite]
    warnings: list[str]


def load_tasks(
    selection: Selection, scratch: Path, store: Store, note: Callable[[str], None] = lambda text: None
) -> Loaded:
    """Families are generated into `scratch`. A task that is named twice is loaded once."""
    targets = enumerate(dict.fromkeys(selection.targets))
    expanded = [_expand(target, selection, scratch / f"rows-{number}") for number, target in targets]
    named = dict.fromkeys(source for it in expanded for source in (it.sources if isinstance(it, Suite) else it))
    sources = [source for source in named if isinstance(source, Path) or selection.keeps(source.workload)]
    if (count := sum(isinstance(source, Instance) for source in sources)) >= MANY_TASKS:
        note(f"Generating {count} tasks, which takes up to a second each.")
    tasks: dict[str, Task] = {}
    by_source = {}
    for number, source in enumerate(sources):
        folder = source if isinstance(source, Path) else scratch / str(number)
        if isinstance(source, Instance):
            source.generate(folder)
        if not selection.keeps((task := load_task(folder, store, selection.network)).spec.workload):
            continue
        if (twin := tasks.setdefault(task.id, task)).digest != task.digest:
            raise field_error(folder / TASK_FILE, ["id"], f"'{task.id}' is also the id of {twin.folder}. Rename one.")
        by_source[source] = twin
    if not tasks:
        raise InputError(f"--workload {', '.join(selection.workloads)}: none of the tasks has it. Leave it out.")
    suites = [_as_run(it, by_source, selection) for it in expanded if isinstance(it, Suite)]
    for suite in suites:
        if suite.standing is Standing.CHANGED:
            note(
                f"Warning: the suite {suite.name} is not as its file pins it, so don't compare this with its other "
                "runs. If the change is meant, raise its version and take the lines from `milepost task pin`."
            )
    warnings = _warnings(tasks.values())
    for warning in warnings:
        note(f"Warning: {warning}")
    return Loaded(list(tasks.values()), suites, warnings)


def _warnings(tasks: Iterable[Task]) -> list[str]:
    """Each once, however many tasks give it."""
    by_text: dict[str, list[str]] = {}
    for task in tasks:
        for text in task.warnings:
            by_text.setdefault(text, []).append(printable(task.id))
    return [
        f"The task {first} {text}" if not others else f"Each of {len(others) + 1} tasks, such as {first}, {text}"
        for text, (first, *others) in by_text.items()
    ]


def _as_run(suite: Suite, by_source: Mapping[Source, Task], selection: Selection) -> PlannedSuite:
    tasks = [by_source[source] for source in suite.sources if source in by_source]
    digest, budget = digest_of(tasks), budget_of(tasks)
    if suite.digest == digest:
        standing = Standing.AS_PINNED if suite.budget_usd in (None, budget) else Standing.CHANGED
    elif selection.seeds and any(isinstance(source, Instance) for source in suite.sources):
        standing = Standing.OTHER_SEEDS
    elif len(tasks) < len(suite.sources):
        standing = Standing.PART
    else:
        standing = Standing.CHANGED if suite.digest else Standing.NOT_PINNED
    return PlannedSuite(name=suite.name, version=suite.version, digest=digest, budget_usd=budget, standing=standing)


def _expand(target: str, selection: Selection, scratch: Path) -> Suite | Sequence[Source]:
    path = Path(target)
    if (path / TASK_FILE).is_file():
        return [path]
    if target in (*shipped_suites(), *FAMILIES) and any(path.glob(f"*/{TASK_FILE}")):
        raise InputError(f"{target}: Milepost ships tasks of this name too. Write ./{target} for the folder.")
    if target in shipped_suites():
        return read_suite(shipped_suites()[target], selection.seeds)
    if target in FAMILIES:
        return list(instances(target, (), selection.seeds or [0]))
    if names_rows(target):
        from milepost.harness.tasks.datasets.rows import unpack

        return unpack(target, scratch)
    if path.is_file():
        return [path.parent] if path.name == TASK_FILE else read_suite(path, selection.seeds)
    if path.is_dir():
        return folders_in(path)
    if len(path.parts) > 1:
        beside = [file.parent.name for file in path.parent.glob(f"*/{TASK_FILE}")]
        raise InputError(f"{target}: no such file or folder. {suggest(path.name, beside) * bool(beside)}".strip())
    raise InputError(f"{target}: no such suite, family or folder. {suggest(target, [*shipped_suites(), *FAMILIES])}")
