"""What is asked of a sandbox."""

import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Command:
    """While `on_call` waits, `connect` and `stop` are called from another thread."""

    argv: Sequence[str]
    seconds: float
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    report: bool = False  # whether to open $MILEPOST_RESULT
    on_call: Callable[[str], str] | None = None  # answers each line sent to $MILEPOST_SOCKET
    connect: Callable[[], socket.socket] | None = None  # gives the far end of each connection to $MILEPOST_GATEWAY
    stop: Callable[[], bool] | None = None  # asked ten times a second; true ends the command as a time-out does
