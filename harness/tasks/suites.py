"""Reads a suite's file."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from milepost import benchmarks
from milepost.harness.tasks.sources import Source, folders_in, instances, known_family
from milepost.records.errors import InputError
from milepost.records.settings_files import field_error, read_settings

SUITES = Path(benchmarks.__file__).resolve().parent
SCHEMA = Path(__file__).with_name("suite.schema.json")
MAX_TASKS = 100_000


@dataclass(frozen=True)
class Suite:
    name: str
    description: str
    version: int | None
    digest: str | None
    budget_usd: float | None
    sources: Sequence[Source]


def shipped_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SUITES.glob("*.toml"))}


def read_suite(path: Path, seeds: Sequence[int] = ()) -> Suite:
    """`seeds` replace its own."""
    suite = read_settings(path, SCHEMA)
    sources: list[Source] = []
    for index, entry in enumerate(suite.get("families", [])):
        try:
            name = known_family(entry["name"])
        except InputError as error:
            raise field_error(path, ["families", index, "name"], str(error)) from None
        own = suite | entry
        sources += islice(instances(name, own.get("workloads", ()), seeds or own.get("seeds", [0])), MAX_TASKS + 1)
        if len(sources) > MAX_TASKS:
            raise field_error(path, ["families", index], f"takes the suite past {MAX_TASKS:,} tasks. Use fewer seeds.")
    for index, folder in enumerate(suite.get("folders", [])):
        try:
            sources += folders_in(path.parent / folder.replace("\\", "/"))
        except InputError as error:
            raise field_error(path, ["folders", index], str(error)) from None
    if not sources:
        raise InputError(f"{path}: names no tasks. Add a [[families]] table or a list of folders.")
    return Suite(
        name=path.stem,
        description=suite.get("description", ""),
        version=int(suite["version"]) if "version" in suite else None,
        digest=suite.get("digest", "").lower() or None,
        budget_usd=suite.get("budget_usd"),
        sources=list(dict.fromkeys(sources)),
    )
