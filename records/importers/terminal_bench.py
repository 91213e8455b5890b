"""`--from terminal-bench`: the first Terminal-Bench's `results.json`. Later versions run in Harbor."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from milepost.records.importers.documents import Name, Quantity, Whole, files_named, parse, shaped
from milepost.records.importers.gathering import Gathering, label_of, outcome_of, seconds_between
from milepost.records.importers.source import Imported, Source, read_text
from milepost.records.record import Record, Stop, Tokens
from milepost.records.text import counted

_STOPS = {"agent_timeout": Stop.SECONDS, "context_length_exceeded": Stop.CONTEXT}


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
    agent_name: str | None = None
    model_name: str | None = None


def read(source: Source) -> Imported:
    found = Gathering(source, "terminal-bench")
    unjudged = set()
    for given in source.paths:
        for path in _outermost(files_named(given, "results.json")):
            results, about = _read_results(path), _read_metadata(path.with_name("run_metadata.json"))
            stated = ":".join(filter(None, (about.agent_name, about.model_name)))
            agent = found.agent(stated, path, (given if given.is_dir() else given.parent).resolve().name)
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


def _outermost(paths: list[Path]) -> list[Path]:
    """Each trial has a file of the same name, below the one that lists them all."""
    folders = {path.parent for path in paths}
    return [path for path in paths if folders.isdisjoint(path.parent.parents)]


def _read_results(path: Path) -> _Results:
    document = parse(read_text(path), path)
    if isinstance(document, dict) and "trial_name" in document:
        document = {"results": [document]}
    return shaped(document, _Results, path, "Terminal-Bench's results")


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
