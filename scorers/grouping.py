"""Sorts trials into groups, and a group's trials into tasks and families.

Everything is an array of codes, so a metric is computed for all groups at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from milepost.records.errors import InputError, suggest
from milepost.records.record import Outcome, Workload
from milepost.scorers.figures import Counts, Key, Population
from milepost.scorers.table import UNFINISHED

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]

FIELDS = (
    *("agent", "workload", "family", "task", "dimension", "outcome", "sandbox", "supervisor", "run", "source"),
    *("attempt", "milestones", "steps", "human_minutes", "stopped_by", "budget_source", "repositories", "interfaces"),
)
_ORDERS = {"workload": [*map(str, Workload)], "outcome": [*map(str, Outcome), UNFINISHED]}


@dataclass(frozen=True)
class Clusters:
    """A division of the trials in which no cluster spans two groups."""

    of_trial: Codes
    group: Codes
    groups: int

    @classmethod
    def within(cls, group: Codes, codes: Codes) -> "Clusters":
        width = int(codes.max()) + 1
        pairs, of_trial = np.unique(group * width + codes, return_inverse=True)
        return cls(of_trial, pairs // width, int(group.max()) + 1)

    def sum(self, per_trial: ArrayLike) -> Floats:
        return _sums(self.of_trial, per_trial, len(self.group))

    def sum_by_group(self, per_cluster: ArrayLike) -> Floats:
        return _sums(self.group, per_cluster, self.groups)


class Grouping:
    """The trials of a table that is not empty, grouped by some of `FIELDS`."""

    def __init__(self, table: pd.DataFrame, by: Sequence[str]) -> None:
        self.by = tuple(dict.fromkeys(by))
        self.table = table.explode("dimension", ignore_index=True) if "dimension" in by else table
        self.of_trial: Codes = np.zeros(len(self.table), dtype=np.intp)
        for field in self.by:
            self.of_trial = Clusters.within(self.of_trial, _codes(self.table[field])).of_trial
        self.size = int(self.of_trial.max()) + 1
        self.scored: Flags = self.table["scored"].to_numpy(bool)
        self.finished: Flags = self.table["finished"].to_numpy(bool)
        self.tasks = Clusters.within(self.of_trial, _codes(self.table["task"]))

    def sum(self, per_trial: ArrayLike) -> Floats:
        return _sums(self.of_trial, per_trial, self.size)

    @cached_property
    def levels(self) -> tuple[Clusters, ...]:
        """The ways in which trials may be correlated. An interval is the widest that any of them gives."""
        if "task" in self.by:
            return (Clusters.within(self.of_trial, np.arange(len(self.table))),)
        return self.task_levels

    @cached_property
    def task_levels(self) -> tuple[Clusters, ...]:
        """The levels for a figure of which a task gives just one."""
        # A task with no family, or in a group of one family, is a cluster of its own.
        by_family = self._spans_families[self.of_trial] & (self._family >= 0)
        codes = np.where(by_family, len(self.tasks.group) + self._family, self.tasks.of_trial)
        return (self.tasks, Clusters.within(self.of_trial, codes)) if by_family.any() else (self.tasks,)

    def populations(self) -> list[Population]:
        if "task" in self.by:
            return [Population.ATTEMPTS] * self.size
        return [Population.FAMILIES if spans else Population.TASKS for spans in self._spans_families]

    def keys(self) -> list[dict[str, Key]]:
        first = self.table.iloc[np.unique(self.of_trial, return_index=True)[1]]
        columns = {field: first[field].tolist() for field in self.by}
        return [{field: _key(columns[field][index]) for field in self.by} for index in range(self.size)]

    def counts(self) -> list[Counts]:
        outcomes = {name: self.sum(self.table["outcome"] == name) for name in _ORDERS["outcome"]}
        columns = {
            "trials": self.sum(self.finished),
            "errors": outcomes.pop(Outcome.ERROR),
            "tasks": self.tasks.sum_by_group(self.tasks.sum(self.finished) > 0),
            "scored_tasks": self.tasks.sum_by_group(self.tasks.sum(self.scored) > 0),
            **outcomes,
        }
        return [Counts(**{name: int(sums[index]) for name, sums in columns.items()}) for index in range(self.size)]

    def labels(self) -> list[str | None]:
        labels = self.table["agent_label"]
        present = {label: self.sum(labels == label) > 0 for label in sorted(labels.dropna().unique())}
        mixed = self.sum(labels.isna()) > 0
        names = (" and ".join(label for label in present if present[label][index]) for index in range(self.size))
        return [f"partly {name}" if name and part else name or None for name, part in zip(names, mixed, strict=True)]

    @cached_property
    def _family(self) -> Codes:
        """A code for each trial's family, or -1. A task's first family holds for all its trials."""
        families = self.table["family"].groupby(self.tasks.of_trial).transform("first")
        return np.asarray(pd.factorize(families)[0], dtype=np.intp)

    @cached_property
    def _spans_families(self) -> Flags:
        families = Clusters.within(self.of_trial, self._family + 1)
        return families.sum_by_group(families.sum(self.scored & (self._family >= 0)) > 0) > 1


def check_fields(by: Sequence[str]) -> None:
    for field in by:
        if field not in FIELDS:
            raise InputError(f"--by: cannot group by '{field}'. {suggest(field, FIELDS)}")


def _sums(codes: Codes, values: ArrayLike, size: int) -> Floats:
    return np.asarray(np.bincount(codes, np.asarray(values, dtype=float), size), dtype=float)


def _codes(column: pd.Series) -> Codes:
    """Codes in the column's natural order, with missing values last."""
    if order := _ORDERS.get(str(column.name)):
        column = column.map({name: rank for rank, name in enumerate(order)})
    return np.asarray(pd.factorize(column, sort=True, use_na_sentinel=False)[0], dtype=np.intp)


def _key(value: str | float) -> Key:
    if pd.isna(value):
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value
