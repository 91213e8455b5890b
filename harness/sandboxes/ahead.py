"""Starts the next sandbox while this one is in use, since most of a short one's time goes in starting Python."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from milepost.harness.sandboxes.protocol import Box

Started = TypeVar("Started", bound=Box)

WORTH_IT_AFTER = 3  # of one kind in a row, since the last to be started is wasted


class OneAhead(Generic[Started]):
    """Each is new, and is given out once. Threads may share one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._starter = ThreadPoolExecutor(1)  # it outlives them all: bubblewrap ends with the thread that started it
        self._kind: Hashable = None
        self._in_a_row = 0
        self._next: Future[Started] | None = None

    def take(self, kind: Hashable, start: Callable[[], Started]) -> Started:
        with self._lock:
            if kind != self._kind:
                self._discard()
            self._kind, self._in_a_row = kind, self._in_a_row + 1
            ready, self._next = self._next, self._starter.submit(start) if self._in_a_row >= WORTH_IT_AFTER else None
        return ready.result() if ready else start()

    def close(self) -> None:
        with self._lock:
            self._discard()
        self._starter.shutdown()

    def _discard(self) -> None:
        if self._next and not self._next.exception():
            self._next.result().destroy()
        self._next, self._in_a_row = None, 0
