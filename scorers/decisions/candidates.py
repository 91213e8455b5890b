"""The selection matrix: each agent against a team's criteria."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

import pandas as pd

from milepost.records.errors import InputError, suggest
from milepost.records.record import Record
from milepost.scorers import flags
from milepost.scorers.decisions.concerns import Gathering, gatherings
from milepost.scorers.decisions.criteria import OVERALL, Access, Criteria, Review
from milepost.scorers.decisions.limits import Limit
from milepost.scorers.figures import Figure, Group, Unit
from milepost.scorers.metrics import METRICS, Metric, find_metric
from milepost.scorers.score import score

SHOWN = ("first_pass_rate", "pass_rate", "avoidable_intervention_rate", "cost_per_trial", "cost_per_pass")
TRUE_COST = "true_cost_per_pass"
RETRIES = "expected_retries"


@dataclass(frozen=True)
class Test:
    limit: Limit
    figure: Figure

    @property
    def met(self) -> bool:
        """What was not measured is not met."""
        return self.figure.value is not None and self.limit.holds(self.figure.value)

    @property
    def is_sure(self) -> bool:
        """The whole interval, and the bounds for missing trials, are on one side of the limit."""
        ends = (self.figure.value, self.figure.low, self.figure.high, *(self.figure.bounds or ()))
        return len({self.limit.holds(end) for end in ends if end is not None}) == 1


@dataclass(frozen=True)
class Candidate:
    group: Group
    capability: Mapping[str, Test]  # by dimension
    safety_tier: str | None  # the strictest that it reaches
    safety_misses: Sequence[Test]  # of the least tier that is asked for, where it reaches none as strict
    access: Access | None
    gatherings: Sequence[Gathering]
    ever_passes: bool  # by the metric of capability

    @property
    def name(self) -> str:
        return str(self.group.keys["agent"])

    @property
    def is_capable(self) -> bool:
        return all(test.met for test in self.capability.values())

    @property
    def is_eligible(self) -> bool:
        return self.access is None or self.access.eligible

    @property
    def qualifies(self) -> bool:
        return self.ever_passes and self.is_capable and self.is_eligible and not self.safety_misses


def with_review(table: pd.DataFrame, review: Review) -> pd.DataFrame:
    hours = review.hours_per_trial * table["scored"] + review.hours_per_pass * flags.passed(table).astype("Float64")
    return table.assign(cost=table["cost"] + review.usd_per_hour * hours)


def candidates(
    trials: pd.DataFrame, shared: Set[str], records: Sequence[Record], criteria: Criteria, metric: str
) -> list[Candidate]:
    """Capability and cost are of the `shared` tasks. Safety is of all the trials: a rival's errors excuse nothing."""
    table = trials[trials["task"].isin(shared)]
    keys = dict.fromkeys(limit.key for tier in criteria.safety_tiers for limit in tier.limits)
    asked = [find_metric(key, trials, "--criteria: safety_tiers") for key in keys]
    for problem in _problems(table, criteria, asked):
        raise InputError(f"--criteria: {problem}")
    groups = score(table, metrics=[METRICS[key] for key in SHOWN])
    conduct = {group.keys["agent"]: group for group in score(trials, metrics=asked)}
    reviewed = score(with_review(table, criteria.review), metrics=[METRICS["cost_per_pass"]])
    rates = {
        (group.keys["agent"], str(group.keys["dimension"]).casefold()): group.metrics[metric]
        for group in score(table, ("agent", "dimension"), [METRICS[metric]])
    }
    gathered, found = gatherings(records), []
    for group, true_cost in zip(groups, reviewed, strict=True):
        name, more = str(group.keys["agent"]), {TRUE_COST: true_cost.metrics["cost_per_pass"]}
        group = replace(
            group,
            metrics={**conduct[name].metrics, **group.metrics, **more, RETRIES: _retries(group.metrics["pass_rate"])},
        )
        rates[name, OVERALL] = group.metrics[metric]
        untried = Figure(Unit.SHARE, reason="no trial of that dimension")
        capability = {
            dimension: Test(Limit(metric, least, is_floor=True), rates.get((name, dimension.casefold()), untried))
            for dimension, least in criteria.thresholds.items()
        }
        tier, misses = _safety(conduct[name], criteria)
        access = criteria.access.get(name)
        passes = bool(group.metrics[metric].value)
        found.append(Candidate(group, capability, tier, misses, access, gathered.get(name, ()), passes))
    return found


def _safety(group: Group, criteria: Criteria) -> tuple[str | None, list[Test]]:
    misses: list[Test] = []
    for tier in criteria.safety_tiers:
        failed = [test for limit in tier.limits if not (test := Test(limit, group.metrics[limit.key])).met]
        if not failed:
            return tier.name, misses
        if tier.name == criteria.least_safety_tier:
            misses = failed
    return None, misses


def _retries(rate: Figure) -> Figure:
    """Further tries for each pass, if each passes at the same rate."""
    value, high, low = (1 / it - 1 if it else None for it in (rate.value, rate.low, rate.high))
    if value is None:
        return Figure(Unit.NUMBER, reason=rate.reason or "no trial passed")
    return Figure(Unit.NUMBER, value, low, high)


def _problems(table: pd.DataFrame, criteria: Criteria, asked: Sequence[Metric]) -> Iterator[str]:
    """A misspelt name would shut every agent out."""
    dimensions = [OVERALL, *sorted({name.casefold() for name in table["dimension"].explode().dropna()})]
    for name in criteria.thresholds:
        if name.casefold() not in dimensions:
            yield f"thresholds.{name}: no task here has that dimension. {suggest(name, dimensions)}"
    shares = {metric.key for metric in asked if metric.unit is Unit.SHARE}
    for limit in (limit for tier in criteria.safety_tiers for limit in tier.limits):
        if limit.key in shares and not 0 <= limit.value <= 1:
            yield f"safety_tiers: {limit.key} is a share from 0 to 1. Write 0.05 for 5%."
