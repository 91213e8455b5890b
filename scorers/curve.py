"""A rate against the size of the work."""

from collections import defaultdict
from dataclasses import replace
from enum import StrEnum

import numpy as np
import pandas as pd

from milepost.records.errors import InputError
from milepost.scorers.allowance import allowance_curve
from milepost.scorers.estimate import floats
from milepost.scorers.estimators import Rate
from milepost.scorers.figures import Figure, Group, Key
from milepost.scorers.horizons import FitSettings, horizons, no_horizons
from milepost.scorers.metrics import LADDER, METRICS, Metric
from milepost.scorers.score import score

_ALWAYS = ("first_pass_rate", "pass_rate", "milestone_first_pass_rate", "cost_per_trial")


class Axis(StrEnum):
    WORKLOAD = "workload"
    MILESTONES = "milestones"
    STEPS = "steps"
    HUMAN_MINUTES = "human_minutes"

    @property
    def column(self) -> str:
        return "steps_taken" if self is Axis.STEPS else self.value


def curve(table: pd.DataFrame, axis: Axis, metric: Metric, settings: FitSettings) -> list[Group]:
    """On the workload axis, a group for each agent and tier. On the others, one for each agent, with its horizons."""
    if table.empty:
        return []
    _check(table, axis, metric)
    shown = {metric.key: metric} | {key: METRICS[key] for key in _ALWAYS}
    if axis is Axis.WORKLOAD:
        return score(table, ("agent", axis.value), shown.values())
    if axis is Axis.STEPS:
        return allowance_curve(table, [it for it in shown.values() if it.key in LADDER])
    points: dict[Key, list[Group]] = defaultdict(list)
    for point in score(banded(table), ("agent", axis.value), shown.values()):
        points[point.keys["agent"]].append(point)
    fits = {agent: _fit(trials, axis, metric, settings) for agent, trials in table.groupby("agent")}
    return [
        replace(group, metrics={**fits[agent], **group.metrics}, points=tuple(points[agent]))
        for group in score(table, ("agent",), shown.values())
        for agent in [str(group.keys["agent"])]
    ]


def _check(table: pd.DataFrame, axis: Axis, metric: Metric) -> None:
    recorded = [other.value for other in Axis if table[other.column].notna().any()]
    if axis not in recorded:
        remedy = f"Try --x {' or --x '.join(recorded)}." if recorded else "`milepost score` needs no axis."
        if axis is Axis.STEPS and table["steps"].notna().any():
            remedy = "`milepost score --by agent,steps` groups trials by their limit."
        raise InputError(f"--x: no trial records its {axis}. {remedy}")
    if axis is not Axis.WORKLOAD and metric.key not in LADDER:
        raise InputError(f"--metric: a horizon needs a rate of success. Choose from: {', '.join(LADDER)}.")


def banded(table: pd.DataFrame) -> pd.DataFrame:
    """Hardly two tasks take a person equally long, so minutes are rounded to a power of two. The fit's are not."""
    return table.assign(human_minutes=2 ** np.round(np.log2(floats(table["human_minutes"]))))


def _fit(table: pd.DataFrame, axis: Axis, metric: Metric, settings: FitSettings) -> dict[str, Figure]:
    assert isinstance(metric.estimator, Rate)
    scored = table[table["scored"]]
    trials = scored[["task", "family"]].assign(x=floats(scored[axis.value]), flag=floats(metric.estimator.flag(scored)))
    placed = trials[trials["x"] > 0]
    left_out = len(trials) - len(placed)
    if placed.empty:
        return no_horizons(f"{axis} not recorded" if left_out else "no scored trials", left_out)
    if undecided := int(placed["flag"].isna().sum()):
        return no_horizons(f"{metric.needs} not recorded", undecided)
    return {key: replace(figure, unknown_trials=left_out) for key, figure in horizons(placed, settings).items()}
