"""Sets one agent's trials beside another's, task by task, where both met the same conditions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf

import pandas as pd

from milepost.records.errors import InputError, suggest
from milepost.records.record import Outcome
from milepost.scorers.pool import Pool

# A source that does not record one of these is not held to it.
_CONDITIONS = {
    "versions of the task": ("task_digest",),
    "supervisors": ("supervisor",),
    "limits": ("steps", "seconds_limit", "token_limit", "cost_limit"),
    "policies": ("policy_digest",),
}


@dataclass(frozen=True)
class Side:
    """One agent in one run."""

    run: str
    agent: str
    table: pd.DataFrame
    rates: frozenset[object]  # those that its costs were worked out at, where the run says

    @property
    def label(self) -> str | None:
        return " and ".join(sorted(self.table["agent_label"].dropna().unique())) or None

    @property
    def scored(self) -> pd.DataFrame:
        return self.table[self.table["scored"]]

    @property
    def errors(self) -> int:
        return int((self.table["outcome"] == Outcome.ERROR).sum())

    @property
    def has_missing(self) -> bool:
        return not self.table["scored"].all()

    @property
    def unfinished(self) -> int:
        return int((~self.table["finished"]).sum())


@dataclass(frozen=True)
class Pair:
    before: Side
    after: Side
    tasks: list[str]  # scored on both sides, under like conditions
    unlike: Mapping[str, list[str]]  # the tasks that were left out, by what differed
    absent: list[str]  # of those scored before: with no finished trial after
    spoilt: list[str]  # likewise: with nothing but errors after
    new: list[str]  # scored only after


def side(pool: Pool, agent: str) -> Side:
    table = pool.table[pool.table["agent"] == agent]
    runs = sorted(table["run"].unique())
    plans = [run.plan for name, run in pool.named_runs.items() if name in runs]
    rates = frozenset[object]((it.people, it.machine, it.operations) for plan in plans if (it := plan.rates))
    if ((table["cost"] == table["model_cost"]) & table["people_cost"].isna()).any():
        rates |= {"the model alone"}
    return Side(", ".join(runs), agent, table, rates)


def agents_of(pool: Pool) -> list[str]:
    """In the order that the run was given them."""
    planned = (agent.name for run in pool.runs for agent in run.plan.agents)
    present = set(pool.table["agent"])
    return [name for name in dict.fromkeys([*planned, *sorted(present)]) if name in present]


def pair(before: Side, after: Side) -> Pair:
    earlier, later = set(before.scored["task"]), set(after.scored["task"])
    finished = set(after.table["task"][after.table["finished"]])
    unlike = _unlike([before, after], earlier & later)
    alike = sorted((earlier & later).difference(*unlike.values()))
    absent, spoilt = sorted(earlier - finished), sorted(earlier & finished - later)
    return Pair(before, after, alike, unlike, absent, spoilt, sorted(later - earlier))


def alike_tasks(sides: Sequence[Side]) -> set[str]:
    """Those on which all were scored, under like conditions."""
    shared = set.intersection(*(set(one.scored["task"]) for one in sides))
    return shared.difference(*_unlike(sides, shared).values())


def priced_alike(sides: Iterable[Side]) -> bool:
    return len({rates for one in sides for rates in one.rates}) <= 1


def match_agents(before: Pool, after: Pool, named: Sequence[str]) -> list[Pair]:
    """Agents pair by name, or, where each run has just one, whatever their names. `named` picks one, or one of each."""
    earlier, later = agents_of(before), agents_of(after)
    if len(named) > 2:
        raise InputError("--agent: give one name, for an agent that both runs have, or two: the earlier run's first.")
    if named:
        names = [(require_agent(before, named[0]), require_agent(after, named[-1]))]
    elif len(earlier) == len(later) == 1:
        names = [(earlier[0], later[0])]
    else:
        names = [(name, name) for name in later if name in earlier]
    if earlier and later and not names:
        raise InputError(
            f"The runs share no agent's name ({', '.join(earlier[:5])} against {', '.join(later[:5])}). "
            "Name one of each with --agent, the earlier run's first."
        )
    return [pair(side(before, old), side(after, new)) for old, new in names]


def require_agent(pool: Pool, name: str) -> str:
    if name not in (agents := agents_of(pool)):
        where = ", ".join(str(run.path) for run in pool.runs)
        raise InputError(f"--agent: {where} has no agent '{name}'. {suggest(name, agents)}")
    return name


def _unlike(sides: Sequence[Side], tasks: set[str]) -> dict[str, list[str]]:
    met = pd.concat([_conditions(one).assign(side=at) for at, one in enumerate(sides)])
    met = met[met["task"].isin(tasks)]
    return {what: found for what, columns in _CONDITIONS.items() if (found := _differing(met, columns))}


def _conditions(one: Side) -> pd.DataFrame:
    """Where the harness recorded its limits at all, having none is a condition too."""
    table = one.scored[["task", *(column for columns in _CONDITIONS.values() for column in columns)]]
    ours = one.scored["source"] == "milepost"
    unset = {"token_limit": inf, "cost_limit": inf, "policy_digest": ""}
    return table.assign(**{name: table[name].mask(ours & table[name].isna(), none) for name, none in unset.items()})


def _differing(conditions: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """The tasks for which, of the sides that record a condition, one met a value of it that another did not."""
    found: set[str] = set()
    for column in columns:
        met = conditions[["task", "side", column]].dropna().drop_duplicates()
        recording = met.groupby("task")["side"].transform("nunique")
        found.update(met["task"][met.groupby(["task", column])["side"].transform("size") < recording])
    return sorted(found)
