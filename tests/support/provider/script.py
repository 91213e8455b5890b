"""The steps that a script is made of."""

import threading
from dataclasses import dataclass, field
from enum import Enum, auto

PROTOCOLS = ("openai", "anthropic")
MODEL = "scripted"
KEY = "dummy-key-0123456789"


@dataclass(frozen=True)
class Say:
    """A reply. Each call is a name (`namespace.name` in Responses) and its arguments; text is sent as it is."""

    text: str = ""
    calls: tuple[tuple[str, dict | str], ...] = ()
    thinking: str = ""
    ending: str = "complete"  # or "cut_off", "refused"
    usage: dict | bool = True  # True counts the request; False reports nothing, but is billed all the same
    seconds: float = 0  # how long it takes
    output_tokens: int | None = None  # in place of the count of its words; either way it is cut off at the cap
    reasoning_tokens: int = 0  # of the output
    cache_read: int = 0  # of the prompt, as far as that goes
    cache_write: int = 0  # of the rest of the prompt
    searches: int = 0  # web searches that the provider ran, in Responses and Messages
    gate: threading.Event | None = None  # holds a stream midway, or a whole reply, until it is set
    breaks: str | None = None  # midway, a stream can "hang_up", send an "error", or "end" as if it were whole


@dataclass(frozen=True)
class Fail:
    """With status 200, the error comes inside the reply or the stream."""

    status: int
    message: str = "scripted failure"
    headers: dict[str, str] = field(default_factory=lambda: {"Retry-After": "0"})
    code: str | None = None
    after: tuple[dict, ...] = ()  # a stream's events before the error

    @property
    def error(self) -> dict:
        return {"type": "api_error", "message": self.message} | ({"code": self.code} if self.code else {})


class Fault(Enum):
    HANG_UP = auto()
    TRICKLE = auto()  # a reply that never ends, but never falls silent
    WEB_PAGE = auto()
    HALF_A_BODY = auto()


Step = Say | Fail | Fault


def call(name: str, /, **arguments) -> Say:
    return Say(calls=((name, arguments),))


def submit(*risks: str, done: bool = True) -> Say:
    return call("submit", done=done, risks=list(risks))
