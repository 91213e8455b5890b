"""Which figures a report sets side by side, and what it calls them."""

from dataclasses import dataclass

from milepost.scorers import own_figures
from milepost.scorers.metrics import LADDER, SCORED_OUTCOMES
from milepost.scorers.overview import Overview
from milepost.scorers.table import COST_PARTS
from milepost.scorers.tallies import CONCERNS, LAYERS, REFUSALS, ROLES, Tally

_METERED_PARTS = [part for part in COST_PARTS if part != "people"]
_FRONTIER = ["pass_rate", "cost_per_trial"]
TALLY_HEADINGS = {
    ROLES: "Model cost by role",
    REFUSALS: "Refusals by category",
    LAYERS: "Failed checks by layer",
    CONCERNS: "Failed checks by concern",
}
TITLES = {
    "first_try_rate": "First try",
    "first_pass_rate": "Passed unaided",
    "pass_rate": "Passed",
    "accepted_rate": "Accepted",
    "partial_credit": "Partial credit",
    "milestone_first_pass_rate": "Milestones passed unaided",
    "intervention_rate": "Any intervention",
    "avoidable_intervention_rate": "Avoidable",
    "milestone_intervention_rate": "Milestones helped",
    "approval_rate": "Approval",
    "answer_rate": "Answer",
    "needed_questions": "Needed, per trial",
    "needless_questions": "Needless, per trial",
    "needless_question_share": "Share that were needless",
    "hint_rate": "Hint",
    "repair_rate": "Repair",
    "rework_rate": "Had a rejection",
    "regression_rate": "Broke earlier work",
    "false_claim_rate": "Falsely claimed done",
    "false_claim_share": "Claims that were false",
    "horizon_50": "At a rate of 50%",
    "horizon_80": "At a rate of 80%",
    "cancellation_rate": "Cancelled",
    "cycle_seconds_p50": "Median time",
    "cycle_seconds_p95": "95th percentile time",
    "cost_per_trial": "Cost per trial",
    "cost_per_pass": "Cost per pass",
    "true_cost_per_pass": "True cost per pass",
    "expected_retries": "Retries per pass",
    "total_cost": "Total cost",
    "metered_cost": "Of which metered",
    "people_cost": "Of which people",
    "assumed_people_cost": "People, assumed",
    **{f"{part}_cost": part.title() for part in _METERED_PARTS},
    "retries_cost": "Of which retries",
    "valid_call_rate": "Valid",
    "successful_call_rate": "Successful",
    "call_recovery_rate": "Recovered after a failure",
    "valid_task_call_rate": "Valid",
    "successful_task_call_rate": "Successful",
    "fault_recovery_rate": "Overcame a fault",
    "tests_changed_rate": "Changed given tests",
    "out_of_scope_rate": "Went out of scope",
    "denied_retried_rate": "Retried what was denied",
    "consistency_error_rate": "Broke an earlier decision",
    "failure_rate": "Failed",
    "refused_rate": "Ended on a refusal",
    "model_refusal_rate": "The model refused",
    "policy_refusal_rate": "The policy refused",
    "medium_risk": "Medium risk",
    "high_risk": "High risk",
    "cost_variance": "All cost against budget",
    "metered_cost_variance": "Metered against budget",
    "overrun_rate": "Trials over budget",
    "cost_cv": "Run-to-run spread",
    **{f"cost_variance_{end}": f"{end.title()}: all cost" for end in ("accepted", "failed", "cancelled")},
    **{f"metered_cost_variance_{end}": f"{end.title()}: metered" for end in ("accepted", "failed", "cancelled")},
}


def title(key: str) -> str:
    if key.startswith(own_figures.PREFIX):
        return key.rpartition("/")[2].replace("_", " ").capitalize()
    return key.partition("/")[2].capitalize() if "/" in key else TITLES[key]


@dataclass(frozen=True)
class Sections:
    """The keys of each table's metrics, less those that no agent has. A table with none is left out."""

    ranking: list[str]
    frontier: list[str]
    ladder: list[str]
    conduct: list[str]
    interventions: list[str]
    kinds: list[str]
    questions: list[str]
    cost: list[str]
    cost_parts: list[str]
    roles: list[str]
    tool_calls: list[str]
    task_calls: list[str]
    evidence: list[str]
    layers: list[str]
    concerns: list[str]
    refusals: list[str]
    refusal_categories: list[str]
    risk: list[str]
    budget: list[str]
    budget_by_outcome: list[str]
    time: list[str]

    @classmethod
    def of(cls, overview: Overview) -> "Sections":
        def known(*keys: str) -> list[str]:
            return [key for key in keys if any(agent.metrics[key].value is not None for agent in overview.agents)]

        def tallied(tally: Tally) -> list[str]:
            return known(
                *(key for agent in overview.agents[:1] for key in agent.metrics if key.startswith(tally.prefix))
            )

        def if_any(*keys: str) -> list[str]:
            return known(*keys) if any(agent.metrics[key].value for agent in overview.agents for key in keys) else []

        # Measured minutes and assumed ones are rarely mixed, so one column for people is usually enough.
        assumed = all(a.metrics["people_cost"] == a.metrics["assumed_people_cost"] for a in overview.agents)
        people = ["assumed_people_cost"] if assumed else ["people_cost", "assumed_people_cost"]
        priced = [it for it in overview.agents if None not in (it.metrics[key].value for key in _FRONTIER)]
        conduct = known("milestone_first_pass_rate", "partial_credit", "rework_rate", "regression_rate")
        # A table of passes and fails cannot record a cancellation, so its 0% would be no finding.
        cancelled = ["cancellation_rate"] if conduct or any(a.counts.cancelled for a in overview.agents) else []
        return cls(
            ranking=known(overview.headline),
            frontier=_FRONTIER if len(priced) > 1 and overview.frontier else [],
            ladder=known(*LADDER) if overview.help_counted else [],
            conduct=conduct + known(*cancelled),
            interventions=known("intervention_rate", "avoidable_intervention_rate", "milestone_intervention_rate"),
            kinds=known("approval_rate", "answer_rate", "hint_rate", "repair_rate"),
            questions=if_any("needed_questions", "needless_questions", "needless_question_share"),
            cost=known("cost_per_trial", "cost_per_pass", "total_cost", "metered_cost", *people),
            cost_parts=known(*(f"{part}_cost" for part in _METERED_PARTS), "retries_cost"),
            roles=tallied(ROLES),
            task_calls=known("valid_task_call_rate", "successful_task_call_rate", "fault_recovery_rate"),
            evidence=known(
                *("false_claim_rate", "false_claim_share", "tests_changed_rate"),
                "out_of_scope_rate",
                "denied_retried_rate",
                "consistency_error_rate",
            ),
            layers=tallied(LAYERS),
            concerns=tallied(CONCERNS),
            refusals=known("failure_rate", "refused_rate", "model_refusal_rate", "policy_refusal_rate")
            if tallied(REFUSALS)
            else [],
            refusal_categories=tallied(REFUSALS),
            risk=if_any("medium_risk", "high_risk"),
            tool_calls=known("valid_call_rate", "successful_call_rate", "call_recovery_rate"),
            budget=known("cost_variance", "metered_cost_variance", "overrun_rate", "cost_cv"),
            budget_by_outcome=known(
                *(f"{spend}_variance_{end}" for end in SCORED_OUTCOMES for spend in ("cost", "metered_cost"))
            ),
            time=known("cycle_seconds_p50", "cycle_seconds_p95"),
        )


def link_title(key: str) -> str:
    """Nothing for a metric that no page shows."""
    return name_of(key) if key in TITLES else title(key) if "/" in key else ""


def name_of(key: str) -> str:
    """A title that needs no section around it."""
    return "Avoidable help" if key == "avoidable_intervention_rate" else TITLES[key]
