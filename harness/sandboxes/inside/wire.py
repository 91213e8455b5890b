"""The executor's end of the line to the harness: one JSON object a line.

The line carries ASCII alone, so that no engine can mistake a file's bytes for its detach keys.
"""

from __future__ import annotations

import json
import sys

TYPE_CHECKING = False  # importing `typing` would slow every sandbox's start
if TYPE_CHECKING:
    from typing import Any

    Message = dict[str, Any]


class HarnessGone(BaseException):
    """Ends the executor, and the sandbox with it."""


def receive() -> Message:
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        raise HarnessGone
    message: Message = json.loads(line)
    return message


def send(message: Message, *, more: bool = False) -> None:
    try:
        sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
        if not more:
            sys.stdout.buffer.flush()
    except OSError:
        raise HarnessGone from None
