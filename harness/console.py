"""Shows a person untrusted text, and reads their word on it."""

import shutil
import sys
import termios
import unicodedata
from collections.abc import Iterator

from milepost.harness.agents.manual.shell import read_line
from milepost.records.text import printable

MARGIN = "  | "  # starts every row of a trial's text, so that none can pass for ours


def inert(text: str, most: int | None = None) -> str:
    """Control characters but line ends are spelled out. Past `most` characters, the middle is left out."""
    if most and len(text) > most:
        text = f"{text[: most // 2]}\n[{len(text) - most:,} characters left out]\n{text[-most // 2 :]}"
    return "\n".join(map(printable, text.split("\n")))


def ask(prompt: str) -> str:
    """Whatever was typed before the prompt appeared is thrown away."""
    sys.stdout.flush()
    try:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    except termios.error:  # the window was closed
        raise EOFError from None
    return read_line(prompt).strip()


def show(title: str, text: str, most: int | None = None, rest: str = "") -> None:
    """`most` counts rows, and `rest` says how to see those past it."""
    if text:
        rows = list(_rows(text))
        print(f"{title}:", *rows[:most], sep="\n")
        if most and len(rows) > most:
            print(f"  [{len(rows) - most:,} more rows{rest and ': '}{rest}]")


def page(title: str, text: str) -> bool:
    """A screen at a time. Gives whether all was shown."""
    rows, height = list(_rows(text)), max(shutil.get_terminal_size().lines - 4, 5)
    print(f"{title}:")
    for start in range(0, len(rows), height):
        if start and ask(f"-- {start:,} of {len(rows):,} rows. Enter for more, q to stop: "):
            return False
        print(*rows[start : start + height], sep="\n")
    return True


def _rows(text: str) -> Iterator[str]:
    room = max(shutil.get_terminal_size().columns - len(MARGIN), 20) if sys.stdout.isatty() else sys.maxsize
    for line in inert(text).split("\n"):
        start = used = 0
        for at, char in enumerate(line):
            width = 2 if unicodedata.east_asian_width(char) in "WF" else 1
            if used + width > room:
                yield MARGIN + line[start:at]
                start, used = at, 0
            used += width
        yield MARGIN + line[start:]
