"""What every importer is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from hashlib import sha256
from pathlib import Path

from milepost.records.errors import InputError
from milepost.records.plan import PlannedTrial
from milepost.records.record import Outcome, Record
from milepost.records.text import counted

TABLE_MEGABYTES = 50
JSON_MEGABYTES = 500  # other harnesses keep transcripts among their results


class DecimalMark(Enum):
    POINT = "."
    COMMA = ","


@dataclass(frozen=True)
class Source:
    paths: tuple[Path, ...]
    agent: str | None = None
    mappings: tuple[str, ...] = ()  # each FIELD=COLUMN
    decimal: DecimalMark | None = None
    score: str | None = None  # which of several decides a pass
    pass_at: float | None = None

    def texts(self, megabytes: int = JSON_MEGABYTES) -> Iterator[tuple[Path, str]]:
        """Each file's text. A file that repeats another is refused, since its trials would count twice."""
        seen: dict[bytes, Path] = {}
        for path in self.paths:
            text = read_text(path, megabytes)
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
    warnings: tuple[str, ...] = ()  # kept too: reasons to doubt the source
    unfinished: tuple[PlannedTrial, ...] = ()
    unknown_unfinished: int = 0

    def summary(self) -> str:
        tasks = counted(len({record.task_id for record in self.records}), "task")
        agents = counted(len({record.agent for record in self.records}), "agent")
        text = f"Imported {counted(len(self.records), 'trial')} of {tasks} by {agents}."
        if errors := sum(record.outcome is Outcome.ERROR for record in self.records):
            text += f" {counted(errors, 'trial')} ended in error: kept as missing data, never counted as a fail."
        if self.unfinished:
            text += f" Planned, but with no result: {len(self.unfinished):,}."
        return text


def read_text(path: Path, megabytes: int = JSON_MEGABYTES) -> str:
    limit = megabytes * 10**6
    too_large = InputError(f"{path}: larger than {megabytes} MB. Remove what is not needed, or split it into files.")
    if path.stat().st_size > limit:
        raise too_large
    with path.open("rb") as file:
        data = file.read(limit + 1)  # a pipe has no size
    if len(data) > limit:
        raise too_large
    remedy = "Save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')."
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. {remedy}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text (it holds NUL bytes). {remedy}")
    return text
