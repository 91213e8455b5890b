"""Figures as JSON and CSV. Nothing is rounded."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from milepost.records.text import printable
from milepost.scorers.figures import Figure, Group

_FIGURE_COLUMNS = ("value", "low", "high", "bound_low", "bound_high", "unknown_trials", "extrapolated", "reason")


def to_json(groups: Sequence[Group], notes: Sequence[str], **more: Sequence[Group]) -> str:
    """`more` names further lists of groups."""
    lists = {name: [group_data(group) for group in part] for name, part in {"groups": groups, **more}.items()}
    return json.dumps({"schema_version": 1, **lists, "notes": notes}, allow_nan=False)


def to_csv(groups: Sequence[Group]) -> str:
    """A row for each group and metric. A fitted curve's points follow its own rows."""
    return _csv(map(_cell, row) for row in _rows(groups)).removesuffix("\n")


def to_frame(groups: Sequence[Group]) -> pd.DataFrame:
    """The same rows as `to_csv`."""
    columns, *rows = _rows(groups)
    numbers = dict.fromkeys(("value", "low", "high", "bound_low", "bound_high"), float)
    frame = pd.DataFrame(rows, columns=list(map(str, columns))).astype(numbers)
    return frame.assign(extrapolated=frame["extrapolated"].notna())


def _rows(groups: Sequence[Group]) -> Iterator[Sequence[object]]:
    groups = [part for group in groups for part in (group, *group.points)]
    keys = dict.fromkeys(key for group in groups for key in group.keys)
    facts = dict.fromkeys(name for group in groups[:1] for name in _facts(group))
    yield [*keys, *facts, "metric", *_FIGURE_COLUMNS]
    for group in groups:
        head = [*map(group.keys.get, keys), *_facts(group).values()]
        yield from ([*head, key, *_cells(figure)] for key, figure in group.metrics.items())


def frame_to_csv(frame: pd.DataFrame) -> str:
    def cells(column: pd.Series) -> list[object]:
        codes, values = pd.factorize(column)
        distinct = [*map(_cell, values.tolist()), None]  # a missing value's code is -1
        return [distinct[code] for code in codes.tolist()]

    return _csv([list(frame.columns), *zip(*(cells(frame[name]) for name in frame.columns), strict=True)])


def _csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def _facts(group: Group) -> dict[str, object]:
    return {"agent_label": group.label, **vars(group.counts), "population": group.population.value}


def group_data(group: Group) -> dict[str, object]:
    points = {"points": [group_data(point) for point in group.points]} if group.points else {}
    metrics = {key: figure_data(figure) for key, figure in group.metrics.items()}
    return {**group.keys, **_facts(group), "metrics": metrics, **points}


def figure_data(figure: Figure) -> dict[str, object]:
    extras = {
        "reason": figure.reason,
        "partial": figure.partial,
        "unknown_trials": figure.unknown_trials,
        "bounds": figure.bounds and {"low": figure.bounds[0], "high": figure.bounds[1]},
        "extrapolated": figure.extrapolated,
    }
    return {"value": figure.value, "low": figure.low, "high": figure.high} | {k: v for k, v in extras.items() if v}


def _cells(figure: Figure) -> list[object]:
    bounds = figure.bounds or (None, None)
    flags = (figure.unknown_trials, figure.extrapolated or None)
    return [figure.value, figure.low, figure.high, *bounds, *flags, figure.reason]


def _cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
