"""What the gateway needs to know of a provider's API, in terms that all of them share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from msgspec import Struct

from milepost.harness.pricing import Terms, Usage

Json = dict[str, Any]


UNSPECIFIED = "unspecified"  # the category of a refusal that names none


class MalformedRequestError(Exception):
    """The request can't be metered as it stands. The message names the field."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # as the model wrote them, which may not be JSON


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    text: str
    failed: bool | None  # None where the API has no way to say


class Part(Struct, frozen=True):
    """A piece of a prompt: the instructions, the tools, or one message."""

    fingerprint: int  # the same for the same content
    most_tokens: int | None  # None where its size says nothing of its tokens, as with a PDF


@dataclass(frozen=True)
class Request:
    model: str
    parts: Sequence[Part]
    stream: bool = False
    max_output: int | None = None
    least_output: int = 1  # the provider refuses a cap below this
    choices: int = 1  # how many replies it asks for, each up to the cap
    continues: str | None = None  # an earlier reply that the provider holds, and adds to the prompt
    hosted: tuple[str, ...] = ()  # what it asks the provider to do or fetch besides reply, such as `web_search`
    tools: Mapping[str, Json | None] = field(default_factory=dict)  # each one's schema; None takes any text
    results: Sequence[ToolResult] = ()  # those that came after the model last spoke
    terms: Terms = field(default_factory=Terms)  # the dearest on which it could be served


@dataclass(frozen=True)
class Reply:
    usage: Usage | None  # None unless the provider gave its final count
    id: str | None = None
    text: str = ""
    reasoning: str = ""
    calls: Sequence[ToolCall] = ()
    hosted_calls: Mapping[str, int] = field(default_factory=dict)  # by the names in `Request.hosted`
    refusal: str | None = None  # its category, where the API marks the reply as one
    cut_off: bool = False  # at the cap on its output
    failure: str | None = None  # why this is not a whole reply: an error in its place, or a stream that stopped short
    begun: bool = False  # the model set to work, though there may be nothing to show for it

    @property
    def has_output(self) -> bool:
        return bool(self.begun or self.text or self.reasoning or self.calls)


class Api(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def path(self) -> str:
        """Where it is served, below the base URL as that provider's SDK takes it."""

    def read_request(self, body: Json) -> Request:
        """Raises `MalformedRequestError`, and nothing else, whatever `body` holds."""

    def prepare(self, body: Json, max_output: int | None) -> Json:
        """A copy to send on: asking for usage, and with its cap, at most `max_output`, where it will be heeded."""

    def read_reply(self, body: Json) -> Reply:
        """Never raises."""

    def read_stream(self, events: Sequence[Json]) -> Reply:
        """Takes each event's data. Never raises."""

    def failure_in(self, event: Json) -> str | None:
        """The provider's error, code and all, if this event is one."""

    def is_cut_off(self, reply: Reply, cap: int | None) -> bool:
        """Whether the reply stopped at `cap`, the one that was sent."""

    def was_added(self, body: Json, event: Json) -> bool:
        """Whether the event is there only because `prepare` asked for it. `body` is the caller's own request."""

    def error(self, status: int, message: str) -> Json:
        """An error as this API's clients expect one."""
