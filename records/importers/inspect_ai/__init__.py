"""`--from inspect`: Inspect AI's logs. A sample is a task, and an epoch is an attempt."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from math import fsum, isfinite
from pathlib import Path
from statistics import fmean

from milepost.records.errors import InputError, suggest
from milepost.records.importers.documents import digest_of, files_named
from milepost.records.importers.gathering import Gathering, model_cost, reaches_mark
from milepost.records.importers.inspect_ai.log import MAX_PLANNED, Log, Sample, read_log
from milepost.records.importers.source import Imported, Source
from milepost.records.record import AgentLabel, Outcome, Record, Stop, Tokens

_WORDS = {"c": 1, "p": 0.5, "i": 0, "n": 0, "yes": 1, "true": 1, "no": 0, "false": 0}
_STOPS = {
    "context": Stop.CONTEXT,
    "time": Stop.SECONDS,
    "working": Stop.SECONDS,
    "message": Stop.STEPS,
    "turn": Stop.STEPS,
    "token": Stop.TOKENS,
    "cost": Stop.COST,
}


def read(source: Source) -> Imported:
    found = Gathering(source, "inspect")
    paths = [(path, path == given) for given in source.paths for path in files_named(given, "*.eval", "*.json")]
    logs = [(path, log) for path, named in paths if (log := read_log(path, named=named))]
    # A retry's log holds again all that had finished.
    latest = {log.eval.task_id: (path, log) for path, log in sorted(logs, key=lambda it: _created(it[1]))}
    _refuse_vast_plans(latest.values())
    if len(latest) < len(logs):
        found.notes.append(f"Left out {len(logs) - len(latest)} of {len(logs)} logs, for a retry or a copy of each.")
    # Each task has solvers of its own, so they are part of an agent's name only where one task had several.
    by_solver = _differ([(log.eval.task, log.eval.model, _solvers(log)) for _, log in latest.values()])
    settings = []
    for path, log in latest.values():
        agent = found.agent(log.eval.model + f" ({_solvers(log)})" * by_solver, path)
        _add(found, log, agent, path)
        about = log.eval
        models = about.model_generate_config, about.model_args, about.model_base_url, about.model_roles
        given = [step.params for step in log.plan.steps], about.task_args, [it or None for it in models]
        settings.append((about.task, agent, digest_of(given)))
    if _differ(settings):
        found.warnings.append("Logs of one task and agent have different settings, and are pooled. Import them apart.")
    return found.imported()


def _created(log: Log) -> datetime:
    return log.eval.created.replace(tzinfo=log.eval.created.tzinfo or UTC)


def _refuse_vast_plans(logs: Iterable[tuple[Path, Log]]) -> None:
    """A few bytes can plan any number of epochs, and each is stored with its names."""
    planned = letters = 0
    for path, log in logs:
        about, epochs = log.eval, log.eval.config.epochs or 1
        ids, shared = about.dataset.sample_ids or (), len(about.task + about.model + _solvers(log))
        planned += epochs * len(ids)
        letters += epochs * sum(shared + len(str(id_)) for id_ in ids)
        if planned > MAX_PLANNED or letters > 100 * MAX_PLANNED:
            limit = f"{MAX_PLANNED:,} samples, or {MAX_PLANNED // 10_000} MB of their names"
            raise InputError(f"{path}: takes the plan past {limit}. Split the evaluation.")


def _solvers(log: Log) -> str:
    return "+".join(step.solver.rpartition("/")[2] for step in log.plan.steps)


def _differ(facts: list[tuple[str, str, str]]) -> bool:
    """Whether two agree on a task and an agent, and not on the third."""
    return len(set(facts)) > len({fact[:2] for fact in facts})


def _add(found: Gathering, log: Log, agent: str, path: Path) -> None:
    about = log.eval
    ids, epochs = about.dataset.sample_ids or (), about.config.epochs or 1
    for id_ in ids:
        for epoch in range(1, epochs + 1):
            found.expect((about.task_id, str(id_), epoch), f"{about.task}/{id_}", agent)
    samples = sorted(log.samples or (), key=lambda sample: sample.epoch)
    scorer = _scorer(found, log, path)
    scores = defaultdict(list)
    for sample in samples:
        where = f"{path}, sample {sample.id}"
        score = _score(sample, scorer, where)
        passed = score is not None and reaches_mark(score, found.source, where)
        found.add((about.task_id, str(sample.id), sample.epoch), _record(log, sample, agent, score, passed), where)
        if score is not None:
            scores[sample.id].append(score)
        if score and not passed:
            found.notes.append("A part score is a fail here, so Inspect's accuracy is above the pass rate.")
    mean = fmean(map(fmean, scores.values())) if scores else 0
    for it in log.results.scores if log.results and scores else ():
        if scorer in (it.name, f"{it.scorer}.{it.name}") and it.reducer in (None, "mean") and "accuracy" in it.metrics:
            found.check_headline(path.name, it.metrics["accuracy"].value, mean)


def _scorer(found: Gathering, log: Log, path: Path) -> str:
    names = list(dict.fromkeys(name for sample in log.samples or () for name in _values(sample)))
    # A tool that sorts the keys of JSON changes the order of a sample's scores, but not of this list.
    listed = (
        name for it in (log.results.scores if log.results else ()) for name in (f"{it.scorer}.{it.name}", it.name)
    )
    scored = set(names)
    names = list(dict.fromkeys([*(name for name in listed if name in scored), *names]))
    if wanted := found.source.score:
        if names and wanted not in names:
            raise InputError(f"--score: {path} has no score '{wanted}'. {suggest(wanted, names)}")
        return wanted
    if names[1:]:
        found.notes.append(
            f"{log.eval.task}: '{names[0]}' decides, not {', '.join(names[1:6])}. --score picks another."
        )
    return names[0] if names else ""


def _values(sample: Sample) -> dict[str, object]:
    """A scorer that gives several values has one for each key, as `scorer.key`."""
    values: dict[str, object] = {}
    for name, score in (sample.scores or {}).items():
        several = isinstance(score.value, dict)
        values |= {f"{name}.{key}": it for key, it in score.value.items()} if several else {name: score.value}
    return values


def _score(sample: Sample, scorer: str, where: str) -> float | None:
    value = _values(sample).get(scorer)
    if value is None or sample.invalidation:
        return None
    try:
        score = float(_WORDS.get(str(value).lower(), str(value)))
    except ValueError:
        raise InputError(
            f"{where}: its score '{str(value)[:40]}' is no grade or number. Name another scorer with --score."
        ) from None
    return score if isfinite(score) else None


def _record(log: Log, sample: Sample, agent: str, score: float | None, passed: bool) -> Record:
    stop = _STOPS.get(sample.limit.type) if sample.limit else None
    if score is None:
        outcome, reason = Outcome.ERROR, sample.error.message if sample.error else "it has no valid score"
    elif passed:
        outcome, reason = Outcome.ACCEPTED, None
    else:
        outcome, reason = Outcome.CANCELLED if stop is Stop.COST else Outcome.FAILED, f"its score is {score:g}"
    usages = list(sample.model_usage.values())
    costs = [usage.total_cost for usage in usages]

    def total(field: str) -> int | None:
        counts = [count for usage in usages if (count := getattr(usage, field)) is not None]
        return sum(counts) if counts else None

    tokens = Tokens(
        input=total("input_tokens") or 0,
        output=total("output_tokens") or 0,
        cache_read=total("input_tokens_cache_read"),
        cache_write=total("input_tokens_cache_write"),
        reasoning=total("reasoning_tokens"),
    )
    # An input of several messages has ids that change from run to run.
    question = sample.input if isinstance(sample.input, str) else None
    return Record(
        trial_id="",
        task_id=f"{log.eval.task}/{sample.id}",
        task_digest=digest_of(log.eval.task_version, question, sample.target),
        agent=agent,
        agent_spec=f"inspect:{digest_of(log.eval.model, log.eval.model_generate_config or None)[7:19]}",
        agent_label=AgentLabel.SCRIPTED if log.eval.model.startswith("mockllm/") else None,
        outcome=outcome,
        reason=reason,
        stopped_by=stop,
        tokens=tokens if usages else None,
        cost=model_cost(fsum(filter(None, costs)) if costs and None not in costs else None, called=True),
        started=sample.started_at,
        seconds=sample.total_time,
    )
