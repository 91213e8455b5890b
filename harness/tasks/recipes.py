"""Reads the folder from which a task's image is made."""

import hashlib
import os
from pathlib import Path

from milepost.harness.sandboxes.protocol import Recipe


def recipe_in(folder: Path, *, script: bool = False) -> Recipe | None:
    """The engine is given the folder as it is, so the digest passes over nothing but compiled litter."""
    has_dockerfile = (folder / "Dockerfile").is_file()
    if not (has_dockerfile or script):
        return None
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if "__pycache__" not in path.relative_to(folder).parts):
        content: object = os.readlink(path) if path.is_symlink() else None
        if not content and path.is_file():
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest(), bool(path.stat().st_mode & 0o100)
        digest.update(repr((path.relative_to(folder).as_posix(), content)).encode())
    return Recipe(
        folder=str(folder.resolve()), digest=digest.hexdigest(), has_dockerfile=has_dockerfile, has_script=script
    )
