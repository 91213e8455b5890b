"""How much a model can read at once, and how that is shared between the request and the reply."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
from msgspec import Struct

from milepost.harness.agents.llm.settings import Settings
from milepost.harness.gateway.access import Route
from milepost.harness.gateway.admission import usual_output_cap
from milepost.harness.gateway.upstream import list_models

ASSUMED_WINDOW = 32768
REQUEST_PERCENT = 60


@dataclass(frozen=True)
class Window:
    request_tokens: int
    output_tokens: int
    warnings: tuple[str, ...]


class _Meta(Struct):
    n_ctx: int | None = None  # llama.cpp. Its n_ctx_train is not what the server was started with


class _Listed(Struct):
    id: str
    max_input_tokens: int | None = None  # Anthropic
    max_model_len: int | None = None  # vLLM
    context_length: int | None = None
    context_window: int | None = None
    meta: _Meta | None = None

    @property
    def window(self) -> int | None:
        stated = (self.max_input_tokens, self.max_model_len, self.context_length, self.context_window)
        return min((size for size in (*stated, (self.meta or _Meta()).n_ctx) if size and size > 0), default=None)


class _Listing(Struct):
    data: list[_Listed]


@dataclass
class Windows:
    """Found when first needed, so that every trial of a run gets the same."""

    settings: Settings
    routes: Sequence[Route]

    @cached_property
    def by_route(self) -> dict[Route, Window]:
        return {route: find_window(self.settings, route) for route in self.routes}

    def warnings(self) -> list[str]:
        return [warning for window in self.by_route.values() for warning in window.warnings]


def find_window(settings: Settings, route: Route) -> Window:
    warnings = []
    tokens = settings.window or route.served.listed_window() or _ask_server(route)
    if tokens is None:
        tokens = ASSUMED_WINDOW
        warnings.append(
            f"The context window of {route.name} is not known, so {tokens:,} tokens is assumed. "
            f"Give the real one, as in {route.name},window=N."
        )
    request = tokens * REQUEST_PERCENT // 100
    output = settings.max_output or usual_output_cap(tokens)
    if output > tokens - request:
        output = tokens - request
        warnings.append(f"max_output of {route.name} is lowered to {output:,}, to fit its {tokens:,}-token window.")
    return Window(request, output, tuple(warnings))


def _ask_server(route: Route) -> int | None:
    try:
        listing = msgspec.convert(asyncio.run(list_models(route.endpoint)), _Listing)
    except msgspec.ValidationError:
        return None  # the listing is optional; a server that is down is reported by the first trial
    return next((listed.window for listed in listing.data if listed.id == route.model), None)
