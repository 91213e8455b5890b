"""A trial's events and transcript, written as they happen."""

import json
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from milepost.records.events import Event, LoggedEvent, TranscriptEntry
from milepost.records.run_folder import EVENTS_FILE, TRANSCRIPT_FILE, read_events

Line = TypeVar("Line", LoggedEvent, TranscriptEntry)


class Journal:
    """Threads may share one. It goes on from whatever an earlier sitting wrote."""

    def __init__(self, folder: Path, on_event: Callable[[Event], None]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        for name in (EVENTS_FILE, TRANSCRIPT_FILE):
            _drop_torn_line(folder / name)
        self.events = read_events(folder)
        self._lock = threading.Lock()
        self.listeners = [on_event]
        self._began = time.monotonic() - (self.events[-1].at if self.events else 0)

    def log(self, event: Event) -> None:
        with self._lock:
            self.events.append(self._append(EVENTS_FILE, LoggedEvent(at=self._now(), event=event)))
        for listener in self.listeners:
            listener(event)

    def transcribe(self, role: Literal["system", "supervisor", "agent", "tool"], text: str) -> None:
        with self._lock:
            self._append(TRANSCRIPT_FILE, TranscriptEntry(at=self._now(), role=role, text=text))

    def attach(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")

    def _now(self) -> float:
        return time.monotonic() - self._began

    def _append(self, name: str, line: Line) -> Line:
        """Gives the line as a reader will find it: an agent's text may hold what UTF-8 can't."""
        data = json.dumps(msgspec.to_builtins(line), ensure_ascii=False).encode(errors="replace")
        with (self.folder / name).open("ab") as file:
            file.write(data + b"\n")
        return msgspec.json.decode(data, type=type(line))


def _drop_torn_line(path: Path) -> None:
    if path.exists():
        os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
