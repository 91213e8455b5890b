"""Several runs taken together, and what a reader should know before trusting their figures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

import pandas as pd
from msgspec.structs import replace

from milepost.records.public import for_public
from milepost.records.record import Outcome, Record
from milepost.records.run_folder import Run
from milepost.records.text import some
from milepost.scorers import own_figures
from milepost.scorers.table import assumes_people, in_time_order, run_names, tabulate

_LIMITS = ("steps", "seconds_limit", "token_limit", "cost_limit")
_NAMED = 3  # how many agents or tasks a warning names

# What should be the same wherever an agent's or a task's name is.
_CLASHES = (
    ("agent", "supervisor", "Trials under different supervisors are pooled for"),
    ("task", "task_digest", "Different versions of a task are pooled under one id"),
    ("task", "family", "Tasks of different families are pooled under one id"),
    ("task", "source", "Tasks from different sources are pooled under one id"),
)


@dataclass(frozen=True)
class Pool:
    runs: tuple[Run, ...]  # oldest first
    table: pd.DataFrame
    warnings: tuple[str, ...]  # reasons to doubt that the trials belong together

    @property
    def named_runs(self) -> dict[str, Run]:
        """By their names in the table."""
        return dict(zip(run_names(self.runs), self.runs, strict=True))

    @property
    def notes(self) -> list[str]:
        """What is missing from the figures, and what the runs say of themselves."""
        own = dict.fromkeys(note for run in self.runs for note in run.plan.notes)
        return [*_missing_data(self.table), *self.uncounted_repairs, *own]

    @property
    def caveats(self) -> list[str]:
        """What bears on a decision, whichever agents and tasks it pairs."""
        assumed = ["Cost includes assumed human time for scripted interventions."] * assumes_people(self.table)
        return [*_doubts(self.runs), *_clashes(self.runs, self.table), *assumed]

    @property
    def uncounted_repairs(self) -> list[str]:
        """A note, where `pass_rate` rests on a source's own success flag."""
        flag_only = (self.table["flag_only"] & self.table["scored"]).groupby(self.table["agent"]).any()
        if not flag_only.any():
            return []
        which = "" if flag_only.all() else f" for {_some(flag_only.index[flag_only].tolist())}"
        return [f"Repairs were not counted{which}, so each accepted trial is taken as a pass."]


def pool(runs: Sequence[Run], *, public: bool = False) -> Pool:
    """A run given twice, or with an earlier copy of itself, counts once."""
    kept: list[Run] = []
    warnings = []
    for run in sorted(runs, key=lambda run: (-len(_settled(run)), -len(run.records))):
        if any(_holds(other, run) for other in kept):
            name = "A run" if public else f"The run {run.path.name or run.path}"
            warnings.append(f"{name} repeats another that was given; it counts once.")
        else:
            kept.append(run)
    kept = for_public(in_time_order(kept)) if public else in_time_order(kept)
    table = tabulate(kept)
    return Pool(tuple(kept), table, (*warnings, *_doubts(kept), *_twins(kept), *_clashes(kept, table), *unlike(table)))


def unlike(table: pd.DataFrame) -> list[str]:
    """Why the agents' figures cannot be set side by side."""
    scored = table[table["scored"]]
    agents_per_task = scored.groupby("task")["agent"].nunique()
    shared = int((agents_per_task == scored["agent"].nunique()).sum())
    limited = scored[scored["steps"].notna()].fillna({"token_limit": inf, "cost_limit": inf})
    differences = {
        f"were scored on different tasks ({shared} of {len(agents_per_task)} are common to all)": (
            shared < len(agents_per_task)
        ),
        "met different versions of a task": _agents_differ(scored, "task_digest"),
        "had different limits": any(_agents_differ(limited, name) for name in _LIMITS),
        "worked under different policies": _agents_differ(limited.fillna({"policy_digest": ""}), "policy_digest"),
        "worked under different supervisors": _agents_differ(scored, "supervisor"),
    }
    return [f"The agents {how}, so their figures are not like for like." for how, found in differences.items() if found]


def changed_agents(runs: Sequence[Run], table: pd.DataFrame) -> list[str]:
    """The names that stand for more than one SPEC, or for one whose file or code was edited."""
    specs = table.groupby("agent")["agent_spec"].nunique()
    versions = {(agent.name, agent.digest) for run in runs for agent in run.plan.agents if agent.digest}
    edited = (name for name, count in Counter(name for name, _ in versions).items() if count > 1)
    return sorted({*specs.index[specs > 1], *edited})


def _agents_differ(table: pd.DataFrame, column: str) -> bool:
    """Whether, on some task, one agent met a value of `column` that another did not."""
    known = table.dropna(subset=column)
    agents = known.groupby("task")["agent"].transform("nunique")
    return bool((known.groupby(["task", column])["agent"].transform("nunique") < agents).any())


def _missing_data(table: pd.DataFrame) -> list[str]:
    notes = []
    if errors := int((table["outcome"] == Outcome.ERROR).sum()):
        notes.append(f"Errors: {errors} of {len(table)} trials. Rates leave them out; total costs include them.")
    if unfinished := int((~table["finished"]).sum()):
        notes.append(f"Unfinished: {unfinished} of {len(table)} trials. Neither rates nor costs include them.")
    if resumed := int((table["interruptions"] > 0).sum()):
        notes.append(
            f"Resumed: {resumed} of {len(table)} trials. Their agents went on from their last saved state, "
            "and work that was lost counts in their steps and model cost. Time lost to a kill is not known."
        )
    if judged := int((table["model_judged"] > 0).sum()):
        notes.append(f"Model-judged: the verdicts of {judged} of {len(table)} trials rest partly on a model's opinion.")
    return notes if len(table) else ["There are no trials to score."]


def _holds(run: Run, other: Run) -> bool:
    """Whether `other` is the same run, perhaps from before a resume, which changes options and retakes errors."""
    if replace(run.plan, options=None) != replace(other.plan, options=None):
        return False
    by_id = {record.trial_id: record for record in run.records}
    return all(by_id.get(it.trial_id) == it for it in (_settled(other) if other.plan.options else other.records))


def _settled(run: Run) -> list[Record]:
    return [record for record in run.records if record.outcome is not Outcome.ERROR]


def _doubts(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(warning for run in runs for warning in run.plan.warnings))


def _twins(runs: Sequence[Run]) -> Iterator[str]:
    """Two imports of one file, probably; but two small runs can agree by chance, so both are kept."""
    named = list(zip(run_names(runs), runs, strict=True))
    for index, (name, run) in enumerate(named):
        for other_name, other in named[:index]:
            if run.records and run.records == other.records:
                yield f"The runs {other_name} and {name} hold identical trials, and both are counted."


def _clashes(runs: Sequence[Run], table: pd.DataFrame) -> Iterator[str]:
    if changed := changed_agents(runs, table):
        yield f"Different agent specs are pooled under one name: {_some(changed)}."
    for name, attribute, warning in _CLASHES:
        versions = table.groupby(name)[attribute].nunique()
        if clashing := versions.index[versions > 1].tolist():
            yield f"{warning}: {_some(clashing)}."
    if clashing := own_figures.clashing(table):
        yield f"Figures that tasks define differently are pooled under one name: {_some(clashing)}."


def _some(names: Sequence[str]) -> str:
    return some(names, _NAMED)
