"""The port on the sandbox's own loopback whose connections lead to the harness."""

from __future__ import annotations

import select
from binascii import a2b_base64

from milepost.harness.sandboxes.inside.streams import Streams
from milepost.harness.sandboxes.inside.wire import send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from milepost.harness.sandboxes.inside.wire import Message

HOST = "127.0.0.1"
BACKLOG = 1024  # where connections wait while every stream is taken


class Port:
    def __init__(self, preferred: int) -> None:
        import socket  # most sandboxes never need it

        try:
            self._server = socket.create_server((HOST, preferred), backlog=BACKLOG)
        except OSError:  # a daemon has taken it
            self._server = socket.create_server((HOST, 0), backlog=BACKLOG)
        self._server.setblocking(False)
        self._no_delay = socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        self._opened = 0
        self.number: int = self._server.getsockname()[1]
        self.url = f"http://{HOST}:{self.number}"
        self._streams = Streams(lambda message: send(message, attached=message.pop("data", b"")))

    def hear(self, message: Message) -> None:
        self._streams.hear({**message, "data": a2b_base64(message.get("data", ""))})

    def interests(self) -> Iterator[tuple[int, int, Callable[[int], object]]]:
        """Each descriptor that is waited for now, with its poll events and its handler."""
        for number, fd, events in self._streams.interests():
            yield fd, events, lambda _, number=number: self._streams.move(number)  # type: ignore[misc]
        if not self._streams.full:
            yield self._server.fileno(), select.POLLIN, self._accept

    def close(self) -> None:
        self._server.close()
        self._streams.close()

    def _accept(self, _: int) -> None:
        try:
            connection = self._server.accept()[0]
            connection.setsockopt(*self._no_delay)
        except OSError:  # the client gave up
            return
        self._opened += 1
        send({"open": self._opened})
        self._streams.add(self._opened, connection)
