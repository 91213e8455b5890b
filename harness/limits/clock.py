"""The agent's own time, which runs only while it works."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    """Threads may share one. Waits that overlap are excused once."""

    def __init__(self, seconds: float = 0) -> None:
        self._lock = threading.Lock()
        self._banked = seconds
        self._since = time.monotonic()
        self._holds = 1  # it stands still between rounds

    @property
    def seconds(self) -> float:
        with self._lock:
            return self._bank()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._hold(-1)
        try:
            yield
        finally:
            self._hold(1)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self._hold(1)
        try:
            yield
        finally:
            self._hold(-1)

    def put_back_to(self, seconds: float) -> None:
        """For time that turned out not to be the agent's doing."""
        with self._lock:
            self._banked = min(self._bank(), seconds)

    def _hold(self, change: int) -> None:
        with self._lock:
            self._bank()
            self._holds += change

    def _bank(self) -> float:
        now = time.monotonic()
        self._banked += 0 if self._holds else now - self._since
        self._since = now
        return self._banked
