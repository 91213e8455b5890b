"""Plain counts of a run that Milepost made. They need no pandas, which would triple the memory of a run's process."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from math import fsum

from milepost.records.record import Outcome, Record
from milepost.records.run_folder import Run


@dataclass(frozen=True)
class HeadCount:
    agent: str
    label: str | None
    unfinished: int
    errors: int
    scored: int
    passed_unaided: int
    passed: int
    usd_at_least: float
    cost_is_known: bool
    assumes_people: bool


def head_counts(run: Run) -> list[HeadCount]:
    by_agent = defaultdict(list)
    for record in run.records:
        by_agent[record.agent].append(record)
    unfinished = Counter(trial.agent for trial in run.unfinished)
    labels = {it.name: it.label for it in run.plan.agents} | {it.agent: it.agent_label for it in run.records}
    return [
        _count(name, labels.get(name), by_agent[name], unfinished[name]) for name in sorted({*by_agent, *unfinished})
    ]


def _count(agent: str, label: str | None, records: list[Record], unfinished: int) -> HeadCount:
    errors = sum(record.outcome is Outcome.ERROR for record in records)
    passed = [it.interventions for it in records if it.outcome is Outcome.ACCEPTED and not it.interventions.repairs]
    costs = [record.cost for record in records]
    return HeadCount(
        agent,
        label,
        unfinished,
        errors,
        scored=len(records) - errors,
        passed_unaided=sum(not helped.hints for helped in passed),
        passed=len(passed),
        usd_at_least=fsum(cost.total or cost.at_least or 0 for cost in costs),
        cost_is_known=not unfinished and all(cost.total is not None for cost in costs),
        assumes_people=any(cost.people_assumed for cost in costs),
    )
