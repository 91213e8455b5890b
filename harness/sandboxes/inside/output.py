"""Keeps the two ends of a stream of any length."""

from __future__ import annotations

import codecs

CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class Ends:
    def __init__(self, each: int) -> None:
        self._each = each
        self._head = b""
        self._tail = b""
        self._total = 0

    def add(self, chunk: bytes) -> None:
        self._total += len(chunk)
        room = self._each - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-self._each :]

    def text(self) -> tuple[str, int]:
        """The text, and the number of bytes dropped from its middle. No character is cut in two."""
        if self._total == len(self._head) + len(self._tail):
            return (self._head + self._tail).decode(errors="replace"), 0
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        head = decoder.decode(self._head)
        tail = self._tail[:3].lstrip(CONTINUATION_BYTES) + self._tail[3:]
        dropped = self._total - (len(self._head) - len(decoder.getstate()[0])) - len(tail)
        return f"{head}\n[{dropped} bytes dropped]\n{tail.decode(errors='replace')}", dropped
