"""The agent's own time, which runs only while it works."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self) -> None:
        self._banked = 0.0
        self._since: float | None = None

    @property
    def seconds(self) -> float:
        return self._banked + (0 if self._since is None else time.monotonic() - self._since)

    @contextmanager
    def set(self, *, running: bool) -> Iterator[None]:
        was_running = self._since is not None
        self._switch(running)
        try:
            yield
        finally:
            self._switch(was_running)

    def put_back(self, seconds: float) -> None:
        self._banked -= seconds

    def _switch(self, running: bool) -> None:
        self._banked = self.seconds
        self._since = time.monotonic() if running else None
