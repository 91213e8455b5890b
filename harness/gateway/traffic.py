"""What all of a run's trials know of one model: when it may be called, and how it has been answering."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from milepost.records.events import BoundsWidened, Event, ModelCalled

BREAKER_CALLS = 3


@dataclass
class Pace:
    """Spaces out the requests to one provider."""

    per_minute: float | None
    next_at: float = 0

    def take_turn(self) -> None:
        self.next_at = time.monotonic() + (60 / self.per_minute if self.per_minute else 0)


@dataclass
class Traffic:
    pace: Pace
    has_answered: bool = False
    in_flight: int = 0
    quiet_until: float = 0  # it asked one trial to back off, so all do
    given_up: int = 0  # calls in a row that ran out of retries
    longest_reply: int = 0
    wants_newer_cap: bool = False  # it turned `max_tokens` down, as OpenAI's models do under any name
    # The most by which its counts have passed our bounds, as with a server that adds a long prompt of its own.
    extra_prompt: int = 0
    extra_output: int = 0

    def recalling(self, model: str, earlier: Iterable[Event]) -> Self:
        for event in earlier:
            if isinstance(event, ModelCalled) and event.model == model and event.tokens:
                self.longest_reply = max(self.longest_reply, event.tokens.output)
            elif isinstance(event, BoundsWidened) and event.model == model:
                self.extra_prompt = max(self.extra_prompt, event.extra_prompt)
                self.extra_output = max(self.extra_output, event.extra_output)
        return self


@dataclass
class Changes:
    """Wakes the calls that wait for room."""

    _event: asyncio.Event = field(default_factory=asyncio.Event)

    def announce(self) -> None:
        self._event.set()
        self._event = asyncio.Event()

    async def wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._event.wait(), seconds)
