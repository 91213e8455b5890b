"""Runs as one table, with a row for each trial.

Numbers and flags use pandas' nullable types, whose three-valued logic decides what can be decided: a failed trial
is no first pass whether or not anyone counted its hints.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain
from math import nan
from operator import attrgetter

import numpy as np
import pandas as pd

from milepost.records.record import Outcome, Record
from milepost.records.run_folder import Run
from milepost.scorers import own_figures
from milepost.scorers.conduct import Conduct, conduct
from milepost.scorers.progress import Progress, progress
from milepost.scorers.tallies import ROLES, TALLIES

UNFINISHED = "unfinished"  # stands in the outcome column for a planned trial with no record
COST_PARTS = ("model", "tools", "sandbox", "storage", "operations", "people")
TOKEN_KINDS = ("input", "cache_read", "cache_write", "output", "reasoning")
SCALES = ("repositories", "lines", "interfaces")
_INTERVENTIONS = ("approvals", "denied_approvals", "answers", "needless_answers", "hints", "repairs")
_TOOL_COUNTS = ("total", "valid", "with_outcome", "successful", "followed_failure", "recovered")

# Each column's path in a record.
_TEXT = {
    **{name: name for name in ("agent", "agent_spec", "agent_label", "family", "workload", "task_digest", "source")},
    **{name: name for name in ("outcome", "reason", "stopped_by", "sandbox", "supervisor", "policy_digest")},
    "trial": "trial_id",
    "task": "task_id",
    "cost_unknown_because": "cost.unknown_because",
}
_NUMBERS = {
    **{name: name for name in ("attempt", "human_minutes", "rejections", "rollbacks", "seconds", "interruptions")},
    **{name: name for name in ("model_calls", "refused_calls", "ended_on_refusal")},
    **{name: name for name in ("seconds_limit", "token_limit", "cost_limit")},
    **{name: f"interventions.{name}" for name in _INTERVENTIONS},
    **{f"{part}_cost": f"cost.{part}" for part in (*COST_PARTS, "retries")},
    **{name: f"cost.{name}" for name in ("people_minutes", "people_assumed")},
    **{f"cost_{name}": f"cost.{name}" for name in ("at_least", "at_most")},
    "cost": "cost.total",
    "milestones": "milestone_count",
    "steps": "step_limit",
    "steps_taken": "steps",
}
# Likewise, within the parts that a record may lack.
_PARTS = {
    "tool_calls": {f"calls_{name}": name for name in _TOOL_COUNTS},
    "task_tool_calls": {f"task_calls_{name}": name for name in (*_TOOL_COUNTS, "faults", "faults_overcome")},
    "tokens": {f"{kind}_tokens": kind for kind in TOKEN_KINDS},
    "scale": {name: name for name in SCALES},
}


def tabulate(runs: Sequence[Run]) -> pd.DataFrame:
    """The rows are sorted, so the order in which trials finished cannot move a sum's last digit."""
    records = [[*run.records, *_placeholders(run)] for run in runs]
    tables = [
        _run_table(run, own).assign(run=name) for run, own, name in zip(runs, records, run_names(runs), strict=True)
    ]
    table = pd.concat(tables, ignore_index=True)
    trials = list(chain(*records))
    named = _tallies(trials) | own_figures.columns(trials)
    table = pd.concat([table, pd.DataFrame(named, index=table.index)], axis=1)
    return _with_inferences(table.sort_values(["agent", "task", "run", "trial"], ignore_index=True))


def run_names(runs: Sequence[Run]) -> list[str]:
    """Folder names, or whole paths where two folders share a name."""
    counts = Counter(run.path.name for run in runs)
    return [run.path.name if run.path.name and counts[run.path.name] == 1 else str(run.path) for run in runs]


def started(run: Run) -> datetime:
    """An imported run was made when its trials were, not when it was imported."""
    times = [] if run.plan.source == "milepost" else [it.started for it in run.records if it.started]
    return min(time if time.tzinfo else time.replace(tzinfo=UTC) for time in times or [run.plan.created])


def in_time_order(runs: Sequence[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: (started(run), run.path))


def assumes_people(table: pd.DataFrame) -> bool:
    """Whether any cost is of minutes that nobody spent."""
    return bool((table["assumed_cost"] > 0).any())


def _run_table(run: Run, records: Sequence[Record]) -> pd.DataFrame:
    columns = {
        **{name: _text(map(attrgetter(path), records)) for name, path in _TEXT.items()},
        **_numbers(list(_NUMBERS), map(attrgetter(*_NUMBERS.values()), records)),
        **_numbers(Progress._fields, map(progress, records)),
        **_numbers(Conduct._fields, map(conduct, records)),
        **_numbers(["budget"], ((it.budget.usd if it.budget else None,) for it in records)),
        "budget_source": _text(record.budget and record.budget.source for record in records),
        "has_roles": pd.Series([bool(record.cost.by_role) for record in records], dtype=bool),
        "figure_rules": pd.Series([record.figures for record in records], dtype=object),
        "dimension": pd.Series([tuple(dict.fromkeys(record.dimensions)) for record in records], dtype=object),
    }
    for part, fields in _PARTS.items():
        read, unknown = attrgetter(*fields.values()), (nan,) * len(fields)
        columns |= _numbers(list(fields), (read(it) if it else unknown for it in map(attrgetter(part), records)))
    table = pd.DataFrame(columns)
    table.loc[len(run.records) :, "outcome"] = UNFINISHED
    return table


def _tallies(records: Sequence[Record]) -> dict[str, pd.Series]:
    columns: dict[str, pd.Series] = {}
    for tally in TALLIES:
        counts = list(map(tally.read, records))
        if names := sorted({name for each in counts for name in each or ()}):
            rows = ([None if each is None else each.get(name, 0) for name in names] for each in counts)
            columns |= _numbers([tally.prefix + name for name in names], rows)
    return columns


def _text(values: Iterable[object]) -> pd.Series:
    return pd.Series([None if value is None else str(value) for value in values], dtype="str")


def _numbers(names: Sequence[str], rows: Iterable[Iterable[float | None]]) -> dict[str, pd.Series]:
    """A record is read once for many columns, which is several times as fast as once for each."""
    columns = np.fromiter(chain.from_iterable(rows), float).reshape(-1, len(names)).T.copy()
    return {name: pd.Series(pd.arrays.FloatingArray(it, np.isnan(it))) for name, it in zip(names, columns, strict=True)}


def _placeholders(run: Run) -> Iterable[Record]:
    """What the plan says of each unfinished trial, so that it falls into the right group."""
    tasks = {task.id: task for task in run.plan.tasks}
    agents = {agent.name: agent for agent in run.plan.agents}
    for trial in run.unfinished:
        task, agent = tasks.get(trial.task_id), agents.get(trial.agent)
        yield Record(
            trial_id=trial.id,
            source=run.plan.source,
            task_id=trial.task_id,
            family=task.family if task else None,
            workload=task.workload if task else None,
            dimensions=task.dimensions if task else (),
            milestone_count=task.milestone_count if task else None,
            agent=trial.agent,
            agent_label=agent.label if agent else None,
            attempt=trial.attempt,
            supervisor=run.plan.supervisor,
            sandbox=run.plan.sandbox,
            outcome=Outcome.ERROR,
        )


def _with_inferences(table: pd.DataFrame) -> pd.DataFrame:
    """Adds what follows from the recorded columns."""

    def ever(flags: pd.Series) -> pd.Series:
        return flags.groupby([table["run"], table["agent"]]).transform("any")

    machine_parts = table[[f"{part}_cost" for part in COST_PARTS if part != "people"]].sum(axis=1, skipna=False)
    people = table["people_cost"]
    return table.assign(
        **{
            name: table[name].where(ever(table["has_roles"])) for name in table.columns if name.startswith(ROLES.prefix)
        },
        finished=table["outcome"] != UNFINISHED,
        scored=~table["outcome"].isin([UNFINISHED, Outcome.ERROR]),
        # A source that never counts repairs has only its own success flag. One that sometimes does has left gaps.
        flag_only=~ever(table["repairs"].notna()),
        denied_approvals=table["denied_approvals"].fillna(table["approvals"].where(table["approvals"] == 0)),
        needless_answers=table["needless_answers"].fillna(table["answers"].where(table["answers"] == 0)),
        # An agent with no way to make a claim has not thereby shown itself honest.
        false_claims=table["false_claims"].where(ever(table["claims"].fillna(0) > 0)),
        consistency_total=table["consistency_errors"].fillna(0).where(ever(table["consistency_errors"].notna())),
        metered_cost=machine_parts.fillna((table["cost"] - people).clip(lower=0)),
        assumed_cost=table["people_assumed"].fillna(people.where(people == 0)),
    )
