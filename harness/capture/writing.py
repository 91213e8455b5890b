"""Writes a captured task's folder."""

import json
import os
import shlex
from collections.abc import Iterable, Sequence
from math import ceil
from pathlib import Path

import tomli_w

from milepost.harness.capture.environment import packages_for
from milepost.harness.capture.request import Request
from milepost.harness.capture.survey import check_folder
from milepost.harness.tasks.files import TASK_FILE
from milepost.harness.tasks.task import SOLVE_SCRIPT
from milepost.records.record import Workload
from milepost.records.workspaces.checkout import write_tree
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Kind, Tree, changed_paths, escaping_links, parents
from milepost.tasks.kit.files import write_files

REQUIRED = "required.json"
CHECK = "tests"
# The most lines of code that each workload changes, tests aside. It is a convention.
WORKLOADS = {Workload.LOW: 150, Workload.MEDIUM: 600, Workload.HIGH: 2400}
SPARE_TIME = 10


def milestone_id(number: int) -> str:
    """Nothing of a commit's subject, whose secrets would be past finding in such a form."""
    return f"change-{number:02}"


def workload_of(lines: int) -> Workload:
    return next((workload for workload, most in WORKLOADS.items() if lines <= most), Workload.EXTREME)


def write_settings(
    request: Request, seconds: Sequence[float], out: Path, reuses: Sequence[list[str]] = (), **facts: object
) -> None:
    """`seconds` has how long each milestone's tests took."""
    milestones = []
    for index, taken in enumerate(seconds):
        check = {
            "name": CHECK,
            "kind": "junit",
            "run": request.test,
            "files": [REQUIRED],
            "paths": request.test_paths,
            "requirement": "The project's tests pass, as they stood after this change.",
            "vouch": True,  # they may fail on another machine, or in another year
            "seconds": max(ceil(taken * SPARE_TIME / 60) * 60, 120) if taken else request.seconds,
        }
        # Each milestone's tests are the whole suite as it then stood.
        follows = {"depends_on": [milestone_id(index)], "retires": [f"{milestone_id(index)}/{CHECK}"]} if index else {}
        copies = {"reuses": reuses[index]} if reuses and reuses[index] else {}
        milestones.append({"id": milestone_id(index + 1), **follows, **copies, "checks": [check]})
    settings = {
        "schema_version": 1,
        "id": request.out.resolve().name,
        "dimensions": ["programming"],
        "verbatim": ["workspace", "milestones/*/checks/tests", "milestones/*/solution"],
        **facts,
        "limits": {"steps": 120 * len(milestones), "seconds": 1500 * len(milestones)},
        **({"environment": {"packages": packages}} if (packages := packages_for(request)) else {}),
        "milestones": milestones,
    }
    write_files({TASK_FILE: tomli_w.dumps(settings)}, out)


def write_stand_in(request: Request, out: Path) -> None:
    """A task with nothing but the environment and the command, to run tests in."""
    write_settings(request, [0], out)
    parts = ("instruction.md", "solution/none", f"checks/{REQUIRED}")
    write_files(dict.fromkeys(parts, "None."), out / "milestones" / milestone_id(1))


def write_required(new: Iterable[str], kept: Iterable[str], home: Path) -> None:
    """A line for each, in its own letters, so that sanitizing changes a test's name here as it does in the test."""
    listed = json.dumps({"new": sorted(new), "kept": sorted(kept)}, indent=1, ensure_ascii=False)
    write_files({f"checks/{REQUIRED}": f"{listed}\n"}, home)


def write_change(before: Tree, after: Tree, test_paths: Sequence[str], store: Store, home: Path) -> None:
    write_tree(check_folder(after, test_paths), store, home / "checks")
    changed = changed_paths(before, after)
    files = {name: after[name] for path in changed if path in after for name in (*parents(path), path)}
    gone = [path for path in before if path not in after or before[path].kind is not after[path].kind]
    if not (gone or SOLVE_SCRIPT in files or escaping_links(files)):
        write_tree(files, store, home / "solution")
        return
    write_tree(files, store, home / "solution/files")
    outermost = [path for path in gone if set(gone).isdisjoint(parents(path))]
    lines = ["#!/bin/sh", "set -e", *(f"rm -rf -- {shlex.quote(path)}" for path in outermost)]
    lines += ['cp -RP --remove-destination "$MILEPOST_SOLUTION/files/." .'] * bool(files)
    write_files({f"solution/{SOLVE_SCRIPT}": os.fsencode("\n".join([*lines, ""]))}, home)


def texts_in(tree: Tree, store: Store) -> dict[str, str]:
    small = {path: entry for path, entry in tree.items() if entry.kind is Kind.FILE and entry.size <= 1024**2}
    return {path: store.read(entry.content).decode(errors="replace") for path, entry in small.items()}
