"""Keeps `--jobs` trials at work. One that waits for a person gives up its seat meanwhile."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

MAX_WAITING = 16  # each still holds a sandbox


class Seats:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._changed = threading.Condition()
        self._open: set[str] = set()
        self._waits: Counter[str] = Counter()

    def take(self, trial: str) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._open) - min(len(+self._waits), MAX_WAITING) < self._jobs)
            self._open.add(trial)

    def leave(self, trial: str) -> None:
        with self._changed:
            self._open.remove(trial)
            self._changed.notify_all()

    def wait_until_empty(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._open)

    @contextmanager
    def standing_aside(self, trial: str) -> Iterator[None]:
        """It comes back at once, even if that makes one too many: a person's answer is not kept waiting."""
        with self._changed:
            self._waits[trial] += 1
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._waits -= Counter([trial])
