"""Writes tasks in another tool's form."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from milepost.harness.sanitize.warning import warnings_about
from milepost.harness.tasks.targets import Selection, load_tasks
from milepost.harness.tasks.task import Task
from milepost.records.errors import InputError
from milepost.records.run_folder import require_unused, whole_folder
from milepost.records.text import counted, file_name, printable
from milepost.records.workspaces.store import Store

Note = Callable[[str], None]


def export_tasks(selection: Selection, format_name: str, out: Path, note: Note) -> None:
    require_unused(out)
    if any(out.resolve().is_relative_to(Path(target).resolve()) for target in selection.targets):
        raise InputError(f"--out {out}: is within what is exported. Name a folder outside it.")
    with TemporaryDirectory(prefix="milepost-") as scratch:
        store = Store(Path(scratch, "objects"))
        loaded = load_tasks(selection, Path(scratch), store, note)
        for warning in warnings_about(loaded.tasks):
            note(f"Warning: {warning}")
        if format_name == "harbor":
            _to_harbor(loaded.tasks, store, out, note)
            return
        from milepost.harness.tasks.datasets.suite import write_suite

        with whole_folder(out) as folder:
            write_suite(loaded.tasks, loaded.suites, folder)
        note(f"Wrote a dataset of {counted(len(loaded.tasks), 'task')}, with their hidden checks and solutions.")


def _to_harbor(tasks: list[Task], store: Store, out: Path, note: Note) -> None:
    from milepost.harness.tasks.harbor.export import obstacles, write_harbor_task

    reasons = {task.id: " and ".join(obstacles(task)) for task in tasks}
    refused = [printable(f"{name} has {reason}") for name, reason in reasons.items() if reason]
    if len(refused) == len(tasks):
        raise InputError(f"--to harbor: {'; '.join(refused[:5])}, which Harbor can't run. Try --to datasets.")
    names: dict[str, Task] = {}
    for task in (task for task in tasks if not reasons[task.id]):
        # Harbor may take a task's name from its folder.
        name = task.folder.resolve().name if task.spec.environment.container else file_name(task.id) or "task"
        if names.setdefault(name, task) is not task:
            raise InputError(f"The tasks {task.id} and {names[name].id} would share a folder. Export them apart.")
    with whole_folder(out) as folder:
        for name, task in names.items():
            write_harbor_task(task, store, folder / name)
    for line in refused:
        note(f"Warning: left out, since Harbor can't run it: {line}.")
    if told := [it.id for it in names.values() if any(answer.needed for answer in it.spec.answers)]:
        note(
            printable(
                f"Warning: Harbor has no supervisor, so the answers are in the instructions of {', '.join(told)}."
            )
        )
    note(f"Wrote {counted(len(names), 'task')} of {len(tasks)}. Next: harbor run -p {out} -a oracle")
