"""What the loop needs from a provider's protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from milepost.harness.agents.llm.turns import Exchange, Reply, Turn
from milepost.harness.gateway.apis.api import Api, Json


@dataclass(frozen=True)
class Request:
    system: str
    tools: Sequence[Json]  # each with a name, a description and parameters
    turns: Sequence[Turn]
    max_output: int

    @property
    def has_new_images(self) -> bool:
        exchanges = [turn for turn in self.turns if isinstance(turn, Exchange)]
        return bool(exchanges and exchanges[-1].images)


class Wire(Protocol):
    @property
    def api(self) -> Api: ...

    def write(self, request: Request) -> Json: ...

    def reply(self, body: Json) -> Reply:
        """Raises `msgspec.ValidationError` if `body` is not a reply."""
