"""Decides which column holds which field."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum, auto

from milepost.records.errors import InputError, suggest
from milepost.records.importers.table.grid import Grid, header_key

MAX_NAME = 200
MAX_LISTED = 30


class Field(StrEnum):
    TASK_ID = auto()
    AGENT = auto()
    OUTCOME = auto()
    ATTEMPT = auto()
    TRIAL_ID = auto()
    AGENT_LABEL = auto()
    FAMILY = auto()
    WORKLOAD = auto()
    HUMAN_MINUTES = auto()
    MILESTONE_COUNT = auto()
    REJECTIONS = auto()
    ROLLBACKS = auto()
    APPROVALS = auto()
    DENIED_APPROVALS = auto()
    ANSWERS = auto()
    NEEDLESS_ANSWERS = auto()
    HINTS = auto()
    REPAIRS = auto()
    STEPS = auto()
    STEP_LIMIT = auto()
    INPUT_TOKENS = auto()
    OUTPUT_TOKENS = auto()
    CACHE_READ_TOKENS = auto()
    CACHE_WRITE_TOKENS = auto()
    COST_USD = auto()
    MODEL_COST_USD = auto()
    BUDGET_USD = auto()
    SECONDS = auto()


# Words that other tables use. They are only ever suggested: the user says what a column means.
_OTHER_WORDS = {
    Field.TASK_ID: ("task", "instance", "problem", "sample"),
    Field.AGENT: ("model", "system", "alias"),
    Field.OUTCOME: ("success", "result", "status", "pass", "resolved", "reward", "score"),
    Field.COST_USD: ("cost",),
    Field.BUDGET_USD: ("budget",),
    Field.SECONDS: ("timesec", "duration", "elapsed"),
}

Mappings = Mapping[Field, str]  # a blank column means that the field is not to be read


@dataclass(frozen=True)
class Layout:
    positions: Mapping[Field, int]
    renamed: tuple[str, ...]
    ignored: tuple[str, ...]
    hints: tuple[str, ...]


def parse_mappings(options: Iterable[str]) -> Mappings:
    fields = {header_key(field): field for field in Field}
    mappings: dict[Field, str] = {}
    for option in options:
        name, equals, column = option.partition("=")
        if not equals:
            raise InputError(f"--map {option}: write FIELD=COLUMN, as in --map task_id=task_name.")
        field = fields.get(header_key(name))
        if field is None:
            swapped = fields.get(header_key(column))
            remedy = f"The field comes first: {_map_option(swapped, name)}." if swapped else suggest(name, Field)
            raise InputError(f"--map {option}: '{name}' is not a field. {remedy}")
        if field in mappings:
            raise InputError(f"--map {option}: {field} is mapped twice. Keep one.")
        mappings[field] = column.strip()
    return mappings


def wanted_keys(mappings: Mappings) -> set[str]:
    return {header_key(name) for name in (*Field, *mappings.values())}


def lay_out(grid: Grid, mappings: Mappings, *, agent_given: bool) -> Layout:
    taken = {header_key(column) for column in mappings.values()}
    names = {field: field.value for field in Field if header_key(field) not in taken} | dict(mappings)
    positions = {field: at for field, name in names.items() if name and (at := _find(grid, name)) is not None}
    spare = [name[:MAX_NAME] for at, name in enumerate(grid.header.cells) if name and at not in positions.values()]
    where = f"{grid.path}, line {grid.header.line}"
    for field, column in mappings.items():
        if column and field not in positions:
            remedy = suggest(column, _listed([name[:MAX_NAME] for name in grid.header.cells if name]))
            raise InputError(f"{where}: no column '{column}' for {_map_option(field, column)}. {remedy}")
    required = (Field.TASK_ID, Field.OUTCOME) if agent_given else (Field.TASK_ID, Field.AGENT, Field.OUTCOME)
    if missing := [field for field in required if field not in positions]:
        raise InputError(f"{where}: {_missing(missing, spare)}")
    return Layout(
        positions,
        renamed=tuple(f"{field} from '{column}'" for field, column in mappings.items() if column),
        ignored=_listed([*spare, *_unnamed(grid)]),
        hints=tuple(_hints([field for field in Field if field not in positions and field not in mappings], spare)),
    )


def _find(grid: Grid, name: str) -> int | None:
    found = [at for at, cell in enumerate(grid.header.cells) if header_key(cell) == header_key(name)]
    if len(found) > 1:
        raise InputError(
            f"{grid.path}, line {grid.header.line}: columns {found[0] + 1} and {found[1] + 1} are both named "
            f"'{name}'. Rename or remove one."
        )
    return found[0] if found else None


def _unnamed(grid: Grid) -> Iterator[str]:
    for at, name in enumerate(grid.header.cells):
        if not name and any(any(row.cells[at : at + 1]) for row in grid.rows):
            yield f"column {at + 1} (unnamed)"


def _missing(fields: list[Field], spare: list[str]) -> str:
    options = " ".join(_map_option(field, _nearest(field, spare) or "COLUMN") for field in fields)
    others = f" Other columns: {', '.join(_listed(spare))}." if spare else ""
    agent = " For a table of one agent, --agent NAME also does." if Field.AGENT in fields else ""
    return f"no column for {', '.join(fields)}.{others} Name the right ones, as in: {options}{agent and '.'}{agent}"


def _hints(unread: list[Field], spare: list[str]) -> Iterator[str]:
    """Offers each ignored column to the one field that it is most like."""
    suitors: dict[str, list[Field]] = {}
    for field in unread:
        if column := _nearest(field, spare):
            suitors.setdefault(column, []).append(field)
    for column, fields in suitors.items():
        field = Field(get_close_matches(column.casefold(), fields, n=1, cutoff=0)[0])
        yield f"Column '{column}' was ignored. Did you mean {field}? If so, add {_map_option(field, column)}"


def _nearest(field: Field, columns: list[str]) -> str | None:
    by_key = {header_key(column): column for column in columns}
    if close := get_close_matches(header_key(field), by_key, n=1, cutoff=0.82):
        return by_key[close[0]]
    for word in (header_key(field), *_OTHER_WORDS.get(field, ())):
        if holders := [key for key in by_key if word in key]:
            return by_key[min(holders, key=len)]
    return None


def _map_option(field: Field, column: str) -> str:
    return f"--map {shlex.quote(f'{field}={column}')}"


def _listed(names: list[str]) -> tuple[str, ...]:
    more = len(names) - MAX_LISTED
    return (*names[:MAX_LISTED], f"and {more} more") if more > 0 else tuple(names)
