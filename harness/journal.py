"""A trial's events and transcript, written as they happen."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from milepost.harness.disk import Disk
from milepost.records.chain import Chain, append_lines, drop_torn_line, encodable
from milepost.records.events import Event, TranscriptEntry, TrialResumed, TrialStarted
from milepost.records.history import lost_calls
from milepost.records.record import Record
from milepost.records.run_folder import TRANSCRIPT_FILE, read_events
from milepost.records.secrets import mask, mask_known


class Journal:
    """Threads may share one. It goes on from whatever an earlier sitting wrote.

    What it writes, and what its listeners hear, has secrets masked. Its `events` have not.
    """

    def __init__(
        self, folder: Path, on_event: Callable[[Event], None], keys: Sequence[str] = (), disk: Disk | None = None
    ) -> None:
        self.disk = disk or Disk()
        self.folder = folder
        self.listeners = [on_event]
        self._keys = keys
        self._transcript = os.fspath(folder / TRANSCRIPT_FILE)
        with self.disk.writing():
            folder.mkdir(parents=True, exist_ok=True)
            self._chain = Chain(folder, keys)
            (folder / TRANSCRIPT_FILE).touch()
            drop_torn_line(folder / TRANSCRIPT_FILE)
        self.events = read_events(folder, unmasked=True)
        self._lock = threading.Lock()
        self._began = time.monotonic() - (self.events[-1].at if self.events else 0)

    def close_calls(self) -> None:
        """Books those that were in flight when a sitting was cut off."""
        for call in lost_calls(self.events):
            self.log(call)

    def begin_sitting(self) -> None:
        self.close_calls()
        now = datetime.now(UTC)
        self.log(TrialResumed(resumed=now) if self.events else TrialStarted(trial_id=self.folder.name, started=now))

    def log(self, event: Event) -> None:
        with self._lock, self.disk.writing():
            line, whole = self._chain.append(self._now(), event)
            self.events.append(replace(line, event=whole))
        for listener in self.listeners:
            listener(line.event)

    def transcribe(self, role: Literal["system", "supervisor", "agent", "tool"], text: str) -> None:
        text = self._masked(text)
        with self._lock, self.disk.writing():
            entry = TranscriptEntry(at=self._now(), role=role, text=text)
            append_lines(self._transcript, msgspec.json.encode(entry) + b"\n")

    def attach(self, name: str, text: str) -> None:
        path = self.folder / name
        with self.disk.writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self._masked(text), encoding="utf-8")

    def seal(self, record: Record) -> Record:
        with self._lock, self.disk.writing():
            return self._chain.seal(self.events[-1].at, record)

    def without_keys(self, text: str) -> str:
        return mask_known(text, self._keys)

    def _masked(self, text: str) -> str:
        return mask(self.without_keys(encodable(text)))

    def _now(self) -> float:
        return time.monotonic() - self._began
