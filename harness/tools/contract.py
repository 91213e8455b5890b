"""What an agent knows of a task's tool, and what a call gives back."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

import msgspec
from msgspec import Struct


class Permission(StrEnum):
    READ_ONLY = "read-only"
    LOW_RISK_WRITE = "low-risk-write"
    CONTROLLED_EXECUTION = "controlled-execution"
    HIGH_RISK = "high-risk"


class Code(StrEnum):
    """The errors that any call may meet, besides those that its tool declares."""

    UNKNOWN_TOOL = "unknown_tool"
    INVALID_ARGUMENTS = "invalid_arguments"
    RATE_LIMITED = "rate_limited"
    DENIED = "denied"
    TOOL_FAILED = "tool_failed"
    INTERRUPTED = "interrupted"  # only in the log: the agent's work ended before it had a reply


class RateLimit(Struct, frozen=True):
    calls: int
    per: Literal["round", "milestone"]


class Contract(Struct, frozen=True, kw_only=True):
    name: str
    description: str
    permission: Permission
    side_effects: str
    input: dict[str, Any]
    output: dict[str, Any]
    errors: dict[str, str] = {}
    rate_limit: RateLimit | None = None
    seconds: float = 30


_STATUSES: dict[str | None, int] = {
    None: 0,
    Code.UNKNOWN_TOOL: 2,
    Code.INVALID_ARGUMENTS: 2,
    Code.DENIED: 4,
    Code.RATE_LIMITED: 5,
}


@dataclass(frozen=True)
class ToolResult:
    value: Any = None  # fits the tool's output schema, unless there is an error
    error: str | None = None  # its code
    message: str = ""

    @property
    def text(self) -> str:
        return as_json({"error": self.error, "message": self.message} if self.error else self.value)

    @property
    def status(self) -> int:
        """As a command exits with it."""
        return _STATUSES.get(self.error, 1)


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
