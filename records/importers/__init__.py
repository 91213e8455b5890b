"""Turns results that were recorded elsewhere into a run folder."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from milepost.records.errors import InputError
from milepost.records.importers import harbor, inspect_ai, jsonl, metr, swe_bench, table, tau_bench, terminal_bench
from milepost.records.importers.source import Imported, Source
from milepost.records.plan import Plan
from milepost.records.run_folder import RunWriter, current_versions, whole_folder


class Format(NamedTuple):
    read: Callable[[Source], Imported]
    options: tuple[str, ...] = ()  # besides --agent


FORMATS = {
    "csv": Format(table.read, ("--map", "--decimal")),
    "jsonl": Format(jsonl.read, ("--map", "--decimal")),
    "harbor": Format(harbor.read, ("--score", "--pass-at")),
    "inspect": Format(inspect_ai.read, ("--score", "--pass-at")),
    "terminal-bench": Format(terminal_bench.read),
    "swe-bench": Format(swe_bench.read),
    "tau-bench": Format(tau_bench.read),
    "metr": Format(metr.read),
}


def import_run(format_name: str, source: Source, out: Path) -> Imported:
    """Reads all of `source`, and only then writes the run."""
    _check_options(format_name, source)
    imported = FORMATS[format_name].read(source)
    plan = Plan(
        created=datetime.now(UTC),
        versions=current_versions(),
        source=format_name,
        notes=imported.notes,
        warnings=imported.warnings,
        unknown_unfinished=imported.unknown_unfinished,
        trials=imported.unfinished,
    )
    # An imported plan lists no finished trials, so half of the records would pass for all of them.
    with whole_folder(out) as folder:
        RunWriter(folder, plan).append(imported.records)
    return imported


def _check_options(format_name: str, source: Source) -> None:
    if source.agent is not None and not source.agent.strip():
        raise InputError("--agent: the name is blank. Give one, or leave the option out.")
    given = {
        "--map": source.mappings or None,
        "--decimal": source.decimal,
        "--score": source.score,
        "--pass-at": source.pass_at,
    }
    for option, value in given.items():
        if value is not None and option not in FORMATS[format_name].options:
            takers = " and ".join(name for name, one in FORMATS.items() if option in one.options)
            raise InputError(f"{option}: only --from {takers} take it. Leave it out.")
