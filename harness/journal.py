"""A trial's events and transcript, written as they happen."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from milepost.records.events import Event, LoggedEvent, TranscriptEntry

Line = TypeVar("Line", LoggedEvent, TranscriptEntry)


class Journal:
    def __init__(self, folder: Path, on_event: Callable[[Event], None]) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self.events: list[LoggedEvent] = []
        self._on_event = on_event
        self._began = time.monotonic()

    def log(self, event: Event) -> None:
        self.events.append(self._append("events.jsonl", LoggedEvent(at=self._now(), event=event)))
        self._on_event(event)

    def transcribe(self, role: Literal["system", "supervisor", "agent", "tool"], text: str) -> None:
        self._append("transcript.jsonl", TranscriptEntry(at=self._now(), role=role, text=text))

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
