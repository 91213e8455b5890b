"""Plain-text tables that fit a terminal."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import combining, east_asian_width

_WIDTH = 100
_GAP = "  "


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]

    @property
    def width(self) -> int:
        return max(map(_width, (self.heading, *self.cells)))


def grid(names: Sequence[Column], columns: Sequence[Column]) -> str:
    """Columns that do not fit go on in another block, which repeats `names`."""
    blocks = [list(names)]
    for column in columns:
        if column.width > room_beside(blocks[-1]) and len(blocks[-1]) > len(names):
            blocks.append(list(names))
        blocks[-1].append(column)
    return "\n\n".join(map(_block, blocks))


def room_beside(columns: Sequence[Column]) -> int:
    return _WIDTH - sum(column.width + len(_GAP) for column in columns)


def paragraph(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)


def _block(columns: Sequence[Column]) -> str:
    widths = [column.width for column in columns]
    rows = zip(*((column.heading, *column.cells) for column in columns), strict=True)
    return "\n".join(
        _GAP.join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)
