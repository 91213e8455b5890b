"""`--from jsonl`: a table with one object on each line, or Milepost's own records."""

import json
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from milepost.records.errors import InputError
from milepost.records.importers.documents import each_line, storable
from milepost.records.importers.source import TABLE_MEGABYTES, Imported, Source
from milepost.records.importers.table import read_grids
from milepost.records.importers.table.columns import MAX_NAME
from milepost.records.importers.table.grid import MAX_COLUMNS, Grid, Row
from milepost.records.record import Record
from milepost.records.run_folder import read_lines

_DEPTH = 3  # of the objects whose keys become columns, such as usage.cost


def read(source: Source) -> Imported:
    texts = list(source.texts())
    if all(_holds_records(path, text) for path, text in texts):
        return _whole_records(source)
    return read_grids((_grid(path, text) for path, text in texts), source, "jsonl")


def _holds_records(path: Path, text: str) -> bool:
    first = next((row for _, row in each_line(path, text)), None)
    return isinstance(first, dict) and {"schema_version", "trial_id", "interventions"} <= first.keys()


def _whole_records(source: Source) -> Imported:
    if source.agent or source.mappings or source.decimal:
        raise InputError(f"{source.paths[0]}: holds Milepost's own records, which are kept whole. Give no option.")
    records: dict[str, Record] = {}
    for where, record in (each for path in source.paths for each in read_lines(path, Record)):
        if record.trial_id in records:
            raise InputError(f"{where}: trial '{record.trial_id}' was given before. Import each run by itself.")
        records[record.trial_id] = replace(record, seal=None)
    return Imported(tuple(records.values()), ("These are records alone: the run's plan and events are not known.",))


def _grid(path: Path, text: str) -> Grid:
    rows: dict[int, dict[str, str]] = {}
    names: dict[str, None] = {}
    as_written = {"parse_float": str, "parse_int": str, "parse_constant": str, "object_pairs_hook": tuple}
    for number, row in each_line(path, text, **as_written):
        if not isinstance(row, tuple):
            raise InputError(f"{path}, line {number}: not an object. Write each trial as one {{...}} on its own line.")
        rows[number] = {}
        for name, cell in _cells(row, "", _DEPTH):
            if rows[number].setdefault(name, cell) != cell:
                raise InputError(f"{path}, line {number}: the key '{name}' has two values. Keep one.")
        names |= dict.fromkeys(rows[number])
        if len(names) > MAX_COLUMNS or len(names) * len(rows) > TABLE_MEGABYTES * 10**6:
            raise InputError(f"{path}, line {number}: too many different keys. Remove the unused ones.")
    if not rows:
        raise InputError(f"{path}: the file is empty. It needs a line for each trial.")
    body = tuple(Row(number, tuple(row.get(name, "") for name in names)) for number, row in rows.items())
    return Grid(path, ",", Row(body[0].line, tuple(names)), body, lines_above=False)


def _cells(row: tuple[tuple[str, object], ...], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in row:
        if isinstance(value, tuple) and depth > 1:
            yield from _cells(value, f"{prefix}{key[:MAX_NAME]}.", depth - 1)
        elif isinstance(value, tuple | list):
            yield storable(prefix + key), "[…]"
        else:
            text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
            yield storable(prefix + key), storable(text).strip()
