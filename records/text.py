"""Words for messages. Text from users, tasks and agents must not act on a terminal or a file system."""

import re
from collections.abc import Sequence


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def file_name(text: str) -> str:
    """A short likeness of `text` that any file system takes. Different texts may give the same one."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:60].strip("-")


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
