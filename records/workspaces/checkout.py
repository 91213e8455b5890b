"""Writes a stored checkpoint out as ordinary files."""

import re
from pathlib import Path

from milepost.records.errors import InputError, suggest
from milepost.records.run_folder import CHECKPOINTS, OBJECTS, claim_folder
from milepost.records.workspaces.checkpoints import read_history, tree_at
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind, Tree, escaping_links, parents

# The other surrogates stand for bytes that are not UTF-8, which a name may hold.
_IN_NO_NAME = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


def check_out(trial: Path, name: str | None, out: Path) -> tuple[str, list[str]]:
    """Gives the checkpoint's name, and the paths that were left out."""
    history = read_history(trial / CHECKPOINTS)
    if not history:
        raise InputError(f"{trial}: has no checkpoints. Name one of the folders in a run's trials folder.")
    name = name or next(reversed(history))
    if name not in history:
        raise InputError(f"--at {name}: {trial} has no such checkpoint. {suggest(name, history)}")
    tree = tree_at(history, name)
    store = Store(trial.resolve().parents[1] / OBJECTS)
    left_out = unwritable(tree)
    for path in sorted(tree.keys() - left_out):
        if tree[path].kind is Kind.FILE and not store.holds(tree[path].content):
            raise InputError(
                f"{trial}: the content of {path} is not in the run's {OBJECTS} folder. Copy the whole run."
            )
    claim_folder(out)
    write_tree({path: tree[path] for path in tree.keys() - left_out}, store, out)
    return name, left_out


def unwritable(tree: Tree) -> list[str]:
    return sorted({*escaping_links(tree), *(path for path in tree if not _is_writable(tree, path))})


def write_tree(tree: Tree, store: Store, out: Path) -> None:
    """It must have no `unwritable` path."""
    out.mkdir(parents=True, exist_ok=True)
    for path, entry in sorted(tree.items()):
        if entry.kind is Kind.FOLDER:
            (out / path).mkdir()
        elif entry.kind is Kind.LINK:
            (out / path).symlink_to(entry.content)
        else:
            with (out / path).open("xb") as file:
                file.writelines(store.chunks(entry.content))
            (out / path).chmod(entry.mode & 0o755 | 0o600)


def _is_writable(tree: Tree, path: str) -> bool:
    """A run folder may come from someone else, so its paths and digests are not trusted to stay inside."""
    entry = tree[path]
    return (
        entry.kind is not Kind.SKIPPED
        and (entry.kind is not Kind.FILE or entry.content.isalnum())
        and (entry.kind is not Kind.LINK or bool(entry.content))
        and not _IN_NO_NAME.search(path + entry.content)
        and {"", ".", "..", ".git"}.isdisjoint(path.casefold().split("/"))
        and all(tree.get(parent) == Entry(Kind.FOLDER) for parent in parents(path))
    )
