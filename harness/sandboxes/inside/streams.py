"""Carries many connections over the one line. The harness and the executor each have one end of this.

A message names its `stream`, and holds one of:

- `data`: bytes for the other end to write. At most a window of them is on the way, so no buffer grows.
- `room`: so many of those have been written.
- `end`: no more data will come.
- `done`: no more will be written, as all has been or nobody reads. Said by both ends, it closes the stream.
"""

from __future__ import annotations

import select
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from socket import socket

    from milepost.harness.sandboxes.inside.wire import Message

MAX_STREAMS = 64
WINDOW_BYTES = 512 * 1024
CHUNK_BYTES = 128 * 1024
SHUT_WR = 1


class Streams:
    def __init__(self, send: Callable[[Message], None]) -> None:
        self._send = send
        self._open: dict[int, _Stream] = {}

    @property
    def full(self) -> bool:
        return len(self._open) >= MAX_STREAMS

    def add(self, number: int, connection: socket) -> None:
        connection.setblocking(False)
        self._open[number] = _Stream(connection, lambda message: self._send({"stream": number, **message}))

    def refuse(self, number: int) -> None:
        self._send({"stream": number, "end": True})
        self._send({"stream": number, "done": True})

    def hear(self, message: Message) -> None:
        if stream := self._open.get(message["stream"]):
            stream.hear(message)
            self._sweep(message["stream"])

    def interests(self, *, reading: bool = True) -> Iterator[tuple[int, int, int]]:
        """The number, descriptor and poll events of each stream that waits for its socket."""
        for number, stream in self._open.items():
            if events := select.POLLIN * (reading and stream.may_read) | select.POLLOUT * bool(stream.unwritten):
                yield number, stream.connection.fileno(), events

    def move(self, number: int) -> None:
        """Moves what can be moved without waiting."""
        if stream := self._open.get(number):
            stream.write()
            stream.read()
            self._sweep(number)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].connection.close()

    def _sweep(self, number: int) -> None:
        if self._open[number].finished:
            self._open.pop(number).connection.close()


class _Stream:
    def __init__(self, connection: socket, send: Callable[[Message], None]) -> None:
        self.connection = connection
        self.unwritten = bytearray()
        self._send = send
        self._room = WINDOW_BYTES
        self._written = 0  # since room was last made
        self._said_end = self._heard_end = self._said_done = self._heard_done = False

    @property
    def may_read(self) -> bool:
        return self._room > 0 and not (self._said_end or self._heard_done)

    @property
    def finished(self) -> bool:
        return self._said_done and self._heard_done

    def hear(self, message: Message) -> None:
        self._room += message.get("room", 0)
        self._heard_end |= "end" in message
        self._heard_done |= "done" in message
        if "data" in message and not self._said_done:
            self.unwritten += message["data"]
        self.write()

    def read(self) -> None:
        if not self.may_read:
            return
        try:
            chunk = self.connection.recv(min(self._room, CHUNK_BYTES))
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        self._room -= len(chunk)
        self._said_end = not chunk
        self._send({"data": chunk} if chunk else {"end": True})

    def write(self) -> None:
        try:
            count = self.connection.send(self.unwritten) if self.unwritten else 0
        except BlockingIOError:
            return
        except OSError:
            count, self._heard_end = 0, True
            self.unwritten.clear()
        del self.unwritten[:count]
        self._written += count
        if self._written >= WINDOW_BYTES // 2:
            self._send({"room": self._written})
            self._written = 0
        if self._heard_end and not (self.unwritten or self._said_done):
            with suppress(OSError):
                self.connection.shutdown(SHUT_WR)
            self._said_done = True
            self._send({"done": True})
