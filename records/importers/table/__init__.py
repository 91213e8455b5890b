"""`--from csv`: a team's own table, with one trial in each row."""

from collections import Counter
from collections.abc import Iterable, Iterator

from milepost.records.importers.names import lookalike_notes, mixed_model_warnings
from milepost.records.importers.source import TABLE_MEGABYTES, Imported, Source
from milepost.records.importers.table.columns import Field, Layout, lay_out, parse_mappings, wanted_keys
from milepost.records.importers.table.grid import Grid, header_key, read_grid
from milepost.records.importers.table.merge import merge
from milepost.records.importers.table.rows import Trial, read_trials
from milepost.records.importers.table.words import is_blank

_MODEL_COLUMNS = ("model", "modelname", "modelid")


def read(source: Source) -> Imported:
    wanted = wanted_keys(parse_mappings(source.mappings))
    return read_grids((read_grid(path, text, wanted) for path, text in source.texts(TABLE_MEGABYTES)), source, "csv")


def read_grids(grids: Iterable[Grid], source: Source, format_name: str) -> Imported:
    mappings = parse_mappings(source.mappings)
    trials: list[Trial] = []
    notes: list[str] = []
    hints: list[str] = []
    models: list[tuple[str, str]] = []
    replaced: set[str] = set()
    for grid in grids:
        layout = lay_out(grid, mappings, agent_given=source.agent is not None)
        found = read_trials(grid, layout, source, replaced)
        models += _models(grid, found)
        trials += found
        notes += [f"{grid.path.name}: {note}" for note in _notes(grid, layout, found)]
        hints += layout.hints
    records = merge(trials, format_name)
    warnings = tuple(mixed_model_warnings(models))
    return Imported(records, (*notes, *lookalike_notes(records)), tuple(dict.fromkeys(hints)), warnings)


def _models(grid: Grid, trials: list[Trial]) -> Iterator[tuple[str, str]]:
    """Each row's agent and model, where a column gives the model."""
    at = next((at for at, name in enumerate(grid.header.cells) if header_key(name) in _MODEL_COLUMNS), None)
    for row, trial in zip(grid.rows, trials, strict=True):
        if at is not None and not is_blank(row.cells[at]):
            yield trial.record.agent, row.cells[at]


def _notes(grid: Grid, layout: Layout, trials: list[Trial]) -> Iterator[str]:
    """What was assumed or left out on the way from the table to the records."""
    if grid.lines_above:
        yield f"the header is on line {grid.header.line}; the text above it was skipped."
    if layout.renamed:
        yield f"read {', '.join(layout.renamed)}."
    if layout.ignored:
        yield f"ignored columns: {', '.join(layout.ignored)}."
    if Field.REPAIRS not in layout.positions:
        yield "repairs are not recorded, so the table's own outcome gives pass_rate."
    if repeats := len(grid.rows) - len({row.cells for row in grid.rows}):
        yield f"{repeats} of {len(trials)} rows repeat an earlier row exactly. Each counts as a further attempt."
    blanks = Counter(field for trial in trials for field in trial.blanks)
    for field, count in blanks.items():
        yield f"{field} is not recorded in {count} of {len(trials)} rows."
    if partial := sum(trial.partial_tokens for trial in trials):
        yield f"tokens are left out of {partial} rows that lack either input_tokens or output_tokens."
