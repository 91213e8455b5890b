"""One trial's conversation, kept within a number of tokens.

Each part starts with a high guess at its tokens, which the provider's next count corrects. When the parts
outgrow the limit they are cut to half of it at once, so that most requests extend the last and hit its cache.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from math import ceil

import msgspec

from milepost.harness.agents.llm.prompts import prompt
from milepost.harness.agents.llm.turns import Exchange, Result, Turn
from milepost.harness.agents.protocol import Round
from milepost.harness.errors import AgentStoppedError
from milepost.records.record import Stop

# Tokens per byte. Tool output is guessed at 1, which no tokenizer exceeds and columns of digits reach.
_PROSE_RATE = 0.4
_LEAST_RATE = 0.25  # counts below this are not believed: some servers leave out what they cached or cut off
_FRAME_TOKENS = 16  # role markers and ids around a message
_LEAST_RESULT_BYTES = 160
_IMAGE_TOKENS = 5000  # about the most that one takes once it is scaled down; a small window suggests a smaller model


class _Kind(StrEnum):
    PREAMBLE = auto()
    INSTRUCTION = auto()
    OTHER = auto()


@dataclass(eq=False)
class _Part:
    turn: Turn
    kind: _Kind
    size: int  # bytes
    tokens: int
    counted: bool = False


@dataclass
class _Saved:
    parts: list[_Part]
    pinned: list[int]  # by their places in `parts`
    notice: list[_Part]
    preamble: _Part
    limit: int
    prose_rate: float
    milestone: str | None
    dropped_turns: int
    dropped_instructions: int


class Conversation:
    def __init__(self, preamble: str, limit: int) -> None:
        """`preamble` is what every request carries besides its turns: the system prompt and the tools."""
        self._limit = limit
        self._prose_rate = _PROSE_RATE
        self._preamble = self._prose(preamble, _Kind.PREAMBLE)
        self._notice: list[_Part] = []
        self._parts: list[_Part] = []
        self._pinned: list[_Part] = []  # the current instruction, then the latest feedback
        self._milestone: str | None = None
        self._dropped_turns = 0
        self._dropped_instructions = 0

    @property
    def turns(self) -> list[Turn]:
        return [part.turn for part in (*self._notice, *self._parts)]

    def save(self) -> object:
        pinned = [self._parts.index(part) for part in self._pinned]
        sizes, dropped = (self._limit, self._prose_rate), (self._dropped_turns, self._dropped_instructions)
        saved = _Saved(self._parts, pinned, self._notice, self._preamble, *sizes, self._milestone, *dropped)
        return msgspec.to_builtins(saved)

    def load(self, state: object) -> None:
        """Raises `msgspec.ValidationError` for a state of another shape."""
        saved = msgspec.convert(state, _Saved)
        self._parts, self._notice, self._preamble = saved.parts, saved.notice, saved.preamble
        self._pinned = [saved.parts[place] for place in saved.pinned]
        self._limit, self._prose_rate = min(self._limit, saved.limit), saved.prose_rate
        self._milestone = saved.milestone
        self._dropped_turns, self._dropped_instructions = saved.dropped_turns, saved.dropped_instructions

    def result_bytes(self, calls: int) -> int:
        """The room for each result of a reply with this many calls."""
        return max(self._limit // max(4, 2 * calls), _LEAST_RESULT_BYTES)

    def change_preamble(self, preamble: str) -> None:
        if preamble != self._preamble.turn:
            self._preamble = self._prose(preamble, _Kind.PREAMBLE)
            self._mark_moved()

    def begin(self, current: Round) -> None:
        if current.number == 1 or current.milestone != self._milestone:
            self._milestone = current.milestone
            opening = current.message if current.number == 1 else current.instruction
            self._pinned = [self._prose(opening, _Kind.INSTRUCTION)]
            self._parts.append(self._pinned[0])
        if current.number > 1:
            self._pinned[1:] = [self._prose(current.message, _Kind.OTHER)]
            self._parts.append(self._pinned[1])

    def add(self, exchange: Exchange, output_tokens: int | None) -> None:
        reply = _size(json.dumps(exchange.reply.message, ensure_ascii=False))
        reply -= 0 if output_tokens is None else exchange.reply.sealed_bytes
        # Written out again by a chat template, a reply can take more tokens than it took to generate.
        tokens = reply if output_tokens is None else max(ceil(output_tokens * 1.25), ceil(reply * self._prose_rate))
        frames = _FRAME_TOKENS * (2 + 2 * len(exchange.results))
        answer = _answer_size(exchange)
        tokens += frames + answer + self._image_tokens(exchange)
        self._parts.append(_Part(exchange, _Kind.OTHER, reply + answer, tokens))

    def withdraw_images(self, excuse: str) -> None:
        """Makes failures of the latest exchange's images."""
        part, exchange = [(part, part.turn) for part in self._parts if isinstance(part.turn, Exchange)][-1]
        results = (Result(each.call_id, excuse, False) if each.image else each for each in exchange.results)
        part.turn = replace(exchange, results=tuple(results))
        grown = _answer_size(part.turn) - _answer_size(exchange)
        part.size += grown
        part.tokens = max(part.tokens + grown - self._image_tokens(exchange), _answer_size(part.turn))

    def give_up_reasoning(self) -> bool:
        """Gives whether there was any encrypted reasoning left to give up."""
        found = False
        for part in self._parts:
            if isinstance(part.turn, Exchange) and part.turn.reply.sealed_bytes and not part.turn.stale:
                part.turn, found = replace(part.turn, stale=True), True
        return found

    def calibrate(self, prompt_tokens: int) -> None:
        """Takes the provider's count of the turns as they stand, and puts what is new in it down to the new parts."""
        parts = self._all()
        fresh = [part for part in parts if not part.counted]
        unexplained = prompt_tokens - sum(part.tokens for part in parts if part.counted)
        guessed = sum(part.tokens for part in fresh)
        for part in fresh:
            part.tokens = ceil(max(unexplained * part.tokens / guessed, part.size * _LEAST_RATE, 1))
            part.counted = True
        prose = [part for part in parts if isinstance(part.turn, str)]
        rate = sum(part.tokens for part in prose) / sum(part.size for part in prose)
        self._prose_rate = min(max(rate, _PROSE_RATE), 1)

    def tighten(self) -> None:
        """The provider refused the turns as too long, so the real limit is lower than they are."""
        refused = self._tokens()
        # What must be kept gets a try on its own before the agent is stopped.
        needed = sum(part.tokens for part in (self._preamble, *self._pinned)) + _size(prompt("dropped"))
        self._limit = min(max(refused * 2 // 3, needed), refused)

    def fit(self) -> str | None:
        """Brings the turns within the limit. Returns what the model is told, if anything had to go."""
        if self._tokens() < self._limit:
            return None
        self._make_room()
        self._mark_moved()
        if self._tokens() >= self._limit:
            raise AgentStoppedError(
                Stop.CONTEXT,
                f"the instruction, feedback and tools need about {self._tokens():,} tokens, "
                f"and a request may have {self._limit:,}",
            )
        return str(self._notice[0].turn) if self._notice else None

    def _mark_moved(self) -> None:
        for part in self._parts:
            if isinstance(part.turn, Exchange):
                part.turn = replace(part.turn, moved=True)

    def _make_room(self) -> None:
        """Gives up the least useful things first. Earlier instructions still bind, so they outlast old work."""
        latest = [part for part in self._parts if isinstance(part.turn, Exchange)][-1:]
        old = [part for part in self._parts if part not in self._pinned and part not in latest]
        instructions = [part for part in old if part.kind is _Kind.INSTRUCTION]
        self._drop(instructions, lambda: sum(part.tokens for part in instructions) > self._limit // 4)
        self._drop([part for part in old if part.kind is _Kind.OTHER], lambda: self._tokens() > self._limit // 2)
        self._drop(instructions, lambda: self._tokens() > self._limit * 3 // 4)
        for part in latest:
            self._shorten(part)
        self._drop(latest, lambda: self._tokens() >= self._limit)

    def _drop(self, candidates: list[_Part], too_much: Callable[[], bool]) -> None:
        while candidates and too_much():
            part = candidates.pop(0)
            self._parts.remove(part)
            self._dropped_instructions += part.kind is _Kind.INSTRUCTION
            self._dropped_turns += part.kind is _Kind.OTHER
            notice = prompt("dropped").format(turns=self._dropped_turns, instructions=self._dropped_instructions)
            self._notice = [self._prose(notice, _Kind.OTHER)]

    def _shorten(self, part: _Part) -> None:
        exchange = part.turn
        excess = self._tokens() - self._limit + 1
        if excess <= 0 or isinstance(exchange, str) or not exchange.results:
            return
        before = _answer_size(exchange)
        room = max((before - excess) // len(exchange.results), _LEAST_RESULT_BYTES)
        part.turn = replace(exchange, results=tuple(replace(r, text=cut(r.text, room)) for r in exchange.results))
        saved = before - _answer_size(part.turn)
        part.size -= saved
        part.tokens -= saved  # a part that no request has carried yet still has its guess of a token a byte

    def _image_tokens(self, exchange: Exchange) -> int:
        return len(exchange.images) * min(_IMAGE_TOKENS, self.result_bytes(len(exchange.results)))

    def _prose(self, text: str, kind: _Kind) -> _Part:
        return _Part(text, kind, _size(text), ceil(_size(text) * self._prose_rate) + _FRAME_TOKENS)

    def _all(self) -> list[_Part]:
        return [self._preamble, *self._notice, *self._parts]

    def _tokens(self) -> int:
        return sum(part.tokens for part in self._all())


def cut(text: str, room: int) -> str:
    """`text` in at most `room` bytes: its head and its tail, with a count of what lay between."""
    data = text.encode()
    if len(data) <= room:
        return text
    marker = "\n[{} bytes left out to fit the context window]\n"
    half = (room - len(marker.format(len(data)))) // 2
    head, tail = data[:half].decode(errors="ignore"), data[len(data) - half :].decode(errors="ignore")
    return head + marker.format(len(data) - _size(head) - _size(tail)) + tail


def _answer_size(exchange: Exchange) -> int:
    return sum(_size(result.text) for result in exchange.results) + _size(exchange.reminder or "")


def _size(text: str) -> int:
    return len(text.encode())
