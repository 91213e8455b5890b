"""Results by what the tasks are about: their families and their dimensions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from milepost.records.record import FigureRule
from milepost.scorers import own_figures
from milepost.scorers.figures import Figure, Group
from milepost.scorers.metrics import METRICS, own_metrics
from milepost.scorers.score import score
from milepost.scorers.table import SCALES

DIMENSION = "dimension/"


@dataclass(frozen=True)
class Family:
    name: str | None  # None for tasks that have figures of their own, and no family
    dimensions: list[str]
    scale: Mapping[str, tuple[float, float]]  # the least and the most of each measure that its tasks give
    figures: Mapping[str, FigureRule]
    agents: list[Group]


def families(table: pd.DataFrame, agents: Sequence[Group], headline: str) -> list[Family]:
    """Only those that say something of themselves. `agents` gives the order of each one's rows."""
    described = table["figure_rules"].map(bool) | table[list(SCALES)].notna().any(axis=1)
    family = table["family"].fillna("")
    ranks = {agent.keys["agent"]: rank for rank, agent in enumerate(agents)}
    found = []
    for name in sorted(family[described].unique()):
        trials = table[family == name]
        groups = score(trials, ("agent", "family"), [METRICS[headline], *own_metrics(trials)])
        sizes = {measure: trials[measure].dropna() for measure in SCALES}
        found.append(
            Family(
                name=name or None,
                dimensions=trials["dimension"].explode().dropna().unique().tolist(),
                scale={measure: (size.min(), size.max()) for measure, size in sizes.items() if len(size)},
                figures=own_figures.declared(trials),
                agents=sorted(groups, key=lambda group: ranks[group.keys["agent"]]),
            )
        )
    return found


def by_dimension(table: pd.DataFrame, agents: Sequence[Group], headline: str) -> list[Group]:
    """Each agent, with its `headline` rate under each dimension. Empty where that would only repeat the rate."""
    if table["dimension"].map(frozenset).nunique() < 2:
        return []
    metric = METRICS[headline]
    rates = {
        (group.keys["agent"], str(name)): group.metrics[headline]
        for group in score(table, ("agent", "dimension"), [metric])
        if (name := group.keys["dimension"])
    }
    names = sorted({name for _, name in rates})
    untried = Figure(metric.unit, reason="no trial of that dimension")
    return [
        replace(agent, metrics={DIMENSION + name: rates.get((agent.keys["agent"], name), untried) for name in names})
        for agent in agents
    ]
