"""Turns results that were recorded elsewhere into a run folder."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from milepost.records.importers.source import Imported, Source
from milepost.records.importers.table import read_tables
from milepost.records.plan import Plan
from milepost.records.run_folder import PLAN_FILE, RECORDS_FILE, RunWriter, claim_folder, current_versions

FORMATS: dict[str, Callable[[Source], Imported]] = {
    "csv": read_tables,
}


def import_run(format_name: str, source: Source, out: Path) -> Imported:
    """Reads all of `source`, and only then writes the run."""
    imported = FORMATS[format_name](source)
    plan = Plan(created=datetime.now(UTC), versions=current_versions(), source=format_name, notes=imported.notes)
    claim_folder(out)
    # An imported plan lists no trials, so half of the records would pass for all of them. The plan arrives last.
    with TemporaryDirectory(dir=out) as staging:
        RunWriter(Path(staging), plan).append(imported.records)
        for name in (RECORDS_FILE, PLAN_FILE):
            Path(staging, name).rename(out / name)
    return imported
