"""A manual trial's socket. It takes calls on threads of its own, and queues them for the trial's."""

import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue

from milepost.harness.agents.manual.wire import Look, Reply, Request, Standing
from milepost.harness.hatch import Hatch, tell
from milepost.records.run_folder import ATTACH_FILE

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Call:
    request: Request
    found: Standing  # as the call came in
    connection: socket.socket

    def answer(self, reply: Reply) -> bool:
        """Whether the caller was still there."""
        with self.connection:
            return tell(self.connection, reply)


class Desk:
    def __init__(self, folder: Path, standing: Callable[[], Standing]) -> None:
        self._standing = standing
        self._calls: SimpleQueue[Call] = SimpleQueue()
        self._lock = threading.Lock()
        self._closed = False
        self._hatch = Hatch(folder.parents[1], folder / ATTACH_FILE, Request, self._greet)

    def take(self) -> Call | None:
        """The next call, if one comes soon."""
        try:
            return self._calls.get(timeout=POLL_SECONDS)
        except Empty:
            return None

    def close(self) -> list[Call]:
        """Gives the calls that were never taken."""
        self._hatch.close()
        with self._lock:
            self._closed = True
            return [self._calls.get() for _ in range(self._calls.qsize())]

    def _greet(self, request: Request, connection: socket.socket) -> None:
        call = Call(request, self._standing(), connection)
        with self._lock:
            if self._closed:
                call.connection.close()
            elif isinstance(request, Look):
                call.answer(Reply(trial=call.found))
            else:
                self._calls.put(call)
