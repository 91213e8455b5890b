"""What every importer is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from hashlib import sha256
from pathlib import Path

from milepost.records.errors import InputError
from milepost.records.record import Outcome, Record

MAX_MEGABYTES = 50


class DecimalMark(Enum):
    POINT = "."
    COMMA = ","


@dataclass(frozen=True)
class Source:
    paths: tuple[Path, ...]
    agent: str | None = None
    mappings: tuple[str, ...] = ()  # each FIELD=COLUMN
    decimal: DecimalMark | None = None

    def texts(self) -> Iterator[tuple[Path, str]]:
        """Each file's text. A file that repeats another is refused, since its trials would count twice."""
        seen: dict[bytes, Path] = {}
        for path in self.paths:
            text = _read_text(path)
            digest = sha256("\n".join(text.strip().splitlines()).encode()).digest()
            if digest in seen:
                raise InputError(f"{path}: the same as {seen[digest]}, so its trials would count twice. Name it once.")
            seen[digest] = path
            yield path, text


@dataclass(frozen=True)
class Imported:
    records: tuple[Record, ...]
    notes: tuple[str, ...]  # kept with the run, so they name files but never folders
    hints: tuple[str, ...] = ()  # for the person who is importing

    def summary(self) -> str:
        tasks = _counted(len({record.task_id for record in self.records}), "task")
        agents = _counted(len({record.agent for record in self.records}), "agent")
        text = f"Imported {_counted(len(self.records), 'trial')} of {tasks} by {agents}."
        if errors := sum(record.outcome is Outcome.ERROR for record in self.records):
            text += f" {_counted(errors, 'trial')} ended in error: kept as missing data, never counted as a fail."
        return text


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _read_text(path: Path) -> str:
    limit = MAX_MEGABYTES * 10**6
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{path}: larger than {MAX_MEGABYTES} MB. Remove unused columns, or split it into files.")
    remedy = "Save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')."
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. {remedy}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text (it holds NUL bytes). {remedy}")
    return text
