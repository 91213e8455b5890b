"""`--from metr`: the runs behind METR's time horizons, one on each line."""

from typing import Annotated

from msgspec import Meta, Struct

from milepost.records.importers.documents import Name, Quantity, each_line, shaped
from milepost.records.importers.gathering import Gathering, model_cost, outcome_of
from milepost.records.importers.source import Imported, Source
from milepost.records.record import Outcome, Record


class _Run(Struct):
    task_id: Name
    alias: Name
    score_binarized: Annotated[int, Meta(ge=0, le=1)] | None
    model: str | None = None
    run_id: int | str | None = None
    task_family: Name | None = None
    human_minutes: Annotated[float, Meta(gt=0, le=1e15)] | None = None
    human_source: str | None = None
    generation_cost: Quantity | None = None


def read(source: Source) -> Imported:
    found = Gathering(source, "metr")
    for path, text in source.texts():
        for number, document in each_line(path, text):
            where = f"{path}, line {number}"
            run = shaped(document, _Run, where, "one of METR's runs")
            record = Record(
                trial_id="",
                task_id=run.task_id,
                family=run.task_family,
                human_minutes=run.human_minutes,
                agent=found.agent(run.alias, path),
                outcome=Outcome.ERROR if run.score_binarized is None else outcome_of(run.score_binarized == 1),
                reason="it has no score" if run.score_binarized is None else None,
                cost=model_cost(run.generation_cost, called=True),
            )
            found.add(where if run.run_id is None else (run.alias, run.task_id, run.run_id), record, where)
            if run.model:
                found.models.append((record.agent, run.model))
            if run.human_source == "estimate":
                found.notes.append("Some human times are the source's estimates, not measurements.")
    return found.imported()
