"""Splits a table's text into a header and rows, whatever the separator and whatever stands above it."""

import csv
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from pathlib import Path

from milepost.records.errors import InputError

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
MAX_COLUMNS = 1000


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Grid:
    path: Path
    separator: str
    header: Row
    rows: tuple[Row, ...]
    lines_above: bool


def header_key(name: str) -> str:
    """What two spellings of one header share. Symbols stay: 'hints %' is not 'hints'."""
    return re.sub(r"[\s_.()\[\]-]", "", name).casefold()


def read_grid(path: Path, text: str, wanted: Set[str]) -> Grid:
    """The header is the first of the opening lines that holds the most `wanted` keys."""
    lines = StringIO(text, newline="").readlines()
    if not text.strip():
        raise InputError(f"{path}: the file is empty. It needs a header, and a row for each trial.")
    start, separator = max(
        ((start, separator) for start in range(min(len(lines), HEADER_WITHIN_LINES)) for separator in SEPARATORS),
        key=lambda choice: _header_merit(lines[choice[0] : choice[0] + HEADER_WITHIN_LINES], choice[1], wanted),
    )
    rows = _rows(path, lines, start, separator)
    header = next(rows, None)
    body = tuple(row for row in rows if header and row.cells != header.cells)  # joined files repeat the header
    if header is None or not body:
        raise InputError(f"{path}: no rows below a header. It needs a header, and a row for each trial.")
    if len(header.cells) > MAX_COLUMNS:
        raise InputError(f"{path}, line {header.line}: more than {MAX_COLUMNS} columns. Remove the unused ones.")
    above = any(line.strip(SEPARATORS + ' "\r\n') for line in lines[:start])
    return Grid(path, separator, header, body, above)


def check_widths(grid: Grid) -> None:
    """Even a surplus blank cell is refused: an unquoted '1,5' pushes every later value into the wrong column."""
    width = len(grid.header.cells)
    for row in grid.rows:
        if len(row.cells) != width:
            remedy = (
                f"Put quotes around any value that holds {grid.separator!r}, or remove the extra cells."
                if len(row.cells) > width
                else "Add the missing cells (blank if not recorded), or remove the line if it is not a trial."
            )
            raise InputError(
                f"{grid.path}, line {row.line}: the header has {width} cells, but this row has {len(row.cells)}. "
                f"{remedy}"
            )


def _header_merit(lines: list[str], separator: str, wanted: Set[str]) -> tuple[int, int]:
    cells: list[str] = []
    with suppress(csv.Error):  # reported with its line when the rows are read
        cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True))[: MAX_COLUMNS + 1]
    keys = [key for key in map(header_key, cells) if key]
    return len(wanted & set(keys)), len(keys)


def _rows(path: Path, lines: list[str], start: int, separator: str) -> Iterator[Row]:
    """The rows from `start` on that are not blank."""
    reader = csv.reader(islice(lines, start, None), delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            if any(stripped := tuple(cell.strip() for cell in cells)):
                yield Row(line, stripped)
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. Close each quoted cell just before its separator, double any quote "
            f"inside it, and keep cells within {csv.field_size_limit():,} characters."
        ) from None
