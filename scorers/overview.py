"""All that a report says, as data."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import pandas as pd

from milepost.records.record import Outcome
from milepost.scorers.curve import Axis, curve
from milepost.scorers.decisions.concerns import Gathering, gatherings
from milepost.scorers.decisions.pairing import priced_alike, side
from milepost.scorers.figures import Group
from milepost.scorers.governance import Control, checklist
from milepost.scorers.horizons import FitSettings
from milepost.scorers.metrics import METRICS, every_metric
from milepost.scorers.pool import Pool, unlike
from milepost.scorers.ranking import Lead, cheapest, contenders, frontier, lead, ranked
from milepost.scorers.score import score
from milepost.scorers.subjects import Family, by_dimension, families
from milepost.scorers.table import assumes_people
from milepost.scorers.trends import Trend, run_days, trends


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
    curves: Mapping[Axis, list[Group]]  # along each numeric axis that varies: the agents, with their points
    trends: list[Trend]
    run_days: Mapping[str, date]
    priced_alike: bool
    frontier: list[str]
    cheapest: Group | None  # for each pass
    gatherings: Mapping[str, list[Gathering]]  # by agent
    checklist: list[Control]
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
    same_prices = priced_alike(side(pool, str(agent.keys["agent"])) for agent in agents)
    return Overview(
        pool=pool,
        everything=next(iter(score(table, (), ())), None),
        agents=agents,
        headline=headline,
        lead=lead(pool, agents, headline),
        like_for_like=not unlike(table),
        workloads=curve(table[table["workload"].notna()], Axis.WORKLOAD, METRICS[headline], FitSettings()),
        tiers=[str(tier) for group in score(table, ("workload",), ()) if (tier := group.keys["workload"])],
        untiered=bool(table["workload"].isna().any()),
        curves=_curves(table, agents, headline),
        trends=trends(pool, agents, headline),
        run_days=run_days(pool),
        priced_alike=same_prices,
        frontier=frontier(contenders(agents, headline)) if same_prices else [],
        cheapest=cheapest(contenders(agents, headline)) if same_prices else None,
        gatherings=gatherings(record for run in pool.runs for record in run.records),
        checklist=checklist(pool),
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


def _curves(table: pd.DataFrame, agents: list[Group], headline: str) -> dict[Axis, list[Group]]:
    ranks = {agent.keys["agent"]: rank for rank, agent in enumerate(agents)}
    return {
        axis: sorted(curve(table, axis, METRICS[headline], FitSettings()), key=lambda it: ranks[it.keys["agent"]])
        for axis in (Axis.MILESTONES, Axis.HUMAN_MINUTES, Axis.STEPS)
        if table[axis.column][table["scored"]].nunique() > 1
    }


def _causes(table: pd.DataFrame, agents: list[Group]) -> list[Cause]:
    by_name = {agent.keys["agent"]: agent for agent in agents}
    errors = table[table["outcome"] == Outcome.ERROR].fillna({"reason": ""})
    tallies = errors.groupby(["agent", "reason"]).size().sort_values(ascending=False, kind="stable").reset_index()
    return [Cause(by_name[agent], reason or None, int(count)) for agent, reason, count in tallies.to_numpy()]


def _distinct(column: pd.Series) -> list[str]:
    return sorted(column.dropna().unique())
