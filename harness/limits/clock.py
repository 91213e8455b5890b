"""The agent's own time, which runs only while it works."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class Activity:
    share: float = 0  # of the clock's seconds, which activities that overlap divide equally


class Clock:
    """Threads may share one. A wait stops it only while none of the agent's other work goes on."""

    def __init__(self, seconds: float = 0) -> None:
        self._lock = threading.Lock()
        self._banked = seconds
        self._since = time.monotonic()
        self._running = False
        self._waits = 0
        self._activities: set[Activity] = set()

    @property
    def seconds(self) -> float:
        with self._banking():
            return self._banked

    @contextmanager
    def set(self, *, running: bool) -> Iterator[None]:
        with self._banking():
            was_running, self._running = self._running, running
        try:
            yield
        finally:
            with self._banking():
                self._running = was_running

    @contextmanager
    def waiting(self) -> Iterator[None]:
        with self._banking():
            self._waits += 1
        try:
            yield
        finally:
            with self._banking():
                self._waits -= 1

    @contextmanager
    def busy(self, activity: Activity | None = None) -> Iterator[None]:
        activity = activity or Activity()
        with self._banking():
            self._activities.add(activity)
        try:
            yield
        finally:
            with self._banking():
                self._activities.remove(activity)

    def excuse(self, activity: Activity) -> None:
        """For time that turned out not to be the agent's doing."""
        with self._banking():
            self._banked -= activity.share

    @contextmanager
    def _banking(self) -> Iterator[None]:
        with self._lock:
            now = time.monotonic()
            passed = now - self._since if self._running and (self._activities or not self._waits) else 0
            self._banked, self._since = self._banked + passed, now
            for activity in self._activities:
                activity.share += passed / len(self._activities)
            yield
