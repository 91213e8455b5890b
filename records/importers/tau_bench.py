"""`--from tau-bench`: a list of results, each with a reward."""

from typing import Any

from msgspec import Struct

from milepost.records.errors import InputError
from milepost.records.importers.documents import Quantity, Whole, digest_of, parse, shaped
from milepost.records.importers.gathering import Gathering, outcome_of
from milepost.records.importers.source import Imported, Source
from milepost.records.record import Cost, Outcome, Record


class _Info(Struct):
    task: Any = None
    error: str | None = None


class _Result(Struct):
    task_id: int
    reward: Quantity
    trial: Whole
    info: _Info


def read(source: Source) -> Imported:
    found = Gathering(source, "tau-bench")
    digests: dict[int, str] = {}
    for path, text in source.texts():
        agent = found.agent(None, path, path.stem)
        found.names_no_model(agent, path)
        for result in shaped(parse(text, path), list[_Result], path, "tau-bench's results"):
            digest = digest_of(result.info.task) if result.info.task else None
            if digest and digests.setdefault(result.task_id, digest) != digest:
                raise InputError(
                    f"{path}: task {result.task_id} is another task than it was before. Each domain and version "
                    "numbers its tasks from 0, so import each as a run of its own."
                )
            broke = result.info.error is not None
            record = Record(
                trial_id="",
                task_id=str(result.task_id),
                task_digest=digest,
                agent=agent,
                outcome=Outcome.ERROR if broke else outcome_of(abs(result.reward - 1) <= 1e-6),
                reason=result.info.error,
                cost=Cost(unknown_because="tau-bench prices only its simulated user"),
            )
            found.add((path, result.task_id, result.trial), record, path)
            if broke:
                found.notes.append("tau-bench counts an exception as a fail. Here it is an error: see the bounds.")
    return found.imported()
