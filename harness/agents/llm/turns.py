"""A conversation's parts, in terms that every wire shares."""

from dataclasses import dataclass
from enum import StrEnum, auto

from milepost.harness.gateway.apis.api import Json, ToolCall


class Ending(StrEnum):
    COMPLETE = auto()
    CUT_OFF = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str
    calls: tuple[ToolCall, ...]
    ending: Ending
    message: Json | None  # to send back, with the provider's own fields; None if there is nothing in it
    sealed_bytes: int = 0  # of the message: encrypted reasoning, whose size says little of its tokens


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class Result:
    call_id: str
    text: str
    successful: bool
    image: Image | None = None


@dataclass(frozen=True)
class Exchange:
    """A reply and our answer to it. They are kept or dropped together, so a call never loses its result."""

    reply: Reply
    results: tuple[Result, ...] = ()
    reminder: str | None = None  # for a reply with no call
    moved: bool = False  # what came before it has changed since the model wrote it
    stale: bool = False  # the provider can no longer decrypt its reasoning

    @property
    def images(self) -> list[Image]:
        return [result.image for result in self.results if result.image]


Turn = str | Exchange  # text is the user's
