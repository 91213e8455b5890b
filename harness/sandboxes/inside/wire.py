"""The executor's end of the line to the harness: one JSON object a line.

What comes in is ASCII alone, so that no engine can mistake it for its detach keys. What goes out may have bytes
`attached` after the line, since encoding them would take longer than carrying them.
"""

from __future__ import annotations

import json
import sys

TYPE_CHECKING = False  # importing `typing` would slow every sandbox's start
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Message = dict[str, Any]

HARNESS_FD = 0
READ_BYTES = 256 * 1024

# Poll can't see into the buffer of sys.stdin. A large `read1` leaves that one empty, and this takes its place.
_pending = bytearray()


class HarnessGone(BaseException):
    """Ends the executor, and the sandbox with it."""


def receive() -> Message:
    searched = 0
    while (end := _pending.find(b"\n", searched)) < 0:
        searched = len(_pending)
        read()
    message: Message = json.loads(_pending[:end])
    del _pending[: end + 1]
    return message


def arrived() -> Iterator[Message]:
    """The messages that have been read whole."""
    while b"\n" in _pending:
        yield receive()


def read() -> None:
    try:
        chunk = sys.stdin.buffer.read1(READ_BYTES)  # type: ignore[union-attr]
    except OSError:
        raise HarnessGone from None
    if not chunk:
        raise HarnessGone
    _pending.extend(chunk)


def send(message: Message, *, more: bool = False, attached: bytes = b"") -> None:
    if attached:
        message = {**message, "attached": len(attached)}
    try:
        sys.stdout.buffer.write(json.dumps(message).encode() + b"\n" + attached)
        if not more:
            sys.stdout.buffer.flush()
    except OSError:
        raise HarnessGone from None
