"""Sets of text files, held in memory until a task is written."""

from collections.abc import Mapping
from pathlib import Path

Files = dict[str, str]
"""Text by relative path."""


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{path}": text for path, text in files.items()}


def write_files(files: Mapping[str, str | bytes], out: Path) -> None:
    for folder in {(out / path).parent for path in files}:
        folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        (out / path).write_bytes(content.encode() if isinstance(content, str) else content)


def edited(files: Files, path: str, old: str, new: str) -> Files:
    """A copy with one edit, as for a near miss. An edit that no longer fits must not pass for one that was made."""
    if files[path].count(old) != 1:
        raise ValueError(f"{old!r} is not in {path} exactly once")
    return files | {path: files[path].replace(old, new)}
