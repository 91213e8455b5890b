"""`--from harbor`: a job's folder, a folder of jobs, or one trial."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from math import fsum
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from milepost.records.errors import InputError, suggest
from milepost.records.importers.documents import Name, Quantity, Whole, digest_of, files_named, parse, shaped
from milepost.records.importers.gathering import Gathering, label_of, model_cost, reaches_mark, seconds_between
from milepost.records.importers.source import Imported, Source, read_text
from milepost.records.record import Outcome, Record, Stop, Tokens
from milepost.records.text import counted

_RESULT = "result.json"
# The agent's own doing, so a fail even where Harbor did not go on to the verifier.
_STOPS = {
    "AgentTimeoutError": Stop.SECONDS,
    "ContextWindowExceededError": Stop.CONTEXT,
    "ContextLengthExceededError": Stop.CONTEXT,
}


class _Policy(Struct, frozen=True):
    has_valid_reward: bool = True


class _Exception(Struct):
    exception_type: str
    exception_message: str = ""
    policy: _Policy = _Policy()


class _Usage(Struct):
    n_input_tokens: Whole | None = None  # the cached ones included
    n_cache_tokens: Whole | None = None
    n_output_tokens: Whole | None = None
    cost_usd: Quantity | None = None


class _Verdict(Struct):
    rewards: dict[str, Annotated[float, Meta(ge=-1e15, le=1e15)]] | None = None


class _Step(Struct, kw_only=True):
    step_name: str | None = None
    agent_result: _Usage | None = None
    verifier_result: _Verdict | None = None
    exception_info: _Exception | None = None

    @property
    def rewards(self) -> Mapping[str, float]:
        return (self.verifier_result and self.verifier_result.rewards) or {}


class _Model(Struct):
    name: Annotated[str, Meta(max_length=1000)]
    provider: Annotated[str, Meta(max_length=1000)] | None = None


class _Agent(Struct):
    name: Name
    version: str | None = None
    model_info: _Model | None = None


class _Settings(Struct, frozen=True):
    model_name: Annotated[str, Meta(max_length=1000)] | None = None
    kwargs: Any = None


class _Config(Struct, frozen=True):
    agent: _Settings = _Settings()


class _Trial(_Step, kw_only=True):
    id: str
    task_name: Name
    trial_name: str
    task_checksum: str | None = None
    agent_info: _Agent
    config: _Config = _Config()
    step_results: list[_Step] | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @property
    def steps(self) -> Sequence[_Step]:
        return self.step_results or [self]

    @property
    def model(self) -> str | None:
        """An agent need not report the model that it was given."""
        said = self.agent_info.model_info
        return "/".join(filter(None, (said.provider, said.name))) if said else self.config.agent.model_name


class _Job(Struct):
    n_total_trials: Whole


def read(source: Source) -> Imported:
    found = Gathering(source, "harbor")
    trials = [each for given in source.paths for each in _trials(given, found)]
    # Harbor stores no count of a task's steps, but another trial may have got further.
    lengths: dict[object, int] = {}
    for _, trial in trials:
        task = trial.task_name, trial.task_checksum
        lengths[task] = max(lengths.get(task, 0), len(trial.steps))
    credited = set()
    for path, trial in sorted(trials, key=lambda each: str(each[1].started_at)):
        outcome, reason = _outcome(trial, lengths[trial.task_name, trial.task_checksum], source, path)
        record = _record(trial, found.agent(_name(trial), path), outcome, reason)
        found.add(trial.id, record, path)
        if not (trial.model or record.agent_label):
            found.names_no_model(record.agent, path.resolve().parent.parent)
        if outcome is not Outcome.ACCEPTED and trial.rewards.get(source.score or "reward", 0) > 0:
            credited.add(trial.id)
    if credited:
        found.notes.append(
            f"Harbor gave some reward to {counted(len(credited), 'trial')} that did not pass every step in full, "
            "so its mean is above the pass rate."
        )
    return found.imported()


def _trials(given: Path, found: Gathering) -> Iterator[tuple[Path, _Trial]]:
    paths = files_named(given, _RESULT)
    results_in = Counter(path.parent.parent for path in paths if path.parent != given)
    inside: set[Path] = set()  # trials' folders, where a file of this name is the agent's or the verifier's
    for path in sorted(paths, key=lambda path: len(path.parts)):
        if not inside.isdisjoint(path.parents):
            continue
        document = parse(read_text(path), path)
        if not (isinstance(document, dict) and "n_total_trials" in document):
            inside.add(path.parent)
            yield path, shaped(document, _Trial, path, "a Harbor trial's result")
        elif path == given:
            yield from _trials(path.parent, found)
        else:
            planned = shaped(document, _Job, path, "a Harbor job's result").n_total_trials
            if planned != (finished := results_in[path.parent]):
                name, found.shortfalls[path.resolve()] = path.resolve().parent.name, max(0, planned - finished)
                found.warnings.append(f"The job {name} planned {planned:,} trials, and has results of {finished:,}.")


def _outcome(trial: _Trial, length: int, source: Source, path: Path) -> tuple[Outcome, str | None]:
    """The first step that did not pass decides."""
    for step in trial.steps:
        name, trouble = f"step '{step.step_name}': " * bool(step.step_name), step.exception_info
        if trouble and not (trouble.policy.has_valid_reward and step.rewards):
            is_agents = trouble.exception_type in _STOPS
            return Outcome.FAILED if is_agents else Outcome.ERROR, name + _said(trouble)
        if not step.rewards:
            return Outcome.ERROR, name + (_said(trial.exception_info) if trial.exception_info else "it has no reward")
        if not reaches_mark(reward := _reward(step.rewards, source, path), source, path):
            return Outcome.FAILED, f"{name}its reward is {reward:g}"
    if trial.step_results and trial.exception_info:  # there may have been steps to come
        return Outcome.ERROR, _said(trial.exception_info)
    if len(trial.steps) < length:
        return Outcome.FAILED, f"it stopped after {len(trial.steps)} of {length} steps"
    return Outcome.ACCEPTED, None


def _reward(rewards: Mapping[str, float], source: Source, path: Path) -> float:
    key = source.score or (next(iter(rewards)) if len(rewards) == 1 else "reward")
    if key not in rewards:
        raise InputError(
            f"{path}: has no reward '{key}'. Name the one that decides with --score. {suggest(key, rewards)}"
        )
    return rewards[key]


def _said(trouble: _Exception) -> str:
    return f"{trouble.exception_type}: {trouble.exception_message}"


def _name(trial: _Trial) -> str:
    return ":".join(filter(None, (trial.agent_info.name, trial.model)))


def _record(trial: _Trial, agent: str, outcome: Outcome, reason: str | None) -> Record:
    usages = [step.agent_result for step in trial.steps if step.agent_result]

    def total(field: str) -> float | None:
        parts = [getattr(usage, field) for usage in usages]
        return None if not parts or None in parts else fsum(parts)

    sent, cached, received = total("n_input_tokens"), total("n_cache_tokens"), total("n_output_tokens")
    tokens = None
    if sent is not None and received is not None and sent >= (cached or 0):
        read_again = None if cached is None else int(cached)
        tokens = Tokens(input=int(sent - (cached or 0)), output=int(received), cache_read=read_again)
    stops = (_STOPS.get(step.exception_info.exception_type) for step in trial.steps if step.exception_info)
    return Record(
        trial_id="",
        task_id=trial.task_name,
        task_digest=trial.task_checksum,
        agent=agent,
        # Its settings may hold a key, so only their digest is kept: enough to tell two apart.
        agent_spec=f"harbor:{digest_of(_name(trial), trial.agent_info.version, trial.config.agent.kwargs)[7:19]}",
        agent_label=label_of(trial.agent_info.name),
        outcome=outcome,
        reason=reason,
        stopped_by=next(filter(None, stops), None),
        tokens=tokens,
        cost=model_cost(total("cost_usd"), called=bool(sent)),
        started=trial.started_at,
        seconds=seconds_between(trial.started_at, trial.finished_at),
    )
