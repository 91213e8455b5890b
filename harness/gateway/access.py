"""What one agent may ask of the gateway."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct

from milepost.harness.gateway.endpoint import Endpoint
from milepost.harness.pricing import ServedModel

Positive = Annotated[int, Meta(ge=1, le=10**9)]


class GatewaySettings(Struct, frozen=True, kw_only=True):
    """The settings of every agent that calls a model."""

    other_models: tuple[str, ...] = ()
    hosted_tools: tuple[str, ...] = ()
    max_output: Positive | None = None
    retries: Annotated[int, Meta(ge=0, le=10**9)] = 6
    timeout: Positive = 900
    max_repeats: Positive = 20


@dataclass(frozen=True)
class Route:
    """A model, and where calls to it go."""

    provider: str
    model: str
    endpoint: Endpoint

    def __reduce__(self) -> tuple[type["Route"], tuple[str, str, Endpoint]]:
        """Without `served`, which depends on the address."""
        return Route, (self.provider, self.model, self.endpoint)

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    @cached_property
    def served(self) -> ServedModel:
        return ServedModel(self.name, self.endpoint.base_url)


class ResultPatterns(Struct, frozen=True, kw_only=True):
    """How to read a program's tool results, which OpenAI's APIs carry as bare text. Each is a regular expression."""

    failed: str | None = None
    noise: str | None = None  # what differs between two results that say the same, such as a time


@dataclass(frozen=True)
class Access:
    routes: tuple[Route, ...] = ()
    settings: GatewaySettings = field(default_factory=GatewaySettings)
    results: ResultPatterns = field(default_factory=ResultPatterns)
    logs_own_tools: bool = False  # a built-in loop sees how each call went, so the gateway need not infer it
