"""`--from terminal-bench`: the first Terminal-Bench's `results.json`. Later versions run in Harbor."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from milepost.records.importers.documents import Name, Quantity, Whole, files_named, parse, shaped
from milepost.records.importers.gathering import Gathering, label_of, outcome_of, seconds_between
from milepost.records.importers.source import Imported, Source, read_text
from milepost.records.record import Record, Stop, Tokens
from milepost.records.text import counted

_STOPS = {"agent_timeout": Stop.SECONDS, "context_length_exceeded": Stop.CONTEXT}
# The leaderboard keeps each submission in a folder like terminal-bench-core@0.1.1.
_BOARD = re.compile(r"terminal-bench[a-z-]*[@:][\d.]+")

_Text = Annotated[str, Meta(max_length=1000)]


class _Trial(Struct):
    task_id: Name
    trial_name: Name
    is_resolved: bool | None
    id: str | None = None
    failure_mode: str | None = None
    total_input_tokens: Whole | None = None
    total_output_tokens: Whole | None = None
    trial_started_at: datetime | None = None
    trial_ended_at: datetime | None = None


class _Results(Struct):
    results: list[_Trial]
    accuracy: Quantity | None = None


class _Metadata(Struct):
    agent_name: _Text | None = None
    model_name: _Text | None = None


def read(source: Source) -> Imported:
    found = Gathering(source, "terminal-bench")
    unjudged = set()
    for given in source.paths:
        for path in _outermost(files_named(given, "results.json")):
            (results, run), about = _read_results(path), _read_metadata(path.with_name("run_metadata.json"))
            agent = _agent(found, about, path, run, (given if given.is_dir() else given.parent).resolve())
            for at, trial in enumerate(results.results):
                key = (trial.id, trial.trial_name) if trial.id else (path.resolve(), at)
                found.add(key, _record(trial, agent, about), path)
                unjudged |= {key} if trial.is_resolved is None else set()
            if results.results:
                rows = sum(bool(trial.is_resolved) for trial in results.results) / len(results.results)
                found.check_headline(path.resolve().parent.name, results.accuracy, rows)
    if unjudged:
        found.notes.append(
            f"No verdict for {counted(len(unjudged), 'trial')}: each is a fail, as the publisher has it."
        )
    return found.imported()


def _agent(found: Gathering, about: _Metadata, path: Path, run: Path, top: Path) -> str:
    """Many agents choose a model for themselves, and then only a folder's name tells one from another."""
    submission = next((it for it in (run, *run.parents) if _BOARD.fullmatch(it.parent.name)), None)
    if submission:
        agent = found.agent(submission.name, path)
    elif found.source.agent or label_of(about.agent_name):
        agent = found.agent(about.agent_name, path)
    elif about.model_name:
        agent = ":".join(filter(None, (about.agent_name, about.model_name)))
    else:
        folder = (run.parent if top in run.parents else top).name
        agent = found.agent(about.agent_name and f"{about.agent_name} ({folder})", path, folder)
        found.names_no_model(agent, run)
    if about.model_name:
        found.models.append((agent, about.model_name))
    return agent


def _outermost(paths: list[Path]) -> list[Path]:
    """Each trial has a file of the same name, below the one that lists them all."""
    folders = {path.parent for path in paths}
    return [path for path in paths if folders.isdisjoint(path.parent.parents)]


def _read_results(path: Path) -> tuple[_Results, Path]:
    """With its run's folder. A trial's own file is at RUN/TASK/TRIAL."""
    document, run = parse(read_text(path), path), path.parent.resolve()
    if isinstance(document, dict) and "trial_name" in document:
        document, run = {"results": [document]}, run.parent.parent
    return shaped(document, _Results, path, "Terminal-Bench's results"), run


def _read_metadata(path: Path) -> _Metadata:
    return shaped(parse(read_text(path), path), _Metadata, path, "a run's metadata") if path.exists() else _Metadata()


def _record(trial: _Trial, agent: str, about: _Metadata) -> Record:
    sent, received = trial.total_input_tokens, trial.total_output_tokens
    return Record(
        trial_id="",
        task_id=trial.task_id,
        agent=agent,
        agent_label=label_of(about.agent_name),
        outcome=outcome_of(bool(trial.is_resolved)),
        reason=None if trial.is_resolved or trial.failure_mode in ("unset", "none") else trial.failure_mode,
        stopped_by=_STOPS.get(trial.failure_mode or ""),
        # An agent that counts nothing reports two zeros.
        tokens=Tokens(input=sent, output=received) if sent and received is not None else None,
        started=trial.trial_started_at,
        seconds=seconds_between(trial.trial_started_at, trial.trial_ended_at),
    )
