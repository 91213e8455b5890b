"""A trial's saved workspaces. Each file lists only what differs from the one before it."""

import json
from pathlib import Path

from milepost.harness.workspaces.store import Store
from milepost.harness.workspaces.tree import Entry, Kind, Tree, escaping_links, parents
from milepost.records.errors import InputError

START = "_start"  # no milestone's id can begin with an underscore


class Checkpoints:
    def __init__(self, folder: Path, store: Store) -> None:
        self._folder = folder
        self._store = store
        self._last_name: str | None = None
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
        text = json.dumps({"schema_version": 1, "parent": self._last_name, "changed": changed, "removed": removed})
        (self._folder / f"{name}.json").write_text(text + "\n")
        self._last_name, self._last_tree = name, tree
        return sum(entry.size for entry in changed.values())

    def names(self) -> list[str]:
        """Oldest first."""
        return list(self._history())

    def load(self, name: str) -> Tree:
        tree: dict[str, Entry] = {}
        for step, (changed, removed) in self._history().items():
            for path in removed:
                tree.pop(path, None)
            tree.update(changed)
            if step == name:
                return tree
        raise KeyError(name)

    def write_out(self, name: str, out: Path) -> list[str]:
        """Writes a checkpoint into the empty folder `out`, and gives the paths that it left out."""
        tree = self.load(name)
        left_out = {*escaping_links(tree), *(path for path, entry in tree.items() if not _is_writable(tree, path))}
        for path, entry in sorted(tree.items()):
            if path in left_out:
                continue
            if entry.kind is Kind.FOLDER:
                (out / path).mkdir()
            elif entry.kind is Kind.LINK:
                (out / path).symlink_to(entry.content)
            else:
                with (out / path).open("xb") as file:
                    file.writelines(self._store.chunks(entry.content))
                (out / path).chmod(entry.mode & 0o777 | 0o600)
        return sorted(left_out)

    def _history(self) -> dict[str, tuple[Tree, list[str]]]:
        by_parent = {}
        for file in self._folder.glob("*.json"):
            try:
                saved = json.loads(file.read_bytes())
                changed = {path: Entry(Kind(kind), *rest) for path, (kind, *rest) in saved["changed"].items()}
                by_parent[saved["parent"]] = file.stem, (changed, list(saved["removed"]))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise InputError(f"{file}: not a checkpoint ({error}). Restore the file from a copy.") from None
        history = {}
        name = None
        while name in by_parent:
            name, history_entry = by_parent.pop(name)
            history[name] = history_entry
        return history


def _is_writable(tree: Tree, path: str) -> bool:
    """A run folder may come from someone else, so its paths and digests are not trusted to stay inside."""
    entry = tree[path]
    return (
        entry.kind is not Kind.SKIPPED
        and (entry.kind is not Kind.FILE or entry.content.isalnum())
        and {"", ".", ".."}.isdisjoint(path.split("/"))
        and all(tree.get(parent) == Entry(Kind.FOLDER) for parent in parents(path))
    )
