"""A manual trial's socket. It takes calls on threads of its own, and queues them for the trial's."""

import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from socketserver import ThreadingUnixStreamServer

import msgspec

from milepost.harness.agents.manual.wire import ADDRESS_FILE, MAX_FILE_BYTES, Look, Reply, Request, Standing

POLL_SECONDS = 0.1
PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Call:
    request: Request
    found: Standing  # as the call came in
    connection: socket.socket

    def answer(self, reply: Reply) -> bool:
        """Whether the caller was still there."""
        with self.connection, suppress(OSError):
            self.connection.sendall(msgspec.json.encode(reply) + b"\n")
            return True
        return False


class Desk:
    def __init__(self, folder: Path, standing: Callable[[], Standing]) -> None:
        self._standing = standing
        self._calls: SimpleQueue[Call] = SimpleQueue()
        self._lock = threading.Lock()
        self._closed = False
        # A socket's path may be no longer than 107 bytes, which a run folder or $TMPDIR can be.
        self._private = tempfile.TemporaryDirectory(prefix="milepost-attach-", dir="/tmp", ignore_cleanup_errors=True)
        address = Path(self._private.name, "socket")
        self._server = ThreadingUnixStreamServer(str(address), self._greet)  # type: ignore[arg-type]
        self._server.daemon_threads = True
        self._server.socket.listen()  # the default backlog is 5
        threading.Thread(target=self._server.serve_forever, args=[POLL_SECONDS], daemon=True).start()
        self._address_file = folder / ADDRESS_FILE
        self._address_file.write_text(str(address))

    def take(self) -> Call | None:
        """The next call, if one comes soon."""
        try:
            return self._calls.get(timeout=POLL_SECONDS)
        except Empty:
            return None

    def close(self) -> list[Call]:
        """Gives the calls that were never taken."""
        self._address_file.unlink(missing_ok=True)
        self._server.shutdown()
        self._server.server_close()
        self._private.cleanup()
        with self._lock:
            self._closed = True
            return [self._calls.get() for _ in range(self._calls.qsize())]

    def _greet(self, connection: socket.socket, *_: object) -> None:
        connection.settimeout(PATIENCE_SECONDS)
        try:
            with connection.makefile("rb") as lines:
                request = msgspec.json.decode(lines.readline(2 * MAX_FILE_BYTES), type=Request)
        except (OSError, ValueError, RecursionError):
            return
        call = Call(request, self._standing(), socket.socket(fileno=connection.detach()))
        call.connection.settimeout(PATIENCE_SECONDS)
        with self._lock:
            if self._closed:
                call.connection.close()
            elif isinstance(request, Look):
                call.answer(Reply(trial=call.found))
            else:
                self._calls.put(call)
