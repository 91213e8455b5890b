"""A task's folder as paths and texts. No link is followed."""

import os
from collections.abc import Iterator
from pathlib import Path

from milepost.records.errors import InputError
from milepost.records.workspaces.tree import LITTER, MAX_ENTRIES, MAX_FILE_BYTES

CHANGES_FILE = "sanitized.json"


def entries(task: Path) -> Iterator[str]:
    """Each folder comes before what it holds."""
    folders, count = [""], 0
    for folder in folders:
        for name in sorted(os.listdir(task / folder)):
            if LITTER.fullmatch(name) or (path := folder + name) == CHANGES_FILE:
                continue
            if (count := count + 1) > 10 * MAX_ENTRIES:
                raise InputError(f"{task}: has more than {10 * MAX_ENTRIES:,} entries. Move dependencies to an image.")
            folders += [f"{path}/"] * ((task / path).is_dir() and not (task / path).is_symlink())
            yield path


def text_of(path: Path) -> str | None:
    """A link's is where it leads. None for whatever is not UTF-8 text."""
    if path.is_symlink():
        return os.readlink(path)
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        return None
    try:
        text = path.read_bytes().decode()
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text
