"""A socket by which a run's own user reaches it from another terminal: a line of JSON each way on a connection."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from socketserver import ThreadingUnixStreamServer
from typing import Any, TypeVar

import msgspec

from milepost.harness.owner import SHORT_TEMPORARY, Owner

POLL_SECONDS = 0.05
PATIENCE_SECONDS = 30
MAX_REQUEST_BYTES = 32 * 1024**2

Heard = TypeVar("Heard")


class Hatch:
    """`serve` is given each request on a thread of its own, with the connection, which it must close."""

    def __init__(
        self, run: Path, address_file: Path, requests: Any, serve: Callable[[Any, socket.socket], None]
    ) -> None:
        self._address_file = address_file.absolute()
        self._requests = requests
        self._serve = serve
        self._private = Owner.of(run).temporary_folder(SHORT_TEMPORARY)
        address = Path(self._private.name, _identity(address_file.parent))
        self._server = ThreadingUnixStreamServer(str(address), self._greet)  # type: ignore[arg-type]
        self._server.daemon_threads = True
        self._server.socket.listen()  # the default backlog is 5
        address_file.write_text(str(address))
        threading.Thread(target=self._server.serve_forever, args=[POLL_SECONDS], daemon=True).start()

    def close(self) -> None:
        self._address_file.unlink(missing_ok=True)
        with suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)  # wakes its thread
        self._server.shutdown()
        self._server.server_close()
        self._private.cleanup()

    def _greet(self, connection: socket.socket, *_: object) -> None:
        connection.settimeout(PATIENCE_SECONDS)
        try:
            with connection.makefile("rb") as lines:
                request = msgspec.json.decode(lines.readline(MAX_REQUEST_BYTES), type=self._requests)
        except (OSError, ValueError, RecursionError):
            return
        connection = socket.socket(fileno=connection.detach())
        connection.settimeout(PATIENCE_SECONDS)
        self._serve(request, connection)


def dial(address_file: Path, request: object, seconds: float | None = None) -> socket.socket:
    """Raises `PermissionError` if it is another user's, and another `OSError` or `ValueError` if nobody is there."""
    address = Path(address_file.read_text())
    if address.name != _identity(address_file.parent):
        raise ConnectionRefusedError  # the folder is a copy, and the socket is the original's
    if address.stat().st_uid != os.getuid():
        raise PermissionError
    line = socket.socket(socket.AF_UNIX)
    try:
        line.settimeout(seconds)
        line.connect(str(address))
        line.sendall(msgspec.json.encode(request) + b"\n")
    except BaseException:
        line.close()
        raise
    return line


def tell(connection: socket.socket, reply: object) -> bool:
    """Gives whether the caller was still there."""
    with suppress(OSError):
        connection.sendall(msgspec.json.encode(reply) + b"\n")
        return True
    return False


def hear(line: socket.socket, kind: type[Heard]) -> Heard:
    with line.makefile("rb") as lines:
        return msgspec.json.decode(lines.readline(), type=kind)


def _identity(folder: Path) -> str:
    facts = folder.stat()
    return f"{facts.st_dev}-{facts.st_ino}"
