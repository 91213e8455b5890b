"""How much a model can read at once, and how that is shared between the request and the reply."""

import asyncio
from dataclasses import dataclass

import msgspec
from msgspec import Struct

from milepost.harness.agents.llm.settings import Settings
from milepost.harness.agents.llm.wire import CONNECT_SECONDS, StatusError, TransportError, Wire
from milepost.harness.pricing import ServedModel

ASSUMED_WINDOW = 32768
REQUEST_PERCENT = 60
_DEFAULT_OUTPUT_CAP = 32000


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


def find_window(settings: Settings, model: ServedModel, wire: Wire) -> Window:
    warnings = []
    tokens = settings.window or model.listed_window() or _ask_server(settings.model, wire)
    if tokens is None:
        tokens = ASSUMED_WINDOW
        warnings.append(
            f"The context window of {settings.name} is not known, so {tokens:,} tokens is assumed. "
            f"Give the real one, as in llm:{settings.name},window=N."
        )
    request = tokens * REQUEST_PERCENT // 100
    output = settings.max_output or min(tokens // 8, _DEFAULT_OUTPUT_CAP)
    if output > tokens - request:
        output = tokens - request
        warnings.append(f"max_output of {settings.name} is lowered to {output:,}, to fit its {tokens:,}-token window.")
    return Window(request, output, tuple(warnings))


def _ask_server(model: str, wire: Wire) -> int | None:
    try:
        answer = asyncio.run(asyncio.wait_for(wire.list_models(), CONNECT_SECONDS))
        listing = msgspec.json.decode(answer, type=_Listing)
    except (StatusError, TransportError, TimeoutError, msgspec.DecodeError, UnicodeDecodeError):
        return None  # the listing is optional; a server that is down is reported by the first trial
    return next((listed.window for listed in listing.data if listed.id == model), None)
