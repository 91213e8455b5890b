"""Two trees' differences, for a person to read. It is bounded, and says what it leaves out."""

import difflib
from collections.abc import Iterator
from itertools import islice

from milepost.records.text import printable
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind, Tree, changed_paths

MAX_FILE_BYTES = 256 * 1024
MAX_FILE_LINES = 4000  # comparing takes time by their square
MAX_LINES = 5000
MAX_WIDTH = 500
MAX_LISTED = 30


def list_changes(before: Tree, after: Tree) -> str:
    paths = changed_paths(before, after)
    lines = [
        f"{'added' if path not in before else 'changed' if path in after else 'deleted':8}{_line(path)}"
        for path in paths[:MAX_LISTED]
    ]
    return "\n".join(lines + [f"and {len(paths) - MAX_LISTED:,} more"] * (len(paths) > MAX_LISTED))


def unified_diff(before: Tree, after: Tree, store: Store) -> str:
    # Edits come first and bulky new files last, where a cut loses least.
    paths = sorted(changed_paths(before, after), key=lambda path: 0 if path in before else 1 + after[path].size)
    every = (line for path in paths for line in _diff(path, before.get(path), after.get(path), store))
    lines = list(map(_line, islice(every, MAX_LINES)))
    return "\n".join(lines + [f"[The diff is cut at {MAX_LINES:,} lines.]"] * (next(every, None) is not None))


def _diff(path: str, old: Entry | None, new: Entry | None, store: Store) -> Iterator[str]:
    yield f"=== {path}"
    if old and new and old.kind is new.kind is Kind.FILE and old.mode != new.mode:
        yield f"mode {old.mode:o} -> {new.mode:o}"
    before, after = _lines(old, store), _lines(new, store)
    if before is None or after is None:
        sizes = " -> ".join(f"{entry.size if entry else 0:,}" for entry in (old, new))
        yield f"[Not shown: it is binary, special or too large. {sizes} bytes]"
    else:
        yield from (line.removesuffix("\n") for line in islice(difflib.unified_diff(before, after), 2, None))


def _lines(entry: Entry | None, store: Store) -> list[str] | None:
    if not entry or entry.kind is Kind.FOLDER:
        return []
    if entry.kind is Kind.LINK:
        return [f"[a link to {entry.content}]"]
    if entry.kind is Kind.SKIPPED or entry.size > MAX_FILE_BYTES:
        return None
    content = store.read(entry.content)
    lines = content.splitlines(keepends=True)
    if b"\0" in content or len(lines) > MAX_FILE_LINES:
        return None
    return [line.decode(errors="backslashreplace") for line in lines]


def _line(text: str) -> str:
    more = f" [and {len(text) - MAX_WIDTH:,} more characters]" if len(text) > MAX_WIDTH else ""
    return printable(text[:MAX_WIDTH].expandtabs(4)) + more
