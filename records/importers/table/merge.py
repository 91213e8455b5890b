"""Makes one run of the rows: each trial once, and one account of each task and agent."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from milepost.records.errors import InputError
from milepost.records.importers.gathering import trial_id
from milepost.records.importers.table.rows import Trial
from milepost.records.record import Record

# Each of these belongs to a task or an agent, so all of its rows must agree.
_FACTS = {
    "family": "task_id",
    "workload": "task_id",
    "human_minutes": "task_id",
    "milestone_count": "task_id",
    "agent_label": "agent",
}


def merge(trials: Sequence[Trial], format_name: str) -> tuple[Record, ...]:
    _check_each_once(trials)
    facts = {fact: _agreed(trials, fact, owner) for fact, owner in _FACTS.items()}
    records = []
    for trial, attempt in zip(trials, _attempts(trials), strict=True):
        record = trial.record
        known = {fact: facts[fact].get(getattr(record, owner)) for fact, owner in _FACTS.items()}
        id_ = trial_id(record.task_id, record.agent, attempt)
        records.append(replace(record, trial_id=id_, source=format_name, attempt=attempt, **known))
    return tuple(records)


def _check_each_once(trials: Sequence[Trial]) -> None:
    seen: dict[tuple[str, str, str, int | str], Trial] = {}
    for trial in trials:
        task, agent = trial.record.task_id, trial.record.agent
        for field, value in (("attempt", trial.attempt), ("trial_id", trial.own_id)):
            if value is not None and (first := seen.setdefault((task, agent, field, value), trial)) is not trial:
                raise InputError(
                    f"{trial.where}: {field} {value} of agent '{agent}' at task '{task}' is also at {first.where}. "
                    f"Remove one; or, if they are separate trials, add --map {field}="
                )


def _agreed(trials: Sequence[Trial], fact: str, owner: str) -> dict[str, object]:
    """The value of `fact` for each `owner` that has one in any row."""
    stated: dict[str, Trial] = {}
    for trial in trials:
        name, value = getattr(trial.record, owner), getattr(trial.record, fact)
        if value is not None and (earlier := getattr(stated.setdefault(name, trial).record, fact)) != value:
            raise InputError(
                f"{trial.where}: {owner} '{name}' has {fact} '{value}', but '{earlier}' at {stated[name].where}. "
                f"Make them agree, or give each its own {owner}."
            )
    return {name: getattr(trial.record, fact) for name, trial in stated.items()}


def _attempts(trials: Sequence[Trial]) -> Iterator[int]:
    """Rows with no attempt are numbered in order, after those that have one."""
    last: Counter[tuple[str, str]] = Counter()
    pairs = [(trial.record.task_id, trial.record.agent) for trial in trials]
    for pair, trial in zip(pairs, trials, strict=True):
        last[pair] = max(last[pair], trial.attempt or 0)
    for pair, trial in zip(pairs, trials, strict=True):
        if trial.attempt is None:
            last[pair] += 1
        yield last[pair] if trial.attempt is None else trial.attempt
