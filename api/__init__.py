"""Milepost's figures as pandas frames. docs/api.md describes them."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from milepost.records.errors import InputError, suggest
from milepost.records.run_folder import read_run
from milepost.reports import data
from milepost.reports.decisions import comparison, selection
from milepost.scorers import curve as curves
from milepost.scorers import metrics, pool
from milepost.scorers import score as scores
from milepost.scorers.decisions import comparison as comparing
from milepost.scorers.decisions import selection as selecting
from milepost.scorers.decisions.criteria import Criteria, read_criteria
from milepost.scorers.horizons import FitSettings, Weights
from milepost.scorers.trials import trial_frame

__all__ = ["InputError", "compare", "curve", "score", "select", "trials"]

_Path = str | PathLike[str]
_Names = str | Sequence[str]


def trials(*runs: _Path) -> pd.DataFrame:
    """A row for each trial."""
    return trial_frame(_read(runs).table)


def score(*runs: _Path, by: _Names = "agent", k: Sequence[int] = ()) -> pd.DataFrame:
    """A row for each group and metric."""
    if any(one < 1 for one in k):
        raise InputError("k: give whole numbers from 1 up.")
    found = _read(runs)
    wanted = [*metrics.every_metric(found.table), *metrics.repeat_metrics(k)]
    return _noted(data.to_frame(scores.score(found.table, _listed(by), wanted)), found)


def curve(
    *runs: _Path, x: str = "workload", metric: str = "pass_rate", weights: str = "task", penalty: float = 1e-6
) -> pd.DataFrame:
    """A row for each agent, point and metric. Horizons are in the rows with no point."""
    for name, word, choices in (("x", x, list(curves.Axis)), ("weights", weights, list(Weights))):
        if word not in choices:
            raise InputError(f"{name}: '{word}' is not known. {suggest(word, choices)}")
    if not 0 <= penalty < float("inf"):
        raise InputError("penalty: give a number from 0 up.")
    found, settings = _read(runs), FitSettings(Weights(weights), penalty)
    groups = curves.curve(found.table, curves.Axis(x), metrics.find_metric(metric, found.table), settings)
    return _noted(data.to_frame(groups), found)


def compare(first: _Path, second: _Path | None = None, *, agents: _Names = ()) -> pd.DataFrame:
    """A row for each pair of agents and each figure."""
    before, after = _read([first]), None if second is None else _read([second])
    found = comparing.compare(before, after, _listed(agents))
    return _noted(comparison.frame(found), before, *filter(None, [after]))


def select(*runs: _Path, criteria: _Path | None = None, agents: _Names = ()) -> pd.DataFrame:
    """A row for each agent, the best first."""
    asked, found = read_criteria(Path(criteria)) if criteria else Criteria(), _read(runs)
    return _noted(selection.frame(selecting.select(found, asked, _listed(agents))), found)


def _read(runs: Sequence[_Path]) -> pool.Pool:
    if not runs:
        raise InputError("Name at least one run folder.")
    found = pool.pool([read_run(Path(run)) for run in runs])
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=3)
    return found


def _listed(names: _Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _noted(frame: pd.DataFrame, *pools: pool.Pool) -> pd.DataFrame:
    frame.attrs["notes"] = list(dict.fromkeys(note for it in pools for note in (*it.notes, *it.caveats)))
    return frame
