"""A suite as a dataset: one row for each task, with every file of its folder."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import datasets
import msgspec

from milepost.harness.tasks.datasets import SUITE_FILE
from milepost.harness.tasks.pins import digest_of
from milepost.harness.tasks.task import Task
from milepost.records.errors import InputError
from milepost.records.plan import PlannedSuite
from milepost.records.text import counted, file_name
from milepost.records.workspaces.checkout import unwritable, write_tree
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind
from milepost.tasks.kit.task_file import CANARY

COLUMNS = ("task_id", "schema_version", "folder", "files")
NOT_TAKEN = {"__pycache__", ".git"}
_TEXT, _NUMBER = datasets.Value("string"), datasets.Value("int64")
FEATURES = datasets.Features(
    **dict.fromkeys(("task_id", "family", "workload", "digest", "folder"), _TEXT),
    **dict.fromkeys(("seed", "schema_version"), _NUMBER),
    instructions=datasets.List(_TEXT),
    files=datasets.List({"path": _TEXT, "kind": _TEXT, "mode": _NUMBER, "content": datasets.Value("large_binary")}),
)
CARD = """---
pretty_name: Milepost tasks
tags:
- agents
- benchmark
configs:
- config_name: default
  data_files:
  - split: test
    path: {file}
---

# Milepost tasks

{count}{suites}, with the digest `{digest}`.

A row is a task. `instructions` has one for each milestone, and `files` has its whole folder, **hidden checks and \
solutions included**. Run it with `milepost run THIS_FOLDER`, or from the Hub with `milepost run hf:OWNER/NAME`.

{canary}
"""


class _File(msgspec.Struct):
    path: str
    kind: Kind
    mode: int
    content: bytes


class _Row(msgspec.Struct):
    schema_version: int
    folder: str
    files: list[_File]


def write_suite(tasks: Sequence[Task], suites: Sequence[PlannedSuite], out: Path) -> None:
    datasets.disable_progress_bars()
    datasets.Dataset.from_list([_row(task) for task in tasks], features=FEATURES).to_parquet(out / SUITE_FILE)
    named = "".join(f", from the suite {file_name(it.name)} ({it.standing.replace('_', ' ')})" for it in suites)
    count = counted(len(tasks), "task")
    card = CARD.format(file=SUITE_FILE, count=count, suites=named, digest=digest_of(tasks), canary=CANARY)
    (out / "README.md").write_text(card, "utf-8")


def write_tasks(source: str, rows: Iterable[Mapping[str, Any]], scratch: Path) -> list[Path]:
    store, folders = Store(scratch / "objects"), []
    for number, written in enumerate(rows):
        where = f"{source}: the task {written['task_id']}"
        if written["schema_version"] != 1:
            raise InputError(f"{where}: a newer Milepost wrote it. Upgrade.")
        try:
            row = msgspec.convert(written, _Row)
        except msgspec.ValidationError as error:
            raise InputError(f"{where}: {error}. Export the suite again.") from None
        tree = {row.folder: Entry(Kind.FOLDER)} | {f"{row.folder}/{it.path}": _entry(it, store) for it in row.files}
        if unsafe := unwritable(tree):
            raise InputError(f"{where}: {unsafe[0]} leads out of its folder. Export the suite again.")
        write_tree(tree, store, scratch / str(number))
        folders.append(scratch / str(number) / row.folder)
    return folders


def _entry(file: _File, store: Store) -> Entry:
    if file.kind is Kind.FILE:
        return Entry(Kind.FILE, store.add_bytes(file.content), file.mode, len(file.content))
    return Entry(file.kind, os.fsdecode(file.content))


def _row(task: Task) -> dict[str, object]:
    spec = task.spec
    return {
        "schema_version": 1,
        "task_id": spec.id,
        "family": spec.family,
        "workload": spec.workload,
        "seed": spec.seed,
        "digest": task.digest,
        # A Harbor task may take its name from its folder.
        "folder": task.folder.resolve().name if spec.environment.container else "task",
        "instructions": [milestone.instruction for milestone in task.milestones],
        "files": list(_files(task.folder)),
    }


def _files(folder: Path) -> Iterator[dict[str, object]]:
    for path in sorted(folder.rglob("*")):
        if not NOT_TAKEN.isdisjoint((relative := path.relative_to(folder)).parts):
            continue
        if path.is_symlink():
            kind, content = Kind.LINK, os.fsencode(os.readlink(path))
        else:
            kind, content = (Kind.FILE, path.read_bytes()) if path.is_file() else (Kind.FOLDER, b"")
        yield {"path": relative.as_posix(), "kind": kind, "mode": path.lstat().st_mode & 0o755, "content": content}
