"""The list of trials that a page's figures lead to, as data for its script."""

from collections.abc import Mapping, Sequence
from math import isnan
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from milepost.records.text import printable
from milepost.reports import wording
from milepost.reports.sections import link_title
from milepost.scorers.curve import banded
from milepost.scorers.estimate import floats
from milepost.scorers.figures import Group, Key, Unit
from milepost.scorers.metrics import SCORED_OUTCOMES, every_metric
from milepost.scorers.subjects import DIMENSION
from milepost.scorers.trials import counted_in, trial_frame

_FACETS = ("agent", "task", "run", "workload", "family", "dimension", "outcome", "milestones", "human_minutes")
_REASON_WIDTH = 160


def link(group: Group, key: str, headline: str, **more: Key) -> str:
    """To the trials behind one figure."""
    wanted = {**group.keys, **more, "figure": key}
    if key.startswith(DIMENSION):
        wanted |= {"dimension": key.removeprefix(DIMENSION), "figure": headline}
    if (end := key.rpartition("variance_")[2]) in SCORED_OUTCOMES:
        wanted["outcome"] = end
    return "#trials&" + urlencode({name: _word(value) for name, value in wanted.items()})


def listing(table: pd.DataFrame, rows: Sequence[int], pages: Mapping[int, str]) -> dict[str, object]:
    """Of some `rows` of the table. `pages` says where a row's timeline is."""
    metrics = [it for it in every_metric(table) if link_title(it.key)]
    part = banded(table.iloc[sorted(rows)])
    marks = counted_in(part, metrics)
    return {
        "total": len(table),
        "titles": {it.key: printable(link_title(it.key)) for it in metrics},
        "marks": {key: (found + np.uint8(ord("0"))).tobytes().decode() for key, found in marks.items()},
        "facets": {name: _facet(part[name]) for name in _FACETS if name != "run" or table["run"].nunique() > 1},
        "steps": _known(part["steps_taken"]),
        "cells": _cells(part),
        "pages": [pages.get(row) for row in part.index],
    }


def _facet(column: pd.Series) -> dict[str, object]:
    """Each trial has the number of one of the values, each of which is a list of words."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    words = [list(map(_word, it)) if isinstance(it, tuple) else [_word(None if pd.isna(it) else it)] for it in values]
    return {"values": words, "of": codes.tolist()}


def _word(key: Key) -> str:
    return "" if key is None else printable(key) if isinstance(key, str) else f"{key:g}"


def _cells(table: pd.DataFrame) -> list[list[str]]:
    """A column for each of the list's."""
    frame = trial_frame(table)
    labels = (" [" + frame["agent_label"] + "]").fillna("")
    runs = (", " + frame["run"]) if frame["run"].nunique() > 1 else ""
    rungs = {
        "passed at the first try": frame["first_try"],
        "passed unaided": frame["first_pass"],
        "passed with a hint": frame["passed"] & (frame["hints"] > 0),
        "passed": frame["passed"],
        "accepted after a repair": (frame["outcome"] == "accepted") & (frame["repairs"] > 0),
    }
    results = np.select([it.fillna(False).to_numpy(bool) for it in rungs.values()], list(rungs), frame["outcome"])
    texts = [
        frame["task_id"].tolist(),
        (frame["agent"] + labels).tolist(),
        (frame["attempt"].astype("str") + runs).tolist(),
        results.tolist(),
        [wording.shorten(reason, _REASON_WIDTH) for reason in frame["reason"].fillna("").tolist()],
    ]
    amounts = ((frame["cost_usd"], Unit.USD), (frame["seconds"], Unit.SECONDS))
    numbers = [["n/a" if it is None else wording.number(it, unit) for it in _known(column)] for column, unit in amounts]
    return [*(list(map(printable, column)) for column in texts), *numbers]


def _known(column: pd.Series) -> list[float | None]:
    return [None if isnan(it) else it for it in floats(column).tolist()]
