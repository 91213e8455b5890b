"""Keeps text from users, tasks and agents from acting on a terminal."""


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
