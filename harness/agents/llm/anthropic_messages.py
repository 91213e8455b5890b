"""Anthropic's Messages."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec
from msgspec import Struct

from milepost.harness.agents.llm.settings import Settings
from milepost.harness.agents.llm.turns import Ending, Exchange, Image, Reply, Turn
from milepost.harness.agents.llm.wire import Request
from milepost.harness.gateway.apis import MESSAGES
from milepost.harness.gateway.apis.api import Json, ToolCall

_ENDINGS = {"max_tokens": Ending.CUT_OFF, "model_context_window_exceeded": Ending.CUT_OFF, "refusal": Ending.REFUSED}
_THINKING = ("thinking", "redacted_thinking")
_CACHED = {"cache_control": {"type": "ephemeral"}}


class _Message(Struct):
    content: list[Json]
    stop_reason: str | None = None


class _Block(Struct):
    type: str
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


@dataclass(frozen=True)
class AnthropicMessages:
    settings: Settings
    api = MESSAGES

    def write(self, request: Request) -> Json:
        body: Json = {
            "system": [_text(request.system) | _CACHED],
            "messages": _messages(request.turns),
            "tools": [_tool(**tool) for tool in request.tools],
            "max_tokens": request.max_output,
        }
        if self.settings.effort:
            body["output_config"] = {"effort": self.settings.effort}
        if self.settings.thinking:
            body["thinking"] = {"type": self.settings.thinking}
        return body

    def reply(self, body: Json) -> Reply:
        said = msgspec.convert(body, _Message)
        blocks = msgspec.convert(said.content, list[_Block])
        text = "\n".join(block.text for block in blocks if block.text.strip())
        calls = tuple(
            ToolCall(block.id, block.name, json.dumps(block.input, ensure_ascii=False))
            for block in blocks
            if block.type == "tool_use"
        )
        # The API may write a blank text block, but does not accept one.
        kept = [
            raw for raw, block in zip(said.content, blocks, strict=True) if block.type != "text" or block.text.strip()
        ]
        return Reply(
            text,
            reasoning="\n".join(block.thinking for block in blocks if block.thinking),
            calls=calls,
            ending=_ENDINGS.get(said.stop_reason or "", Ending.COMPLETE),
            message={"role": "assistant", "content": kept} if text or calls else None,
        )


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _image(image: Image) -> Json:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}


def _tool(name: str, description: str, parameters: Json) -> Json:
    return {"name": name, "description": description, "input_schema": parameters}


def _messages(turns: Sequence[Turn]) -> list[Json]:
    blocks = (pair for turn in turns for pair in ([("user", _text(turn))] if isinstance(turn, str) else _blocks(turn)))
    messages: list[Json] = [
        {"role": role, "content": [block for _, block in pairs]} for role, pairs in groupby(blocks, itemgetter(0))
    ]
    # The last mark writes the cache. The one before finds the last request's, however many blocks lie between.
    for message in messages[-1:-4:-2]:
        message["content"][-1] = message["content"][-1] | _CACHED
    return messages


def _blocks(exchange: Exchange) -> Iterator[tuple[str, Json]]:
    for block in exchange.reply.message["content"] if exchange.reply.message else ():
        # A thinking block is signed for the conversation before it, and is refused once that has changed.
        if not (exchange.moved and block["type"] in _THINKING):
            yield "assistant", block
    for result in exchange.results:
        content = [_text(result.text), _image(result.image)] if result.image else result.text
        outcome = {"tool_use_id": result.call_id, "content": content, "is_error": not result.successful}
        yield "user", {"type": "tool_result", **outcome}
    if exchange.reminder:
        yield "user", _text(exchange.reminder)
