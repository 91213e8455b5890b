"""The figures that tasks declare for themselves, such as a mutation score."""

from collections.abc import Iterable, Iterator, Sequence
from math import fsum, nan

import numpy as np
import pandas as pd

from milepost.records.record import FigureRule, Record

PREFIX = "figure/"
WHOLE = "whole of "  # before a figure's key, the column that it is divided by


def key_of(family: str | None, rule: FigureRule) -> str:
    return f"{PREFIX}{family}/{rule.name}" if family else PREFIX + rule.name


def columns(records: Sequence[Record]) -> dict[str, pd.Series]:
    """A part and a whole for each figure. Both are 0 in a trial whose task has no such figure."""
    sums: dict[str, np.ndarray] = {}
    for row, record in enumerate(records):
        for rule in record.figures:
            if (key := key_of(record.family, rule)) not in sums:
                sums[key] = np.zeros((len(records), 2))
            sums[key][row] = _measure(record, rule)
    return {
        lead + key: pd.Series(sums[key][:, side]).astype("Float64")
        for key in sums
        for side, lead in enumerate(("", WHOLE))
    }


def declared(table: pd.DataFrame) -> dict[str, FigureRule]:
    """By key. Where tasks disagree about one, the first in the table names it."""
    found: dict[str, FigureRule] = {}
    for key, rule in _declarations(table):
        found.setdefault(key, rule)
    return dict(sorted(found.items(), key=lambda item: item[0].rpartition("/")[0]))


def clashing(table: pd.DataFrame) -> list[str]:
    first = declared(table)
    return sorted({key for key, rule in _declarations(table) if rule != first[key]})


def _declarations(table: pd.DataFrame) -> Iterator[tuple[str, FigureRule]]:
    pairs: Iterable[tuple[str, tuple[FigureRule, ...]]] = zip(
        table["family"].fillna("").tolist(), table["figure_rules"].tolist(), strict=True
    )
    return ((key_of(family, rule), rule) for family, rules in dict.fromkeys(pairs) for rule in rules)


def _measure(record: Record, rule: FigureRule) -> tuple[float, float]:
    """Over each milestone's first submission: later ones have had feedback, and end at the pass mark."""
    parts, wholes = [], []
    for milestone in record.milestones or ():
        for submission in milestone.rounds[:1]:
            own = [check for check in submission.checks if check.milestone == milestone.id]
            giving = [check.figures for check in own if rule.of in check.figures]
            # Leaving out only the work that was too broken to measure would flatter the rest.
            if not giving and (not submission.checks or any(check.abnormal for check in own)):
                return nan, nan
            parts += [figures[rule.of] for figures in giving]
            wholes += [figures.get(rule.per, nan) if rule.per else 1 for figures in giving]
    return fsum(parts), fsum(wholes)
