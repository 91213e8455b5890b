"""What the loop needs from a provider's protocol."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from ssl import SSLContext
from typing import Protocol

from milepost.harness.agents.llm.turns import Json, Reply, Turn
from milepost.harness.pricing import Usage

CONNECT_SECONDS = 10
_thread = threading.local()


@dataclass(frozen=True)
class Request:
    system: str
    tools: Sequence[Json]  # each with a name, a description and parameters
    turns: Sequence[Turn]
    max_output: int


class StatusError(Exception):
    """The server turned the request down, so it bills nothing."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str]) -> None:
        super().__init__(status)
        self.status = status
        self.body = body
        self.headers = headers


class TransportError(Exception):
    """No usable answer came. A request that arrived may have been billed all the same."""

    def __init__(self, detail: str, *, arrived: bool) -> None:
        super().__init__(detail)
        self.arrived = arrived

    @classmethod
    def caused_by(cls, cause: BaseException) -> "TransportError":
        import httpx2

        unsent = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
        return cls(str(cause) or type(cause).__name__, arrived=not unsent)


class Wire(Protocol):
    """Its requests are coroutines so that a deadline can cancel them: a socket's timeout restarts with each byte."""

    async def send(self, request: Request) -> bytes:
        """Tries once. Raises `StatusError` or `TransportError`."""

    async def list_models(self) -> bytes: ...

    def usage(self, body: Json) -> Usage | None: ...

    def reply(self, body: Json) -> Reply:
        """Raises `msgspec.ValidationError` if `body` is not a reply."""


def tls_context() -> SSLContext:
    """The SDKs' own default, kept for each thread: loading certificates for every request is slow."""
    import httpx2

    if not hasattr(_thread, "tls"):
        _thread.tls = httpx2.create_ssl_context()
    context: SSLContext = _thread.tls
    return context
