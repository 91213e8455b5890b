"""An agent's results from run to run: where they are heading, and which tasks come and go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from milepost.scorers.decisions.comparison import Comparison, Verdict, compare_pairs
from milepost.scorers.decisions.differences import COST, COST_MARGIN, SUCCESS, Difference
from milepost.scorers.decisions.pairing import pair, side
from milepost.scorers.estimate import floats
from milepost.scorers.figures import Group
from milepost.scorers.metrics import METRICS
from milepost.scorers.pool import Pool
from milepost.scorers.score import score
from milepost.scorers.table import started

SHOWN = ("avoidable_intervention_rate", "cost_per_trial")


@dataclass(frozen=True)
class History:
    """One version of one task."""

    task: str
    rates: Sequence[float | None]  # for each of the agent's runs
    turns: int  # from passing to failing or back. A run with both is two


@dataclass(frozen=True)
class Trend:
    agent: Group
    runs: Sequence[Group]  # oldest first
    latest: Comparison  # against all the runs before it
    flaky: Sequence[History]  # the most turns first
    broken: Sequence[History]  # they passed, and have failed ever since

    def moved(self, verdict: Verdict) -> list[Difference]:
        found = (it.difference for it in self.latest.findings.values() if it.verdict is verdict)
        return [it for it in found if it.measure is not COST or abs(it.change) > COST_MARGIN * it.before]


def run_days(pool: Pool) -> dict[str, date]:
    """By name, oldest first."""
    return {name: started(run).date() for name, run in pool.named_runs.items()}


def trends(pool: Pool, agents: Sequence[Group], headline: str) -> list[Trend]:
    """For each agent whose latest run repeats some task of an earlier one."""
    if len(pool.runs) < 2:
        return []
    order, found = list(run_days(pool)), []
    for agent in agents:
        name = str(agent.keys["agent"])
        table = pool.table[pool.table["agent"] == name]
        present = set(table["run"])
        runs = [run for run in order if run in present]
        is_latest = table["run"] == runs[-1]
        if table["task"][is_latest].isin(table["task"][~is_latest]).any():
            before, after = (side(replace(pool, table=table[rows]), name) for rows in (~is_latest, is_latest))
            found.append((agent, table, runs, pair(replace(before, run="the earlier runs"), after)))
    comparisons = compare_pairs([one for *_, one in found])
    return [_trend(*each[:3], latest, headline) for each, latest in zip(found, comparisons, strict=True)]


def _trend(agent: Group, table: pd.DataFrame, runs: list[str], latest: Comparison, headline: str) -> Trend:
    groups = score(table, ("agent", "run"), [METRICS[key] for key in (headline, *SHOWN)])
    changing = _changing(table[table["scored"]], runs, headline)
    return Trend(
        agent,
        sorted(groups, key=lambda group: runs.index(str(group.keys["run"]))),
        latest,
        flaky=sorted((it for it in changing if it.turns > 1), key=lambda it: -it.turns),
        broken=[it for it in changing if it.turns == 1 and next(rate for rate in it.rates if rate is not None)],
    )


def _changing(table: pd.DataFrame, runs: list[str], headline: str) -> list[History]:
    passes = pd.Series(floats(SUCCESS[headline].value(table)), index=table.index)
    keys = [table["task"], table["task_digest"].fillna(""), table["run"]]
    grid = passes.groupby(keys).mean().unstack().reindex(columns=runs)
    grid = grid[(grid.max(axis=1) > 0) & (grid.min(axis=1) < 1)]
    histories = []
    for (task, _), rates in zip(grid.index.tolist(), grid.to_numpy(float), strict=True):
        known = rates[~np.isnan(rates)]
        whole = known[known % 1 == 0]
        turns = np.count_nonzero(np.diff(whole)) + 2 * (len(known) - len(whole))
        histories.append(History(task, [None if np.isnan(it) else it for it in rates.tolist()], int(turns)))
    return histories
