"""The kinds of figure: rates, means, ratios, totals, quantiles and figures of repeated attempts."""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb
from typing import Protocol

import numpy as np
import pandas as pd

from milepost.scorers.estimate import Estimate, Interval, TaskMean, floats
from milepost.scorers.grouping import Flags, Floats, Grouping
from milepost.scorers.intervals import Z, divide, effective_size, ratio_interval

Column = Callable[[pd.DataFrame], pd.Series]


class Estimator(Protocol):
    def __call__(self, grouping: Grouping) -> Estimate: ...


@dataclass(frozen=True)
class Rate:
    """The share of scored trials of which `flag` is true."""

    flag: Column
    partial: bool = False

    def __call__(self, grouping: Grouping) -> Estimate:
        flags = floats(self.flag(grouping.table))
        known = grouping.scored & ~np.isnan(flags)
        mean = TaskMean(grouping, flags, known.astype(float))
        least, most = (TaskMean(grouping, np.where(known, flags, fill), np.ones_like(flags)).value for fill in (0, 1))
        return Estimate(
            mean.value,
            unknown=grouping.sum(grouping.scored & ~known),
            interval=mean.rate_interval(grouping.levels),
            bounds=_where_missing(grouping, known, (least, most)),
            partial=self.partial,
        )


@dataclass(frozen=True)
class Share:
    """The share of some things that trials hold several of, such as tool calls."""

    part: Column
    whole: Column

    def __call__(self, grouping: Grouping) -> Estimate:
        part, whole, unknown = _pairs(grouping, self.part, self.whole, grouping.scored)
        mean = TaskMean(grouping, part, whole)
        return Estimate(mean.value, unknown, mean.rate_interval(grouping.levels))


@dataclass(frozen=True)
class Mean:
    """The mean amount in a scored trial, or for each of `per`."""

    amount: Column
    per: Column = lambda table: table["scored"]
    partial: bool = False

    def __call__(self, grouping: Grouping) -> Estimate:
        amount, per, unknown = _pairs(grouping, self.amount, self.per, grouping.scored)
        mean = TaskMean(grouping, amount, per)
        return Estimate(mean.value, unknown, mean.amount_interval(grouping.levels), partial=self.partial)


@dataclass(frozen=True)
class OwnFigure:
    """A ratio that only one family's trials have, so its interval is for more tasks of that family."""

    part: Column
    whole: Column
    is_share: bool

    def __call__(self, grouping: Grouping) -> Estimate:
        part, whole, unknown = _pairs(grouping, self.part, self.whole, grouping.scored)
        mean = TaskMean(grouping, part, whole)
        interval = mean.rate_interval if self.is_share else mean.amount_interval
        return Estimate(mean.value, unknown, interval(grouping.levels[:1]), partial=True)


@dataclass(frozen=True)
class CostPer:
    """All that was spent, on errors too, for each trial of which `flag` is true."""

    flag: Column

    def __call__(self, grouping: Grouping) -> Estimate:
        cost, count, unknown = _pairs(grouping, lambda table: table["cost"], self.flag, grouping.finished)
        ratio = divide(grouping.sum(cost), grouping.sum(count))
        return Estimate(ratio, unknown, ratio_interval(ratio, cost, count, grouping.levels))


@dataclass(frozen=True)
class Variance:
    """Spend over budget, as a share of it, in the scored trials that have both."""

    spend: Column
    outcome: str | None = None

    def __call__(self, grouping: Grouping) -> Estimate:
        among = grouping.scored if self.outcome is None else (grouping.table["outcome"] == self.outcome).to_numpy(bool)
        spend, budget, unknown = _pairs(grouping, self.spend, lambda table: table["budget"], among)
        spent, planned = grouping.sum(spend), grouping.sum(budget)
        low, high = ratio_interval(divide(spent, planned), spend, budget, grouping.levels)
        return Estimate(divide(spent - planned, planned), unknown, (low - 1, high - 1), partial=True)


@dataclass(frozen=True)
class Total:
    """A sum over finished trials. It is what was spent, not an estimate, so it has no interval."""

    amount: Column

    def __call__(self, grouping: Grouping) -> Estimate:
        amount, count, unknown = _pairs(grouping, self.amount, lambda table: table["finished"], grouping.finished)
        return Estimate(np.where(grouping.sum(count) > 0, grouping.sum(amount), np.nan), unknown)


@dataclass(frozen=True)
class Quantile:
    """Of scored trials. The interval is Woodruff's: that of the share of trials below it, mapped back to amounts."""

    amount: Column
    level: float

    def __call__(self, grouping: Grouping) -> Estimate:
        amount, known, unknown = _pairs(grouping, self.amount, lambda table: table["scored"], grouping.scored)
        count = grouping.sum(known)
        ordered = amount[np.lexsort((amount, known == 0, grouping.of_trial))]
        sizes = np.bincount(grouping.of_trial)

        def at(rank: Floats) -> Floats:
            inside = (rank >= 0) & (rank <= count - 1)  # past the ends, the data set no limit
            position = np.cumsum(sizes) - sizes + np.where(inside, rank, 0)
            return np.where(inside, np.interp(position, np.arange(len(ordered)), ordered), np.nan)

        value = at(self.level * (count - 1))
        below = known * (amount <= value[grouping.of_trial])
        share = divide(grouping.sum(below), count)
        weights = divide(known, count[grouping.of_trial])
        size = effective_size(share, weights, weights * (below - share[grouping.of_trial]), grouping.levels)
        margin = Z * np.sqrt(self.level * (1 - self.level) / size)
        low, high = at(np.ceil((self.level - margin) * count) - 1), at(np.floor((self.level + margin) * count))
        return Estimate(value, unknown, (np.minimum(low, value), np.maximum(high, value)))


@dataclass(frozen=True)
class Spread:
    """The coefficient of variation of a task's scored attempts, averaged over tasks with two or more."""

    amount: Column

    def __call__(self, grouping: Grouping) -> Estimate:
        amount, known, unknown = _pairs(grouping, self.amount, lambda table: table["scored"], grouping.scored)
        tasks = grouping.tasks
        count = tasks.sum(known)
        centre = divide(tasks.sum(amount), count)
        variance = divide(tasks.sum(known * (amount - centre[tasks.of_trial]) ** 2), count - 1)
        spread = divide(np.sqrt(variance), centre)[tasks.of_trial]
        mean = TaskMean(grouping, spread, known * ~np.isnan(spread))
        return Estimate(mean.value, unknown, mean.amount_interval(grouping.task_levels))


@dataclass(frozen=True)
class Repeats:
    """The chance that `flag` is true of any, or of every one, of `k` attempts drawn from a task's."""

    flag: Column
    k: int
    every: bool

    def __call__(self, grouping: Grouping) -> Estimate:
        flags = floats(self.flag(grouping.table))
        known = grouping.scored & ~np.isnan(flags)
        mean, value = self._mean(grouping, flags, known)
        least, most = (self._mean(grouping, np.where(known, flags, fill), np.ones_like(known))[1] for fill in (0, 1))
        return Estimate(
            value,
            unknown=grouping.sum(grouping.scored & ~known),
            interval=mean.rate_interval(grouping.task_levels),
            bounds=_where_missing(grouping, known, (least, most)),
        )

    def _mean(self, grouping: Grouping, flags: Floats, among: Flags) -> tuple[TaskMean, Floats]:
        tasks = grouping.tasks
        attempts = tasks.sum(among)
        tallies = np.column_stack([attempts, tasks.sum(among & (flags == 1))]).astype(int)
        distinct, of_task = np.unique(tallies, axis=0, return_inverse=True)
        chances = np.array([self._chance(*tally) for tally in distinct.tolist()])
        mean = TaskMean(grouping, chances[of_task.ravel()][tasks.of_trial], among.astype(float))
        # Leaving out the tasks with too few attempts would change what is measured, so one of them voids the figure.
        short = tasks.sum_by_group((attempts > 0) & (attempts < self.k)) > 0
        return mean, np.where(short, np.nan, mean.value)

    def _chance(self, attempts: int, passes: int) -> float:
        draws = comb(attempts, self.k)
        wanted = comb(passes, self.k) if self.every else draws - comb(attempts - passes, self.k)
        return wanted / draws if draws else np.nan


def _pairs(grouping: Grouping, top: Column, bottom: Column, among: Flags) -> tuple[Floats, Floats, Floats]:
    """Two columns, zeroed outside `among` and where either is unknown, and each group's count of the unknown."""
    tops, bottoms = floats(top(grouping.table)), floats(bottom(grouping.table))
    known = among & ~np.isnan(tops) & ~np.isnan(bottoms)
    return np.where(known, tops, 0), np.where(known, bottoms, 0), grouping.sum(among & ~known)


def _where_missing(grouping: Grouping, known: Flags, bounds: Interval) -> Interval:
    """Bounds say something only where some trials are known and some are not."""
    useful = (grouping.sum(known) > 0) & (grouping.sum(~known) > 0)
    return np.where(useful, bounds[0], np.nan), np.where(useful, bounds[1], np.nan)
