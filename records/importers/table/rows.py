"""Turns each row of a table into a record."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from milepost.records.errors import InputError
from milepost.records.importers.source import Source
from milepost.records.importers.table.columns import Field, Layout
from milepost.records.importers.table.grid import Grid, Row, check_widths
from milepost.records.importers.table.numbers import CellError, NumberColumn, Unit
from milepost.records.importers.table.words import Choice, is_blank, read_choice, read_name, read_outcome
from milepost.records.record import AgentLabel, Budget, BudgetSource, Cost, Interventions, Record, Tokens, Workload

Value = TypeVar("Value")

_WORDS = {Field.TASK_ID, Field.AGENT, Field.OUTCOME, Field.TRIAL_ID, Field.AGENT_LABEL, Field.FAMILY, Field.WORKLOAD}
_UNITS = {field: Unit.COUNT for field in Field if field not in _WORDS} | {
    Field.COST_USD: Unit.DOLLARS,
    Field.MODEL_COST_USD: Unit.DOLLARS,
    Field.BUDGET_USD: Unit.DOLLARS,
    Field.SECONDS: Unit.TIME,
    Field.HUMAN_MINUTES: Unit.TIME,
}
_TOKENS = (Field.INPUT_TOKENS, Field.OUTPUT_TOKENS, Field.CACHE_READ_TOKENS, Field.CACHE_WRITE_TOKENS)
_PARTS = {
    Field.DENIED_APPROVALS: Field.APPROVALS,
    Field.NEEDLESS_ANSWERS: Field.ANSWERS,
    Field.MODEL_COST_USD: Field.COST_USD,
}


@dataclass(frozen=True, slots=True)
class Trial:
    """A row's record, which has no id or attempt until all the rows are known."""

    path: Path
    line: int
    record: Record
    attempt: int | None
    own_id: str | None
    blanks: tuple[Field, ...]
    partial_tokens: bool

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.line}"


@dataclass(frozen=True)
class _Cells:
    """One row, read by field."""

    grid: Grid
    positions: Mapping[Field, int]
    numbers: Mapping[Field, NumberColumn]
    row: Row

    def text(self, field: Field) -> str:
        return self.row.cells[self.positions[field]]

    def required(self, field: Field, read: Callable[[str], Value]) -> Value:
        try:
            return read(self.text(field))
        except CellError as error:
            raise self.error(field, str(error)) from None

    def optional(self, field: Field, read: Callable[[str], Value]) -> Value | None:
        return self.required(field, read) if field in self.positions and not is_blank(self.text(field)) else None

    def choice(self, field: Field, choices: type[Choice]) -> Choice | None:
        return self.optional(field, partial(read_choice, choices=choices, field=field))

    def count(self, field: Field) -> int | None:
        return self.optional(field, lambda cell: int(self.numbers[field].read(cell)))

    def amount(self, field: Field) -> float | None:
        return self.optional(field, lambda cell: float(self.numbers[field].read(cell)))

    def error(self, field: Field, problem: str) -> InputError:
        column = self.grid.header.cells[self.positions[field]]
        cell = self.text(field)
        shown = f"'{cell[:40]}{'…' if cell[40:] else ''}'" if cell else "the cell"
        return InputError(f"{self.grid.path}, line {self.row.line}, column '{column}': {shown} {problem}")


def read_trials(grid: Grid, layout: Layout, source: Source, replaced: set[str]) -> list[Trial]:
    """`replaced` gathers the name that --agent replaces, over all the files."""
    check_widths(grid)
    numbers = {
        field: NumberColumn.of((row.cells[at] for row in grid.rows), _UNITS[field], source.decimal, grid.separator)
        for field, at in layout.positions.items()
        if field in _UNITS
    }
    rows = [_Cells(grid, layout.positions, numbers, row) for row in grid.rows]
    if source.agent and Field.AGENT in layout.positions:
        _check_one_agent(rows, replaced)
    return [_trial(cells, source.agent) for cells in rows]


def _check_one_agent(rows: list[_Cells], replaced: set[str]) -> None:
    for cells in rows:
        replaced.add(cells.text(Field.AGENT))
        if len(replaced) > 1:
            raise cells.error(Field.AGENT, "is a second agent, and --agent would merge them. Leave the option out.")


def _trial(cells: _Cells, agent: str | None) -> Trial:
    record = _record(cells, agent)
    _check_sense(cells)
    return Trial(
        cells.grid.path,
        cells.row.line,
        record,
        attempt=cells.count(Field.ATTEMPT),
        own_id=cells.optional(Field.TRIAL_ID, read_name),
        blanks=tuple(field for field in cells.numbers if is_blank(cells.text(field))),
        partial_tokens=record.tokens is None and any(cells.count(field) is not None for field in _TOKENS),
    )


def _check_sense(cells: _Cells) -> None:
    if Field.ATTEMPT in cells.positions and cells.count(Field.ATTEMPT) is None:
        raise cells.error(Field.ATTEMPT, "gives no attempt. Fill it in, or number rows in order with --map attempt=")
    if cells.amount(Field.HUMAN_MINUTES) == 0:
        raise cells.error(Field.HUMAN_MINUTES, "must be more than 0. Leave it blank if nobody measured it.")
    for part, whole in _PARTS.items():
        some = cells.amount(part)
        if some is not None and (total := cells.amount(whole)) is not None and some > total:
            raise cells.error(part, f"is more than {whole} ({total:g}), which includes it. Correct one of them.")


def _record(cells: _Cells, agent: str | None) -> Record:
    budget = cells.amount(Field.BUDGET_USD)
    return Record(
        trial_id="",
        task_id=cells.required(Field.TASK_ID, read_name),
        family=cells.optional(Field.FAMILY, read_name),
        workload=cells.choice(Field.WORKLOAD, Workload),
        milestone_count=cells.count(Field.MILESTONE_COUNT),
        human_minutes=cells.amount(Field.HUMAN_MINUTES),
        agent=agent.strip() if agent else cells.required(Field.AGENT, read_name),
        agent_label=cells.choice(Field.AGENT_LABEL, AgentLabel),
        step_limit=cells.count(Field.STEP_LIMIT),
        outcome=cells.required(Field.OUTCOME, read_outcome),
        rejections=cells.count(Field.REJECTIONS),
        rollbacks=cells.count(Field.ROLLBACKS),
        interventions=_interventions(cells),
        steps=cells.count(Field.STEPS),
        tokens=_tokens(cells),
        cost=_cost(cells),
        budget=None if budget is None else Budget(usd=budget, source=BudgetSource.IMPORTED),
        seconds=cells.amount(Field.SECONDS),
    )


def _interventions(cells: _Cells) -> Interventions:
    return Interventions(
        approvals=cells.count(Field.APPROVALS),
        denied_approvals=cells.count(Field.DENIED_APPROVALS),
        answers=cells.count(Field.ANSWERS),
        needless_answers=cells.count(Field.NEEDLESS_ANSWERS),
        hints=cells.count(Field.HINTS),
        repairs=cells.count(Field.REPAIRS),
    )


def _tokens(cells: _Cells) -> Tokens | None:
    sent, received, cache_read, cache_write = map(cells.count, _TOKENS)
    if sent is None or received is None:
        return None
    return Tokens(input=sent, output=received, cache_read=cache_read, cache_write=cache_write)


def _cost(cells: _Cells) -> Cost:
    total = cells.amount(Field.COST_USD)
    reason = "the imported table gives no cost_usd" if total is None else None
    return Cost(total=total, model=cells.amount(Field.MODEL_COST_USD), unknown_because=reason)
