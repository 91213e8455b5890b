"""What the loop needs from a provider's protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from milepost.harness.agents.llm.turns import Json, Reply, Turn


@dataclass(frozen=True)
class Request:
    system: str
    tools: Sequence[Json]  # each with a name, a description and parameters
    turns: Sequence[Turn]
    max_output: int


class Wire(Protocol):
    def write(self, request: Request) -> Json: ...

    def reply(self, body: Json) -> Reply:
        """Raises `msgspec.ValidationError` if `body` is not a reply."""
