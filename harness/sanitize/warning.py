"""Says when a task that is about to be used still holds something that `sanitize` would replace."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from milepost.harness.sanitize.addresses import addresses_in
from milepost.harness.sanitize.findings import Kind, apart
from milepost.harness.sanitize.reading import CHANGES_FILE, entries, text_of
from milepost.harness.sanitize.secrets import secrets_in
from milepost.harness.tasks.task import Task
from milepost.records.text import printable
from milepost.tasks import FAMILIES


def warnings_about(tasks: Iterable[Task]) -> Iterator[str]:
    """What a family makes up or downloads is no one's secret."""
    return filter(None, (_warning_about(task.folder) for task in tasks if task.spec.family not in FAMILIES))


def _warning_about(task: Path) -> str | None:
    """A quick look, by Milepost's own shapes alone. It names no value."""
    known, counts, first = _stand_ins(task), Counter[Kind](), None
    for path in entries(task):
        text = text_of(task / path) or ""
        spans = apart([*secrets_in(text), *addresses_in(text)], len(text))
        found = [it for it in spans if text[it.start : it.end] not in known]
        counts.update(it.kind for it in found)
        first = first or (path if found else None)
    if not first:
        return None
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in counts.most_common())
    return printable(
        f"{task} may hold private values ({kinds}), as in {first}. A hosted model's provider sees what the "
        "agent reads. `milepost task sanitize` replaces them."
    )


def _stand_ins(task: Path) -> set[str]:
    try:
        listed = json.loads((task / CHANGES_FILE).read_bytes())
        return {*listed["stand_ins"], *listed["kept"]}
    except (OSError, ValueError, KeyError, TypeError):
        return set()
