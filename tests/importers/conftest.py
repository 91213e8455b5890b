import json
from pathlib import Path

import pytest

from milepost.records.importers import import_run
from milepost.records.importers.source import Source
from milepost.records.run_folder import read_run


@pytest.fixture
def load(tmp_path_factory):
    """Imports tables, given as text or bytes, and reads the run back from disk."""

    def run(*tables, **options):
        folder = tmp_path_factory.mktemp("import")
        paths = tuple(folder / f"{name}.csv" for name in "abc"[: len(tables)])
        for path, table in zip(paths, tables, strict=True):
            path.write_bytes(table if isinstance(table, bytes) else table.encode())
        import_run("csv", Source(paths, **options), folder / "run")
        return read_run(folder / "run")

    return run


@pytest.fixture
def load_from(tmp_path_factory):
    """Imports paths, or documents that it first writes as JSON."""

    def run(format_name, *sources, **options):
        folder = tmp_path_factory.mktemp("import")
        paths = [it if isinstance(it, Path) else folder / f"agent-{at}.json" for at, it in enumerate(sources)]
        for path, source in zip(paths, sources, strict=True):
            if path is not source:
                path.write_text(source if isinstance(source, str) else json.dumps(source))
        import_run(format_name, Source(tuple(paths), **options), folder / "run")
        return read_run(folder / "run")

    return run
