"""Reads the files that a Harbor task uploads."""

import re
from pathlib import Path

from pathspec import GitIgnoreSpec

from milepost.harness.tasks.files import TaskFiles
from milepost.records.errors import InputError
from milepost.records.settings_files import read_text
from milepost.records.workspaces.tree import Kind, Tree, parents, without

IGNORE_FILE = ".harborignore"


def uploaded(folder: Path, files: TaskFiles, relative: str) -> Tree:
    """Tests or a solution, less what an ignore file in or above them names."""
    tree = files.tree(relative)
    homes = ["", *parents(f"{relative}/"), *(f"{relative}/{it}" for it in tree if tree[it].kind is Kind.FOLDER)]
    rules = {home: _read_rules(path) for home in homes if (path := folder / home / IGNORE_FILE).is_file()}

    def is_ignored(path: str) -> bool:
        whole = f"{relative}/{path}"
        slash = "/" * (tree[path].kind is Kind.FOLDER)
        nearest_first = [home for home in reversed(["", *parents(whole)]) if home in rules]
        said = (rules[home].check_file(whole[len(home) :].lstrip("/") + slash).include for home in nearest_first)
        return path.rpartition("/")[2] == IGNORE_FILE or next((it for it in said if it is not None), False)

    return without(tree, filter(is_ignored, tree))


def _read_rules(path: Path) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(read_text(path).splitlines())
    except (ValueError, re.error) as error:
        raise InputError(f"{path}: a pattern can't be read ({str(error)[:200]}). Correct it.") from None
