"""`--from swe-bench`: the harness's report on one agent, or the leaderboard's data."""

from pathlib import Path

from msgspec import Struct

from milepost.records.importers.documents import Name, Quantity, Whole, parse, shaped
from milepost.records.importers.gathering import Gathering, model_cost, outcome_of
from milepost.records.importers.source import Imported, Source
from milepost.records.record import Outcome, Record


class _Report(Struct):
    resolved_ids: list[Name]
    unresolved_ids: list[Name]
    error_ids: list[Name] = []
    empty_patch_ids: list[Name] = []
    incomplete_ids: list[Name] = []
    resolved_instances: Whole | None = None


class _Instance(Struct):
    resolved: bool
    cost: Quantity | None = None
    api_calls: Whole | None = None


class _Entry(Struct):
    folder: Name
    resolved: Quantity | None = None  # out of 100
    per_instance_details: dict[Name, _Instance] | None = None


class _Board(Struct):
    results: list[_Entry]


class _Boards(Struct):
    leaderboards: list[_Board]


def read(source: Source) -> Imported:
    found = Gathering(source, "swe-bench")
    for path, text in source.texts():
        document = parse(text, path)
        if isinstance(document, dict) and "leaderboards" in document:
            _add_boards(found, shaped(document, _Boards, path, "SWE-bench's leaderboards"), path)
        else:
            _add_report(found, shaped(document, _Report, path, "a SWE-bench report"), path)
    return found.imported()


def _add_report(found: Gathering, report: _Report, path: Path) -> None:
    agent = found.agent(None, path, path.stem)
    found.names_no_model(agent, path)
    lists = (
        (report.resolved_ids, Outcome.ACCEPTED, None),
        (report.unresolved_ids, Outcome.FAILED, None),
        (report.empty_patch_ids, Outcome.FAILED, "its patch is empty"),
        (report.error_ids, Outcome.ERROR, "SWE-bench could not evaluate it"),
    )
    for tasks, outcome, reason in lists:
        for task in tasks:
            record = Record(trial_id="", task_id=task, agent=agent, outcome=outcome, reason=reason)
            found.add((path, task), record, path)
    for task in report.incomplete_ids:
        found.expect((path, task), task, agent)
    if report.error_ids or report.incomplete_ids:
        found.notes.append(
            "SWE-bench counts errors and missing predictions as fails, and a patch that does not apply is among its "
            "errors. Its figure is the lower bound here."
        )
    total = sum(len(tasks) for tasks, *_ in lists) + len(report.incomplete_ids)
    if total and report.resolved_instances is not None:
        found.check_headline(path.name, report.resolved_instances / total, len(report.resolved_ids) / total, within=0)


def _add_boards(found: Gathering, boards: _Boards, path: Path) -> None:
    entries = [entry for board in boards.leaderboards for entry in board.results]
    firsts: dict[str, set[str]] = {}
    for entry in entries:
        if not (instances := entry.per_instance_details):
            continue
        agent = found.agent(entry.folder, path)
        if firsts.setdefault(entry.folder, set(instances)) != instances.keys():
            found.warnings.append(f"{entry.folder}: its boards have different instances, and its figures pool them.")
        for task, it in instances.items():
            record = Record(
                trial_id="",
                task_id=task,
                agent=agent,
                outcome=outcome_of(it.resolved),
                steps=it.api_calls,
                cost=model_cost(it.cost, called=bool(it.api_calls)),
            )
            found.add((entry.folder, task), record, path)
        rows = sum(it.resolved for it in instances.values()) / len(instances)
        found.check_headline(entry.folder, entry.resolved and entry.resolved / 100, rows)
    if bare := {it.folder for it in entries} - {it.folder for it in entries if it.per_instance_details}:
        found.notes.append(f"{path.name}: left out {len(bare):,} entries that give no result for each instance.")
