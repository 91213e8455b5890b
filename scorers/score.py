"""Metrics for each group of trials."""

from collections.abc import Iterable, Sequence
from math import ceil, floor, inf

import pandas as pd

from milepost.scorers.figures import Figure, Group
from milepost.scorers.grouping import Grouping, check_fields
from milepost.scorers.metrics import METRICS, Metric


def score(
    table: pd.DataFrame, by: Sequence[str] = ("agent",), metrics: Iterable[Metric] = METRICS.values()
) -> list[Group]:
    check_fields(by)
    if table.empty:
        return []
    grouping = Grouping(table, by)
    metrics = list(metrics)
    unpriced = _unpriced(grouping) if any("cost" in metric.needs for metric in metrics) else {}
    figures = {metric.key: _figures(metric, grouping, unpriced) for metric in metrics}
    facts = zip(grouping.keys(), grouping.labels(), grouping.counts(), grouping.populations(), strict=True)
    return [
        Group(keys, label, counts, population, {key: column[index] for key, column in figures.items()})
        for index, (keys, label, counts, population) in enumerate(facts)
    ]


def _figures(metric: Metric, grouping: Grouping, unpriced: dict[int, str]) -> list[Figure]:
    estimate = metric.estimator(grouping)
    scored = grouping.sum(grouping.scored)

    def reason(index: int) -> str:
        if not estimate.unknown[index]:
            return metric.otherwise if scored[index] else "no scored trials"
        because = f" ({unpriced[index]})" if "cost" in metric.needs and index in unpriced else ""
        return f"{metric.needs} not recorded{because}"

    return estimate.figures(metric.unit, [reason(index) for index in range(grouping.size)])


def _unpriced(grouping: Grouping) -> dict[int, str]:
    """For each group with an unknown cost, the first reason that its records give, and what is known all the same."""
    table = grouping.table
    reasons = table["cost_unknown_because"].groupby(grouping.of_trial).first().dropna()
    known = table["cost"].fillna(table["cost_at_least"]).groupby(grouping.of_trial).sum()
    highest = table["cost"].fillna(table["cost_at_most"]).mask(~table["finished"], 0).fillna(inf)
    most = highest.groupby(grouping.of_trial).sum()

    def bounds(group: int) -> str:
        if most[group] < inf:
            low, high = floor(known[group] * 100) / 100, ceil(most[group] * 100) / 100
            return f"; the total is at least ${low:,.2f} and at most ${high:,.2f}"
        return f"; the known part of the total is ${known[group]:,.2f}" * bool(known[group] >= 0.01)

    return {
        group: reason + bounds(group) for group, reason in zip(reasons.index.tolist(), reasons.tolist(), strict=True)
    }
