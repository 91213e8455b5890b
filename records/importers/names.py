"""Points out one name that may stand for two agents, and two names that may stand for one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

from milepost.records.record import Record

_LISTED = 3


def mixed_model_warnings(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Each pair is an agent, and a model that the source gives for one of its trials."""
    models: defaultdict[str, set[str]] = defaultdict(set)
    for agent, model in pairs:
        models[agent].add(model[:200])
    for agent, its in models.items():
        if len(its) > 1:
            yield (
                f"'{agent}' pools the trials of {len(its):,} models ({', '.join(sorted(its)[:_LISTED])}). "
                "Unless these are names of one model, import each by itself."
            )


def lookalike_notes(records: Sequence[Record]) -> Iterator[str]:
    """Points out names that may be one name typed in two ways."""
    for field in ("agent", "task_id", "family"):
        first: dict[str, str] = {}
        for name in dict.fromkeys(filter(None, (getattr(record, field) for record in records))):
            other = first.setdefault(_skeleton(name), name)
            if other != name:
                yield f"{field} '{other}' and '{name}' look alike, but are counted apart."
                break


def _skeleton(name: str) -> str:
    """`name` without its capitals, spaces, colour codes, invisible characters, width or closing full stop."""
    plain = re.sub(r"\x1b\[[0-9;]*m|\s", "", normalize("NFKC", name))
    return "".join(filter(str.isprintable, plain)).casefold().rstrip(".")
