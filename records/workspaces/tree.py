"""A frozen set of files, and what can be worked out from one without a file system."""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

LITTER = re.compile(r"\.git|__pycache__|.*\.pyc|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.coverage(\..+)?|\.DS_Store")
TOOL_STATE = ".milepost-tools"  # where a frozen tree holds the state of the task's tools, which no agent can see
MAX_FILE_BYTES = 100 * 1024**2
MAX_ENTRIES = 100_000
MAX_DEPTH = 100
MAX_LINK_HOPS = 40  # as in Linux


class Kind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    SKIPPED = "skipped"  # too large, or not a regular file: known to be there, but not kept


class Entry(NamedTuple):
    kind: Kind
    content: str = ""  # a file's SHA-256, or a link's target
    mode: int = 0
    size: int = 0


Tree = Mapping[str, Entry]


def parents(path: str) -> list[str]:
    return [path[:end] for end, char in enumerate(path) if char == "/"]


def without(tree: Tree, paths: Iterable[str]) -> Tree:
    """`tree` less these paths and all below them."""
    gone = set(paths)
    if not gone:
        return tree
    return {path: entry for path, entry in tree.items() if path not in gone and gone.isdisjoint(parents(path))}


def overlay(below: Tree, above: Tree) -> Tree:
    return {**without(below, (path for path, entry in above.items() if entry.kind is not Kind.FOLDER)), **above}


def changed_paths(before: Tree, after: Tree) -> list[str]:
    """Files added, edited or removed. Folders don't count, nor does the loss of what was never kept."""
    written = {path for path, entry in after.items() if entry.kind is not Kind.FOLDER and entry != before.get(path)}
    removed = {
        path for path, entry in before.items() if entry.kind in (Kind.FILE, Kind.LINK) and entry != after.get(path)
    }
    return sorted(written | removed)


def escaping_links(tree: Tree) -> list[str]:
    return [path for path, entry in tree.items() if entry.kind is Kind.LINK and _escapes(tree, path)]


def _escapes(tree: Tree, path: str) -> bool:
    """Follows a link as the kernel would, since `a/..` is not the top when `a` is itself a link."""
    here: list[str] = []
    ahead = path.split("/")[::-1]
    hops = 0
    while ahead:
        part = ahead.pop()
        if part == "..":
            if not here:
                return True
            here.pop()
        elif part not in ("", "."):
            entry = tree.get("/".join([*here, part]))
            if entry is None or entry.kind is not Kind.LINK:
                here.append(part)
                continue
            hops += 1
            if entry.content.startswith("/") or hops > MAX_LINK_HOPS:
                return True
            ahead.extend(entry.content.split("/")[::-1])
    return False
