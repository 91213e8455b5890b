"""A trial's saved workspaces. Each file lists only what differs from the one before it."""

import json
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from milepost.records.drafts import write_whole
from milepost.records.errors import InputError
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind, Tree

START = "_start"  # no milestone's id can begin with an underscore


class Change(NamedTuple):
    changed: Tree
    removed: list[str]


class _Saved(msgspec.Struct):
    parent: str | None
    changed: dict[str, Entry]
    removed: list[str]
    schema_version: Literal[1] = 1


class Checkpoints:
    def __init__(self, folder: Path, store: Store) -> None:
        self._folder = folder
        self._store = store
        self.last_name: str | None = None
        self._last_tree: Tree = {}

    def save(self, name: str, tree: Tree) -> int:
        """Gives the size of the files that changed."""
        changed = {path: entry for path, entry in tree.items() if entry != self._last_tree.get(path)}
        for entry in changed.values():
            if entry.kind is Kind.FILE:
                self._store.keep(entry.content)
        removed = sorted(self._last_tree.keys() - tree.keys())
        self._folder.mkdir(parents=True, exist_ok=True)
        # Unlike msgspec, the standard library can write names that are not UTF-8.
        text = json.dumps({"schema_version": 1, "parent": self.last_name, "changed": changed, "removed": removed})
        write_whole(self._folder / f"{name}.json", text + "\n")
        self.last_name, self._last_tree = name, tree
        return sum(entry.size for entry in changed.values())

    def go_back_to(self, name: str | None) -> dict[str, Change]:
        """Removes those saved after it, and gives the rest."""
        history = read_history(self._folder)
        if name is not None and name not in history:
            raise InputError(f"{self._folder}: the checkpoint '{name}' is missing. Restore the folder from a copy.")
        while history and next(reversed(history)) != name:
            (self._folder / f"{history.popitem()[0]}.json").unlink()
        self.last_name, self._last_tree = name, tree_at(history, name) if name else {}
        return history


def read_history(folder: Path) -> dict[str, Change]:
    """By name, oldest first."""
    by_parent = {}
    for file in folder.glob("*.json"):
        try:
            saved = msgspec.convert(json.loads(file.read_bytes()), _Saved)
        except (ValueError, RecursionError) as error:
            remedy = "Restore the file from a copy, or upgrade if a newer Milepost wrote it."
            raise InputError(f"{file}: not a checkpoint ({error}). {remedy}") from None
        by_parent[saved.parent] = file.stem, Change(saved.changed, saved.removed)
    history = {}
    name = None
    while name in by_parent:
        name, change = by_parent.pop(name)
        history[name] = change
    if by_parent:
        raise InputError(f"{folder}: the checkpoint after '{name}' is missing. Restore the folder from a copy.")
    return history


def tree_at(history: dict[str, Change], name: str) -> Tree:
    tree: dict[str, Entry] = {}
    for step, change in history.items():
        for path in change.removed:
            tree.pop(path, None)
        tree.update(change.changed)
        if step == name:
            break
    return tree
