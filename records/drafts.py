"""Writes a trial's files so that a kill leaves each whole, or as it was."""

from pathlib import Path

DRAFT = ".draft"


def write_whole(path: Path, text: str) -> None:
    draft = path.with_suffix(DRAFT)
    draft.write_text(text, encoding="utf-8", errors="replace")
    draft.replace(path)
