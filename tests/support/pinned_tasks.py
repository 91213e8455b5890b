"""The digest and budget of each task in the shipped suites, kept because generating them all takes minutes.

`make pins` writes them again.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from milepost.harness.tasks.suites import shipped_suites
from milepost.harness.tasks.targets import Selection, load_tasks
from milepost.records.workspaces.store import Store
from support.paths import SAMPLES

FILE = SAMPLES / "pinned-tasks.jsonl"


def pinned_tasks():
    """By id, with what a suite's pin is made from."""
    rows = map(json.loads, FILE.read_text().splitlines())
    return {
        name: SimpleNamespace(id=name, digest=digest, spec=SimpleNamespace(budget=SimpleNamespace(usd=usd)))
        for name, digest, usd in rows
    }


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        tasks = load_tasks(
            Selection(list(shipped_suites())), Path(scratch), Store(Path(scratch, "objects")), print
        ).tasks
        FILE.write_text("".join(sorted(json.dumps([it.id, it.digest, it.spec.budget.usd]) + "\n" for it in tasks)))
