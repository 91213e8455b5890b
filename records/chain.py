"""Writes a trial's events so that each vouches for the one before, and seals them to the record."""

import hashlib
import json
import os
import secrets
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from milepost.records.events import Event, LoggedEvent, Sealed
from milepost.records.record import Record
from milepost.records.run_folder import ATTACH_FILE, EVENTS_FILE, OBJECTS, PLAN_FILE
from milepost.records.secrets import mask, mask_known
from milepost.records.workspaces.store import Store

_LINE = msgspec.json.Decoder(LoggedEvent)


class Chain:
    """Appends to a trial's `events.jsonl`. It is for one thread at a time."""

    def __init__(self, trial: Path, keys: Sequence[str] = ()) -> None:
        """The providers' `keys` are kept nowhere. An event with any other secret is kept whole among the objects."""
        self._trial = trial
        self._keys = keys
        self._file = os.fspath(trial / EVENTS_FILE)
        lines = drop_torn_line(trial / EVENTS_FILE).splitlines()
        self.head = digest(lines[-1]) if lines else None

    def append(self, at: float, event: Event) -> tuple[LoggedEvent, Event]:
        """Gives the line as a reader will find it, and the event with nothing but the keys masked."""
        plain = _with_texts(msgspec.to_builtins(event), lambda text: mask_known(encodable(text), self._keys))
        masked = _with_texts(plain, mask)
        # The salt keeps the object's name from giving away a short secret.
        original = (
            self._keep(msgspec.json.encode({"salt": secrets.token_hex(16), "event": plain}))
            if masked != plain
            else None
        )
        data = msgspec.json.encode(LoggedEvent(at=at, event=masked, previous=self.head, original=original))
        line = _LINE.decode(data)  # so that nothing is written that could not be read
        append_lines(self._file, data + b"\n")
        self.head = digest(data)
        return line, msgspec.convert(plain, Event) if original else line.event

    def seal(self, at: float, record: Record) -> Record:
        """The last event names the record, and the record names the last event."""
        sealed = Sealed(
            record=record_digest(msgspec.json.encode(record)),
            plan=plan_digest(self._trial.parents[1]),
            files=file_digests(self._trial),
        )
        self.append(at, sealed)
        with open(self._file, "rb") as file:
            os.fsync(file.fileno())
        return replace(record, seal=self.head)

    def _keep(self, data: bytes) -> str:
        return Store(self._trial.parents[1] / OBJECTS).add_bytes(data)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record_digest(line: bytes) -> str:
    """Of the stored JSON and not of a `Record`, which gains fields from one version to the next."""
    return _canonical_digest(line, less="seal")


def plan_digest(run: Path) -> str:
    """Less the options, whose limits `resume` may raise."""
    facts = (run / PLAN_FILE).stat()
    return _plan_digest(run / PLAN_FILE, facts.st_ino, facts.st_size, facts.st_ctime_ns)


@lru_cache(maxsize=1)
def _plan_digest(file: Path, *version: int) -> str:
    """Every trial's seal names it, and it grows with the number of trials."""
    return _canonical_digest(file.read_bytes(), less="options")


def file_digests(trial: Path) -> dict[str, str]:
    files = {path.relative_to(trial).as_posix(): path for path in sorted(trial.rglob("*")) if path.is_file()}
    return {name: file_digest(path) for name, path in files.items() if name not in (EVENTS_FILE, ATTACH_FILE)}


def encodable(text: str) -> str:
    """An agent's text may hold what UTF-8 can't."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def append_lines(path: str | Path, lines: bytes) -> None:
    with open(path, "ab") as file:
        file.write(lines)


def drop_torn_line(path: Path) -> bytes:
    """Gives what is left."""
    data = path.read_bytes() if path.exists() else b""
    whole = data[: data.rfind(b"\n") + 1]
    if whole != data:
        os.truncate(path, len(whole))
    return whole


def _canonical_digest(document: bytes, *, less: str) -> str:
    fields = {key: value for key, value in json.loads(document).items() if key != less}
    return digest(json.dumps(fields, sort_keys=True, separators=(",", ":")).encode())


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {encodable(key): _with_texts(inner, change) for key, inner in value.items()}
    return [_with_texts(inner, change) for inner in value] if isinstance(value, list | tuple) else value
