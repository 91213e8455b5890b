"""A run on disk: `run.json`, `records.jsonl` and a folder for each trial."""

import fcntl
import json
import os
import platform
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import msgspec

from milepost.records.errors import InputError
from milepost.records.events import Event, LoggedEvent, TranscriptEntry
from milepost.records.plan import Plan, PlannedTrial
from milepost.records.record import Record

PLAN_FILE = "run.json"
RECORDS_FILE = "records.jsonl"
OBJECTS = "objects"
TRIALS = "trials"
PRESENCE_FILE = ".running"  # says where its process can be reached
WAITING_PREFIX = ".waiting-"  # likewise, of a file for each item that awaits a person
# In a trial's folder:
MEMORY = "memory"
CHECKPOINTS = "checkpoints"
ATTACH_FILE = "attach"  # says where a manual trial can be reached, for as long as it is open
EVENTS_FILE = "events.jsonl"
TRANSCRIPT_FILE = "transcript.jsonl"

Stored = TypeVar("Stored", bound=msgspec.Struct)


def current_versions() -> dict[str, str]:
    return {"milepost": version("milepost"), "python": platform.python_version()}


def require_unused(path: Path) -> None:
    """Nothing is ever written over."""
    if path.exists() and (not path.is_dir() or not all(map(_is_false_start, path.iterdir()))):
        raise InputError(f"{path}: already exists and is not an empty folder. Choose a new name, or remove it.")


def _is_false_start(file: Path) -> bool:
    """Whether a run that was killed before its plan was written may have left this."""
    drafts = [_draft_of(file.with_name(name)) for name in (PLAN_FILE, RECORDS_FILE)]
    return file in drafts or (file.name == RECORDS_FILE and not file.lstat().st_size)


def claim_folder(path: Path) -> None:
    require_unused(path)
    path.mkdir(parents=True, exist_ok=True)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Gives a folder to fill. Its contents reach `path` only if all goes well, and a run's plan arrives last."""
    claim_folder(path)
    with TemporaryDirectory(dir=path) as staging:
        yield Path(staging)
        for file in sorted(Path(staging).iterdir(), key=lambda file: file.name == PLAN_FILE):
            file.rename(path / file.name)


class RunWriter:
    """Creates a run folder and appends to it. Threads may share one."""

    def __init__(self, path: Path, plan: Plan, kept: Iterable[Record] | None = None) -> None:
        """With `kept`, it takes over a run, which from then on has just those records, and the plan's options."""
        self.path = path
        self._lock = threading.Lock()
        stored, lines = msgspec.to_builtins(plan), []
        if kept is None:
            claim_folder(path)
        else:  # all else stays as it was written, since the trials' seals cover it
            stored = json.loads((path / PLAN_FILE).read_bytes()) | {"options": stored["options"]}
            wanted = {record.trial_id for record in kept}
            whole = (
                line
                for line in (path / RECORDS_FILE).read_bytes().splitlines(True)
                if line.strip() and not _is_torn(line)
            )
            lines = [line.rstrip() + b"\n" for line in whole if json.loads(line)["trial_id"] in wanted]
        _replace(path / RECORDS_FILE, lines)
        _replace(path / PLAN_FILE, [msgspec.json.format(msgspec.json.encode(stored)) + b"\n"])

    def append(self, records: Iterable[Record]) -> None:
        with self._lock, (self.path / RECORDS_FILE).open("ab") as file:
            file.writelines(msgspec.json.encode(record) + b"\n" for record in records)
            file.flush()
            os.fsync(file.fileno())


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.new")


def _replace(path: Path, lines: Iterable[bytes]) -> None:
    """All or nothing."""
    draft = _draft_of(path)
    with draft.open("wb") as file:
        file.writelines(lines)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def sole_use(path: Path) -> Iterator[None]:
    """Two processes at work on one run would each spend its whole limit. Readers need no turn."""
    folder = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{path}: another process is running it. Wait for that one, or stop it.") from None
        yield
    finally:
        os.close(folder)


@dataclass(frozen=True)
class Run:
    path: Path
    plan: Plan
    records: tuple[Record, ...]

    @property
    def unfinished(self) -> tuple[PlannedTrial, ...]:
        finished = {record.trial_id for record in self.records}
        return tuple(trial for trial in self.plan.trials if trial.id not in finished)

    def folder_of(self, trial_id: str) -> Path | None:
        """An imported trial has none."""
        folder = self.path / TRIALS / trial_id
        return folder if folder.name == trial_id and os.path.isfile(folder / EVENTS_FILE) else None


def read_run(path: Path) -> Run:
    """Reads a run, even one that is still going."""
    if not (path / PLAN_FILE).is_file() or not (path / RECORDS_FILE).is_file():
        remedy = (
            "Make one from a table with `milepost import`."
            if path.is_file()
            else "Name a folder that `milepost run` or `milepost import` wrote."
        )
        raise InputError(f"{path}: not a run folder (it needs {PLAN_FILE} and {RECORDS_FILE}). {remedy}")
    plan = _decode((path / PLAN_FILE).read_bytes(), Plan, str(path / PLAN_FILE))
    records: dict[str, Record] = {}
    for where, record in read_lines(path / RECORDS_FILE, Record):
        if records.setdefault(record.trial_id, record) is not record:
            raise InputError(f"{where}: trial '{record.trial_id}' is recorded twice. Remove one of the lines.")
    return Run(path, plan, tuple(records.values()))


def read_events(trial: Path, *, unmasked: bool = False) -> list[LoggedEvent]:
    """A trial that has not begun has none."""
    log = [line for _, line in read_lines(trial / EVENTS_FILE, LoggedEvent)] if (trial / EVENTS_FILE).exists() else []
    return [_unmasked(line, trial.parents[1] / OBJECTS) if unmasked and line.original else line for line in log]


def read_transcript(trial: Path) -> Iterator[TranscriptEntry]:
    return (entry for _, entry in read_lines(trial / TRANSCRIPT_FILE, TranscriptEntry))


class _Original(msgspec.Struct):
    event: Event


def _unmasked(line: LoggedEvent, objects: Path) -> LoggedEvent:
    path = objects / Path(line.original or "").name
    return msgspec.structs.replace(line, event=_decode(path.read_bytes(), _Original, str(path)).event)


def read_lines(path: Path, kind: type[Stored]) -> Iterator[tuple[str, Stored]]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not (line.isspace() or _is_torn(line)):
                where = f"{path}, line {number}"
                yield where, _decode(line, kind, where)


def _is_torn(line: bytes) -> bool:
    """Whether this is a last line that is still being written. Its trial counts as unfinished."""
    if line.endswith(b"\n"):
        return False
    try:
        msgspec.json.decode(line.decode("utf-8-sig"))
    except (msgspec.DecodeError, UnicodeDecodeError):
        return True
    except RecursionError:  # not ours, so it is to be reported
        return False
    return False


def _decode(data: bytes, kind: type[Stored], where: str) -> Stored:
    try:
        return msgspec.json.decode(data.decode("utf-8-sig"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        newer = "$.schema_version" in str(error)
        remedy = "A newer Milepost wrote it: upgrade." if newer else "Restore the file from a copy, or correct it."
        raise InputError(f"{where}: {error}. {remedy}") from None
