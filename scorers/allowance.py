"""How a rate grows with the steps that an agent is allowed, worked out from the steps that its trials took."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from math import ceil, floor, log2

import numpy as np
import pandas as pd

from milepost.scorers.estimate import floats
from milepost.scorers.estimators import Rate
from milepost.scorers.figures import Figure, Group, Unit
from milepost.scorers.grouping import Grouping
from milepost.scorers.horizons import HORIZONS, no_horizons
from milepost.scorers.metrics import Metric
from milepost.scorers.score import score

# All that grouping and the rates of success read. The table is cut down many times.
_COLUMNS = [
    *("agent", "agent_label", "task", "family", "outcome", "scored", "finished", "flag_only"),
    *("rejections", "hints", "repairs", "steps", "steps_taken"),
]


def allowance_curve(table: pd.DataFrame, metrics: Sequence[Metric]) -> list[Group]:
    """For each agent, the rates at each power of two, and the allowances at which the first reaches 50% and 80%."""
    taken = table["steps_taken"].dropna().clip(lower=1)
    allowances = [2**power for power in range(floor(log2(taken.min())), ceil(log2(taken.max())) + 1)]
    longest = table["steps"].groupby([table["agent"], table["task"]]).transform("max")
    # Where a task was also tried under a higher limit, those trials speak for the allowances beyond this one's.
    table = table[_COLUMNS].assign(speaks_to=floats(table["steps"].mask(table["steps"] == longest).fillna(np.inf)))
    points = [{it.keys["agent"]: it for it in _within(table, allowance, metrics)} for allowance in allowances]
    own = dict(iter(table.groupby("agent")))
    return [
        replace(
            group,
            metrics={**_crossings(own[str(agent)], metrics[0], group.metrics[metrics[0].key]), **group.metrics},
            points=tuple(at[agent] for at in points),
        )
        for group in _within(table, np.inf, metrics)
        for agent in [group.keys["agent"]]
    ]


def _within(table: pd.DataFrame, allowance: float, metrics: Sequence[Metric]) -> list[Group]:
    cut = [replace(it, estimator=_rate(it, allowance), needs=f"steps, or {it.needs},") for it in metrics]
    groups = score(table[table["speaks_to"] >= allowance], metrics=cut)
    return [replace(it, keys={**it.keys, "steps": int(allowance)}) if allowance < np.inf else it for it in groups]


def _rate(metric: Metric, allowance: float) -> Rate:
    rate = metric.estimator
    assert isinstance(rate, Rate)
    return Rate(lambda it: (rate.flag(it) & (it["steps_taken"] <= allowance)).mask(it["speaks_to"] < allowance))


def _crossings(trials: pd.DataFrame, metric: Metric, whole: Figure) -> dict[str, Figure]:
    """Read off the curve itself: it levels out below 100%, which a logistic fit can't do."""
    if whole.value is None:
        return no_horizons(str(whole.reason))
    steps, grouping = np.unique(floats(trials["steps_taken"].dropna())), Grouping(trials, ())

    @cache
    def rate_at(allowance: float) -> tuple[float, ...]:
        """With its low and its high."""
        estimate = _rate(metric, allowance)(grouping)
        return tuple(float(each[0]) for each in (estimate.value, *(estimate.interval or ())))

    def first_to_reach(level: float, which: int) -> float | None:
        index = bisect_left(steps.tolist(), True, key=lambda allowance: rate_at(allowance)[which] >= level - 1e-9)
        return float(steps[index]) if index < len(steps) else None

    return {
        key: Figure(Unit.COUNT, reason=f"the rate never reaches {level:.0%}")
        if (value := first_to_reach(level, 0)) is None
        else Figure(Unit.COUNT, value, low=first_to_reach(level, 2), high=first_to_reach(level, 1))
        for key, level in HORIZONS.items()
    }
