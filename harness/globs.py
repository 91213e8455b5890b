"""Path patterns: `*` stays within a folder, `**` crosses folders, and a folder covers all below it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PureWindowsPath


def covered(path: str, patterns: Iterable[str]) -> bool:
    names = path.split("/")
    # The Windows flavour takes either slash, and drops a leading ./ and a trailing separator.
    return any(_covers(PureWindowsPath(pattern.lstrip("/")).parts, names) for pattern in patterns)


def _covers(pattern: tuple[str, ...], names: list[str]) -> bool:
    reached = {0}  # how many names the pattern so far can account for
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {count + 1 for count in reached if count < len(names) and _fits(names[count], part)}
        if not reached:
            return False
    names_a_folder = not pattern or "*" not in pattern[-1]
    return names_a_folder or len(names) in reached


def _fits(name: str, part: str) -> bool:
    return name == part or fnmatchcase(name, part)  # a name such as [id].js is more often literal than a class
