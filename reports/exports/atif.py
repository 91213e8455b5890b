"""`--to atif`: each trial's transcript as a trajectory in Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from heapq import merge
from pathlib import Path

import msgspec

from milepost.records.errors import InputError
from milepost.records.events import LoggedEvent, ModelCalled, TranscriptEntry
from milepost.records.record import Record, Tokens
from milepost.records.run_folder import read_events, read_transcript
from milepost.records.text import counted, file_name
from milepost.scorers.pool import Pool

VERSION = "ATIF-v1.8"
_SOURCES = {"supervisor": "user", "system": "system", "agent": "agent", "tool": "system"}
_THINKING = "[thinking] "

Json = dict[str, object]


@dataclass
class _Step:
    source: str
    at: float
    model_call: ModelCalled | None = None
    texts: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    calls: list[tuple[str, object]] = field(default_factory=list)
    results: list[str] = field(default_factory=list)


def write_trajectories(pool: Pool, folder: Path) -> str:
    written = 0
    for number, (name, run) in enumerate(pool.named_runs.items(), 1):
        home = folder / f"{number}-{file_name(name)}" if len(pool.runs) > 1 else folder
        for record in run.records:
            if (trial := run.folder_of(record.trial_id)) and (steps := list(_steps(trial))):
                trajectory = _trajectory(record, steps, run.plan.versions.get("milepost", "unknown"))
                (home / trial.name).mkdir(parents=True)
                (home / trial.name / "trajectory.json").write_bytes(
                    msgspec.json.format(msgspec.json.encode(trajectory))
                )
                written += 1
    if not written:
        raise InputError(f"{pool.runs[0].path}: no trial has a transcript. Imported runs have none.")
    left_out = len(pool.table) - written
    return f"Wrote the trajectories of {counted(written, 'trial')}." + f" {left_out:,} have none." * bool(left_out)


def _steps(trial: Path) -> Iterator[_Step]:
    """A model's reply is one step, with its calls and their results."""
    replies = (it for it in read_events(trial) if isinstance(it.event, ModelCalled) and not it.event.oversight)
    lines: Iterator[LoggedEvent | TranscriptEntry] = merge(replies, read_transcript(trial), key=lambda it: it.at)
    step = None
    for line in lines:
        if step and isinstance(line, TranscriptEntry) and _continues(step, line):
            _add(step, line)
            continue
        if step:
            yield step
        if isinstance(line, TranscriptEntry):
            _add(step := _Step(_SOURCES[line.role], line.at), line)
        elif isinstance(line.event, ModelCalled):
            step = _Step("agent", line.at, line.event)
    if step:
        yield step


def _continues(step: _Step, entry: TranscriptEntry) -> bool:
    if entry.role == "tool":
        return step.source == "agent"
    owed = len(step.calls) < len(step.model_call.tool_calls) if step.model_call else False
    return entry.role == "agent" and step.model_call is not None and (owed or not step.results)


def _add(step: _Step, entry: TranscriptEntry) -> None:
    name, _, rest = entry.text.partition(" ")
    if step.source != "agent":
        step.texts.append(entry.text)
    elif entry.role == "tool":
        step.results.append(entry.text)
    elif step.model_call and name in step.model_call.tool_calls and rest.startswith("{"):
        step.calls.append((name, _arguments(rest)))
    elif not step.model_call and name == "$":
        step.calls.append(("bash", {"command": rest}))
    elif step.model_call and entry.text.startswith(_THINKING):
        step.thoughts.append(entry.text.removeprefix(_THINKING))
    else:
        step.texts.append(entry.text)


def _arguments(text: str) -> object:
    try:
        return msgspec.json.decode(text, type=dict)
    except (msgspec.DecodeError, RecursionError):
        return {"unparsed": text}


def _trajectory(record: Record, steps: list[_Step], version: str) -> Json:
    models = dict.fromkeys(step.model_call.model for step in steps if step.model_call)
    agent = {"name": record.agent, "version": f"milepost {version}", "model_name": next(iter(models), None)}
    totals = {f"total_{name}": it for name, it in _metrics(record.tokens, record.cost.model).items()}
    facts = ("task_id", "attempt", "outcome", "reason", "agent_label", "rejections", "interventions")
    return {
        "schema_version": VERSION,
        "session_id": record.trial_id,
        "agent": _known(agent),
        "steps": [_step(step, number, record) for number, step in enumerate(steps, 1)],
        "final_metrics": totals | {"total_steps": len(steps)},
        "extra": {"milepost": {name: getattr(record, name) for name in facts}},
    }


def _step(step: _Step, number: int, record: Record) -> Json:
    ids = [f"call-{number}-{at}" for at in range(1, len(step.calls) + 1)]
    calls = [
        {"tool_call_id": id_, "function_name": name, "arguments": arguments}
        for id_, (name, arguments) in zip(ids, step.calls, strict=True)
    ]
    # A transcript has no ids, so a result is tied to its call only where each call has one.
    owners = ids if len(ids) == len(step.results) else [None] * len(step.results)
    results = [_known({"source_call_id": id_, "content": it}) for id_, it in zip(owners, step.results, strict=True)]
    reply = step.model_call
    return _known(
        {
            "step_id": number,
            "timestamp": record.started and (record.started + timedelta(seconds=step.at)).isoformat(),
            "source": step.source,
            "message": "\n\n".join(step.texts),
            "model_name": reply and reply.model,
            "reasoning_content": "\n\n".join(step.thoughts) or None,
            "tool_calls": calls or None,
            "observation": {"results": results} if results else None,
            "metrics": reply and _metrics(reply.tokens, reply.usd),
        }
    )


def _metrics(tokens: Tokens | None, usd: float | None) -> Json:
    """ATIF counts cached tokens within the prompt's."""
    counts = tokens and {
        "prompt_tokens": tokens.total - tokens.output,
        "completion_tokens": tokens.output,
        "cached_tokens": tokens.cache_read,
    }
    return _known({**(counts or {}), "cost_usd": usd})


def _known(fields: Mapping[str, object]) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
