"""All that a report says, as data."""

from dataclasses import dataclass

import pandas as pd

from milepost.records.record import Outcome
from milepost.scorers.figures import Group
from milepost.scorers.metrics import METRICS, every_metric
from milepost.scorers.pool import Pool, unlike
from milepost.scorers.ranking import Lead, lead, ranked
from milepost.scorers.score import score
from milepost.scorers.subjects import Family, by_dimension, families
from milepost.scorers.table import assumes_people


@dataclass(frozen=True)
class Cause:
    agent: Group
    reason: str | None
    trials: int


@dataclass(frozen=True)
class Overview:
    pool: Pool
    everything: Group | None  # all trials as one group, for its counts
    agents: list[Group]  # best first
    headline: str  # the strictest rate of success that every agent has
    lead: Lead | None
    like_for_like: bool
    workloads: list[Group]  # by agent and workload
    tiers: list[str]  # the workloads that occur, in order
    untiered: bool  # whether some trials have no workload
    dimensions: list[Group]
    families: list[Family]
    causes: list[Cause]  # of errors, commonest first
    help_counted: bool  # if not, the ladder's rungs are one and the same
    assumes_people: bool
    budget_sources: list[str]
    sandboxes: list[str]


def overview(pool: Pool) -> Overview:
    table = pool.table
    agents = score(table, metrics=every_metric(table))
    headline = _headline(table, agents)
    agents = ranked(agents, headline)
    along = [METRICS[key] for key in dict.fromkeys((headline, "first_pass_rate", "pass_rate", "cost_per_trial"))]
    return Overview(
        pool=pool,
        everything=next(iter(score(table, (), ())), None),
        agents=agents,
        headline=headline,
        lead=lead(agents, headline),
        like_for_like=not unlike(table),
        workloads=score(table[table["workload"].notna()], ("agent", "workload"), along),
        tiers=[str(tier) for group in score(table, ("workload",), ()) if (tier := group.keys["workload"])],
        untiered=bool(table["workload"].isna().any()),
        dimensions=by_dimension(table, agents, headline),
        families=families(table, agents, headline),
        causes=_causes(table, agents),
        help_counted=bool(table[["rejections", "hints", "repairs"]].notna().any(axis=None)),
        assumes_people=assumes_people(table),
        budget_sources=_distinct(table["budget_source"]),
        sandboxes=_distinct(table["sandbox"]),
    )


def _headline(table: pd.DataFrame, agents: list[Group]) -> str:
    candidates = ("first_pass_rate", "pass_rate") if table["hints"].notna().any() else ("pass_rate",)
    known = (key for key in candidates if not any(agent.metrics[key].unknown_trials for agent in agents))
    return next(known, "accepted_rate")


def _causes(table: pd.DataFrame, agents: list[Group]) -> list[Cause]:
    by_name = {agent.keys["agent"]: agent for agent in agents}
    errors = table[table["outcome"] == Outcome.ERROR].fillna({"reason": ""})
    tallies = errors.groupby(["agent", "reason"]).size().sort_values(ascending=False, kind="stable").reset_index()
    return [Cause(by_name[agent], reason or None, int(count)) for agent, reason, count in tallies.to_numpy()]


def _distinct(column: pd.Series) -> list[str]:
    return sorted(column.dropna().unique())
