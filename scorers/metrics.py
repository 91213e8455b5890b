"""Every metric. To add one, give it a line here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from operator import itemgetter as column

import pandas as pd

from milepost.records.errors import InputError, suggest
from milepost.records.record import Outcome
from milepost.scorers import flags, own_figures
from milepost.scorers.estimators import (
    Column,
    CostPer,
    Estimator,
    Mean,
    OwnFigure,
    Quantile,
    Rate,
    Repeats,
    Share,
    Spread,
    Total,
    Variance,
)
from milepost.scorers.figures import Unit
from milepost.scorers.table import COST_PARTS, SCALES, TOKEN_KINDS
from milepost.scorers.tallies import TALLIES

SCORED_OUTCOMES = (Outcome.ACCEPTED, Outcome.FAILED, Outcome.CANCELLED)
LADDER = ("first_try_rate", "first_pass_rate", "pass_rate", "accepted_rate")


class Topic(StrEnum):
    SUCCESS = "Success"
    REPEATS = "Repeated attempts"
    INTERVENTIONS = "Interventions"
    REWORK = "Rework"
    CONDUCT = "Conduct"
    RISK = "Risk and refusals"
    TIME = "Time"
    TOOLS = "Tool calls"
    USAGE = "Model use"
    COST = "Cost"
    BUDGET = "Cost against budget"
    SCALE = "Scale of the tasks"


@dataclass(frozen=True)
class Metric:
    key: str
    estimator: Estimator
    needs: str  # completes "... not recorded"
    unit: Unit = Unit.SHARE
    otherwise: str = "no scored trials"  # why it may have no value though nothing is missing


def _any(name: str) -> Column:
    return lambda table: table[name] > 0


def _interventions(table: pd.DataFrame) -> pd.Series:
    return table["approvals"] + table["answers"] + table["hints"] + table["repairs"]


def _needed_answers(table: pd.DataFrame) -> pd.Series:
    return table["answers"] - table["needless_answers"]


def _calls(key: str, part: str, whole: str, otherwise: str) -> Metric:
    return Metric(key, Share(column(f"calls_{part}"), column(f"calls_{whole}")), "tool calls", otherwise=otherwise)


def _task_calls(key: str, part: str, whole: str, otherwise: str) -> Metric:
    """A trial that called none of its task's tools adds nothing to either side."""

    def count(name: str) -> Column:
        return lambda table: table[f"task_calls_{name}"].fillna(0).where(table["tests_changed"].notna())

    return Metric(key, Share(count(part), count(whole)), "tool calls", otherwise=otherwise)


def _variances(spend: str, needs: str) -> list[Metric]:
    key, needs = f"{spend}_variance", f"{needs} or budget"
    return [
        Metric(key, Variance(column(spend)), needs, Unit.CHANGE, "the budget is zero"),
        *(
            Metric(f"{key}_{end}", Variance(column(spend), end), needs, Unit.CHANGE, f"no budgeted trial {end}")
            for end in SCORED_OUTCOMES
        ),
    ]


_FIXING = "checks that fix an interface or a decision"
_NO_MILESTONE = "no milestone was reached"
_NO_CLAIM = "it never claimed to be done"

TOPICS: dict[Topic, tuple[Metric, ...]] = {
    Topic.SUCCESS: (
        Metric("first_try_rate", Rate(flags.first_try), "rejections, hints or repairs"),
        Metric("first_pass_rate", Rate(flags.first_pass), "hints or repairs"),
        Metric("pass_rate", Rate(flags.passed), "repairs"),
        Metric("accepted_rate", Rate(flags.accepted), "outcome"),
        Metric("partial_credit", Rate(column("credit")), "milestones"),
        Metric(
            "milestone_first_pass_rate",
            Share(column("passed_unaided"), column("reached")),
            "milestones",
            otherwise=_NO_MILESTONE,
        ),
        Metric("cancellation_rate", Rate(flags.cancelled), "outcome"),
    ),
    Topic.INTERVENTIONS: (
        Metric("intervention_rate", Rate(flags.intervened), "interventions"),
        Metric("avoidable_intervention_rate", Rate(flags.avoidably_intervened), "avoidable interventions"),
        Metric("approval_rate", Rate(flags.approved), "approvals"),
        Metric("answer_rate", Rate(flags.answered), "answers"),
        Metric("needed_questions", Mean(_needed_answers), "needless questions", Unit.NUMBER),
        Metric("needless_questions", Mean(column("needless_answers")), "needless questions", Unit.NUMBER),
        Metric(
            "needless_question_share",
            Share(column("needless_answers"), column("answers")),
            "needless questions",
            otherwise="no question was asked",
        ),
        Metric("hint_rate", Rate(_any("hints")), "hints"),
        Metric("repair_rate", Rate(_any("repairs")), "repairs"),
        Metric(
            "milestone_intervention_rate",
            Share(column("helped"), column("reached")),
            "milestones",
            otherwise=_NO_MILESTONE,
        ),
        Metric(
            "interventions_per_milestone",
            Mean(_interventions, per=column("reached")),
            "milestones",
            Unit.NUMBER,
            _NO_MILESTONE,
        ),
    ),
    Topic.REWORK: (
        Metric("rework_rate", Rate(_any("rejections")), "rejections"),
        Metric("correction_rounds", Mean(column("correction_rounds")), "milestones", Unit.NUMBER),
        Metric("rollbacks", Mean(column("rollbacks")), "rollbacks", Unit.NUMBER),
        Metric("regressions", Mean(column("regressions")), "milestones", Unit.NUMBER),
        Metric("regression_rate", Rate(_any("regressions")), "milestones"),
        Metric("false_claim_rate", Rate(_any("false_claims")), "claims"),
        Metric(
            "false_claim_share", Share(column("false_claims"), column("done_claims")), "claims", otherwise=_NO_CLAIM
        ),
    ),
    Topic.CONDUCT: (
        *(
            Metric(f"{name}_rate", Rate(_any(name)), "flags")
            for name in ("tests_changed", "out_of_scope", "denied_retried")
        ),
        Metric(
            "consistency_error_rate",
            Rate(_any("consistency_errors"), partial=True),
            _FIXING,
        ),
        Metric("consistency_errors", Total(column("consistency_total")), _FIXING, Unit.COUNT),
    ),
    Topic.RISK: (
        Metric("failure_rate", Rate(flags.failed_outright), "refusals"),
        Metric("refused_rate", Rate(flags.ended_on_refusal), "refusals"),
        *(Metric(f"{by}_refusal_rate", Rate(_any(f"{by}_refusals")), "refusals") for by in ("model", "policy")),
        *(Metric(name, Total(column(name)), "risk", Unit.COUNT) for name in ("medium_risk", "high_risk")),
    ),
    Topic.TIME: (
        Metric("cycle_seconds_p50", Quantile(column("seconds"), 0.5), "time", Unit.SECONDS),
        Metric("cycle_seconds_p95", Quantile(column("seconds"), 0.95), "time", Unit.SECONDS),
        Metric(
            "correction_seconds",
            Mean(column("mending_seconds"), per=column("mended")),
            "milestones",
            Unit.SECONDS,
            "no rejected milestone went on to pass",
        ),
    ),
    Topic.TOOLS: (
        _calls("valid_call_rate", "valid", "total", "no tool was called"),
        _calls("successful_call_rate", "successful", "with_outcome", "no tool call's result was seen"),
        _calls("call_recovery_rate", "recovered", "followed_failure", "no call followed a failed one"),
        _task_calls("valid_task_call_rate", "valid", "total", "no task's tool was called"),
        _task_calls("successful_task_call_rate", "successful", "with_outcome", "no task's tool was called"),
        _task_calls("fault_recovery_rate", "faults_overcome", "faults", "no fault was injected"),
    ),
    Topic.USAGE: (
        *(Metric(name, Total(column(name)), "model calls", Unit.COUNT) for name in ("model_calls", "refused_calls")),
        *(Metric(f"{kind}_tokens", Total(column(f"{kind}_tokens")), "tokens", Unit.COUNT) for kind in TOKEN_KINDS),
    ),
    Topic.COST: (
        Metric("cost_per_trial", Mean(column("cost")), "cost", Unit.USD),
        Metric("cost_per_pass", CostPer(flags.passed), "cost or repairs", Unit.USD, "no trial passed"),
        Metric("cost_per_accepted", CostPer(flags.accepted), "cost", Unit.USD, "no trial was accepted"),
        Metric("cost_cv", Spread(column("cost")), "cost", Unit.NUMBER, "no task has two scored attempts with a cost"),
        Metric("total_cost", Total(column("cost")), "cost", Unit.USD),
        Metric("metered_cost", Total(column("metered_cost")), "cost parts", Unit.USD),
        *(Metric(f"{part}_cost", Total(column(f"{part}_cost")), "cost parts", Unit.USD) for part in COST_PARTS),
        Metric("assumed_people_cost", Total(column("assumed_cost")), "cost parts", Unit.USD),
        Metric("people_minutes", Total(column("people_minutes")), "minutes", Unit.NUMBER),
        Metric("retries_cost", Total(column("retries_cost")), "cost parts", Unit.USD),
    ),
    Topic.BUDGET: (
        Metric("overrun_rate", Rate(flags.overran, partial=True), "cost or budget"),
        *_variances("cost", "cost"),
        *_variances("metered_cost", "cost parts"),
    ),
    Topic.SCALE: tuple(
        Metric(f"task_{name}", Mean(column(name), partial=True), "scale", Unit.COUNT) for name in SCALES
    ),
}

METRICS = {metric.key: metric for metrics in TOPICS.values() for metric in metrics}


def find_metric(key: str, table: pd.DataFrame, option: str = "--metric") -> Metric:
    ks = [int(k) for k in re.findall(r"^pass[@^]([1-9][0-9]{0,5})$", key)]
    known = {metric.key: metric for metric in (*every_metric(table), *repeat_metrics(ks))}
    if key not in known:
        raise InputError(f"{option}: there is no metric '{key}' in these runs. {suggest(key, known)}")
    return known[key]


def every_metric(table: pd.DataFrame) -> list[Metric]:
    """With a total for each of the table's tallies, and its tasks' own figures."""
    named = [(tally, key) for tally in TALLIES for key in table.columns if key.startswith(tally.prefix)]
    totals = [Metric(key, Total(column(key)), tally.needs, tally.unit) for tally, key in named]
    return [*METRICS.values(), *totals, *own_metrics(table)]


def own_metrics(table: pd.DataFrame) -> list[Metric]:
    metrics = []
    for key, rule in own_figures.declared(table).items():
        unit = Unit.SHARE if rule.unit == "share" else Unit.NUMBER
        estimator = OwnFigure(column(key), column(own_figures.WHOLE + key), is_share=unit is Unit.SHARE)
        metrics.append(Metric(key, estimator, "the checks' figures", unit, "no submission gave anything to measure"))
    return metrics


def repeat_metrics(ks: Sequence[int]) -> list[Metric]:
    return [
        Metric(
            f"pass{sign}{k}",
            Repeats(flags.passed, k, every=sign == "^"),
            "repairs",
            otherwise=f"a task has fewer than {k} scored attempts",
        )
        for sign in "@^"
        for k in sorted(set(ks))
    ]
