"""One metric for all groups at once, and the arithmetic that estimators share."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np
import pandas as pd

from milepost.scorers.figures import Figure, Unit
from milepost.scorers.grouping import Clusters, Floats, Grouping
from milepost.scorers.intervals import divide, effective_size, ratio_interval, wilson

Interval = tuple[Floats, Floats]


@dataclass(frozen=True)
class Estimate:
    """An entry for each group. NaN means that there is no such number."""

    value: Floats
    unknown: Floats  # how many trials lack what the metric needs
    interval: Interval | None = None
    bounds: Interval | None = None
    partial: bool = False  # whether the metric is defined over just the trials that have what it needs

    def figures(self, unit: Unit, reasons: Sequence[str]) -> list[Figure]:
        """`reasons` says for each group why it would have no value."""
        nothing = np.full_like(self.value, np.nan)
        value = self.value if self.partial else np.where(self.unknown > 0, np.nan, self.value)
        columns = (value, *(self.interval or (nothing, nothing)), *(self.bounds or (nothing, nothing)))
        figures = []
        for reason, unknown, numbers in zip(reasons, self.unknown, np.column_stack(columns).tolist(), strict=True):
            point, low, high, least, most = (number if isfinite(number) else None for number in numbers)
            bounds = None if least is None or most is None else (least, most)
            if point is None:
                figures.append(Figure(unit, reason=reason, unknown_trials=int(unknown), bounds=bounds))
            else:
                figures.append(Figure(unit, point, low, high, unknown_trials=int(unknown), bounds=bounds))
        return figures


def floats(column: pd.Series) -> Floats:
    return np.asarray(column.to_numpy(dtype=float, na_value=np.nan), dtype=float)


class TaskMean:
    """Σ tops / Σ bottoms within each task, averaged over tasks, so that a task with more attempts counts no more.

    A trial is left out by giving it a bottom of 0.
    """

    def __init__(self, grouping: Grouping, tops: Floats, bottoms: Floats) -> None:
        self._grouping = grouping
        tasks = grouping.tasks
        tops = np.where(bottoms > 0, tops, 0)
        task_bottoms = tasks.sum(bottoms)
        count = tasks.sum_by_group(task_bottoms > 0)
        self.value = divide(tasks.sum_by_group(np.nan_to_num(divide(tasks.sum(tops), task_bottoms))), count)
        scale = np.nan_to_num(divide(np.ones_like(task_bottoms), task_bottoms * count[tasks.group]))[tasks.of_trial]
        self._tops, self._weights = tops * scale, bottoms * scale

    def rate_interval(self, levels: Sequence[Clusters]) -> Interval:
        rate = np.clip(self.value, 0, 1)
        residuals = self._tops - self._weights * rate[self._grouping.of_trial]
        return wilson(rate, effective_size(rate, self._weights, residuals, levels))

    def amount_interval(self, levels: Sequence[Clusters]) -> Interval:
        return ratio_interval(self.value, self._tops, self._weights, levels)
