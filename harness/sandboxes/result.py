"""What comes back from a command."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CommandResult:
    status: int  # as a shell gives it: 128 + N after signal N
    output: str  # stdout and stderr as they came; past the limit, the head, a count of dropped bytes and the tail
    dropped_bytes: int
    timed_out: bool
    seconds: float
    report: bytes = b""  # what a check wrote to $MILEPOST_RESULT
