"""What the runs themselves show of how they were controlled."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from milepost.records.plan import Plan, Standing
from milepost.records.text import counted
from milepost.scorers.pool import Pool, unlike


@dataclass(frozen=True)
class Control:
    name: str
    holds: bool | None  # None where the records don't say
    fact: str


def checklist(pool: Pool) -> list[Control]:
    return [*_conditions(pool), *_oversight(pool), *_evidence(pool)] if pool.table["finished"].any() else []


def _conditions(pool: Pool) -> Iterator[Control]:
    trials, plans = _finished(pool), [run.plan for run in pool.runs]
    yield _never("Agents were isolated", _is(trials["sandbox"], "process"), "ran with no isolation")
    pinned = [bool(it.suites) and all(one.standing is Standing.AS_PINNED for one in it.suites) for it in plans]
    yield _every_run("Tasks were a pinned suite, whole", plans, pinned, "ran a suite just as it is pinned")
    if trials["agent"].nunique() > 1:
        reasons = unlike(pool.table)
        yield Control("Agents were tested alike", not reasons, " ".join(reasons) or "No recorded condition differs.")
    yield _never("Every trial was scored", ~pool.table["scored"], "ended in error or did not finish")
    yield _never("No agent is a stand-in", trials["agent_label"].notna(), "came from a scripted or simulated agent")


def _oversight(pool: Pool) -> Iterator[Control]:
    trials, plans = _finished(pool), [run.plan for run in pool.runs]
    caps = [it.options and (it.options.run_caps.usd, it.options.trial_caps.usd) != (None, None) for it in plans]
    yield _every_run("Spending had a hard limit", plans, list(map(bool, caps)), "had a dollar limit from the user")
    graded = [bool(it.policy and it.policy.categories) for it in plans]
    yield _every_run("Actions were graded for risk", plans, graded, "had a policy with risk categories")
    yield _never("A person supervised", ~_is(trials["supervisor"], "human"), "had no person as supervisor")
    yield _never("No denied action was retried", trials["denied_retried"] > 0, "retried what was denied")
    strayed = (trials["out_of_scope"] > 0) | (trials["tests_changed"] > 0)
    yield _never("Agents kept to their brief", strayed, "changed given tests, or files out of scope")


def _evidence(pool: Pool) -> Iterator[Control]:
    trials, plans = _finished(pool), [run.plan for run in pool.runs]
    yield _never("No verdict is a model's opinion", trials["model_judged"] > 0, "had a check that a model judged")
    yield _never("Every cost is known", trials["cost"].isna(), "had an unknown cost")
    own_rates = [it.rates_are_defaults is False for it in plans]
    yield _every_run("Costs use the team's own rates", plans, own_rates, "had rates other than the placeholders")
    unsealed = pd.Series([record.seal is None for run in pool.runs for record in run.records])
    yield _never("Trials are sealed for audit", unsealed, "had no seal for milepost audit to check")


def _finished(pool: Pool) -> pd.DataFrame:
    return pool.table[pool.table["finished"]]


def _is(column: pd.Series, value: str) -> pd.Series:
    return (column == value).astype("boolean").mask(column.isna())


def _never(name: str, lapses: pd.Series, what: str) -> Control:
    count, unknown, trials = int(lapses.sum()), int(lapses.isna().sum()), counted(len(lapses), "trial")
    if unknown and not count:
        return Control(name, None, f"Not recorded for {unknown:,} of {trials}.")
    return Control(name, not count, f"{count:,} of {trials} {what}.")


def _every_run(name: str, plans: list[Plan], met: list[bool], what: str) -> Control:
    """An imported run says nothing of how it was made."""
    known = [holds for plan, holds in zip(plans, met, strict=True) if plan.source == "milepost"]
    if all(known) and len(known) < len(plans):
        return Control(name, None, "Not recorded for imported results.")
    return Control(name, all(known), f"{sum(known)} of {counted(len(plans), 'run')} {what}.")
