"""Chat Completions, as most servers speak it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from milepost.harness.agents.llm.openai_calls import mended, parsable
from milepost.harness.agents.llm.settings import Settings
from milepost.harness.agents.llm.turns import Ending, Image, Reply, Turn
from milepost.harness.agents.llm.wire import Request
from milepost.harness.gateway.apis import CHAT
from milepost.harness.gateway.apis.api import Json, ToolCall

_ENDINGS = {"length": Ending.CUT_OFF, "content_filter": Ending.REFUSED}
_NOT_SENT_BACK = ("annotations", "audio", "function_call", "refusal", "tool_calls")


class _Choice(Struct):
    message: Json
    finish_reason: str | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]


class _Message(Struct):
    content: str | list[Json] | None = None
    refusal: str | None = None
    reasoning_content: Any = None
    reasoning: Any = None
    tool_calls: list[Json] | None = None


class _Function(Struct):
    name: str | None = None
    arguments: Any = None


@dataclass(frozen=True)
class OpenAIChat:
    settings: Settings
    api = CHAT

    def write(self, request: Request) -> Json:
        body: Json = {
            "messages": [{"role": "system", "content": request.system}, *_messages(request.turns)],
            "tools": [{"type": "function", "function": tool} for tool in request.tools],
            "max_completion_tokens": request.max_output,  # the gateway moves it to where the server looks
        }
        if self.settings.effort:
            body["reasoning_effort"] = self.settings.effort
        return body

    def reply(self, body: Json) -> Reply:
        choice = msgspec.convert(body, _Completion).choices[0]
        said = msgspec.convert(choice.message, _Message)
        if choice.finish_reason == "error":
            raise msgspec.ValidationError("the model stopped with an error")
        text = _text(said.content) or said.refusal or ""
        calls = _calls(said.tool_calls or [])
        # Fields that we do not know go back as they came: servers keep reasoning and its signatures there.
        message = {key: value for key, value in choice.message.items() if value and key not in _NOT_SENT_BACK}
        message |= {"role": "assistant", "content": said.content or text or None}
        if said.reasoning_content is not None:
            message["reasoning_content"] = said.reasoning_content
        if said.tool_calls:
            message["tool_calls"] = [_sent_back(*pair) for pair in zip(said.tool_calls, calls, strict=True)]
        ending = Ending.REFUSED if said.refusal else _ENDINGS.get(choice.finish_reason or "", Ending.COMPLETE)
        reasoning = str(said.reasoning_content or said.reasoning or "")
        return Reply(text, reasoning, calls, ending, message if text.strip() or calls else None)


def _text(content: str | list[Json] | None) -> str:
    return "".join(str(part.get("text", "")) for part in content) if isinstance(content, list) else content or ""


def _calls(tool_calls: list[Json]) -> tuple[ToolCall, ...]:
    functions = [(each.get("id"), msgspec.convert(each.get("function") or {}, _Function)) for each in tool_calls]
    return mended((call_id, function.name, function.arguments) for call_id, function in functions)


def _sent_back(original: Json, call: ToolCall) -> Json:
    extras = {key: value for key, value in original.items() if key != "index" and value is not None}
    return extras | {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": parsable(call)}}


def _said(reply: Reply, message: Json) -> Json:
    if "role" in message:
        return message
    # It came by Responses, before the run was resumed at another address.
    calls = {"tool_calls": [_sent_back({}, call) for call in reply.calls]} if reply.calls else {}
    return {"role": "assistant", "content": reply.text or None, **calls}


def _messages(turns: Sequence[Turn]) -> list[Json]:
    """Texts in a row become one message, since some chat templates insist that roles alternate."""
    messages: list[Json] = []
    for message in _unmerged(turns):
        if messages and message["role"] == messages[-1]["role"] == "user":
            before, text = messages[-1]["content"], message["content"]
            after_images = isinstance(before, list)
            messages[-1]["content"] = (
                [*before, {"type": "text", "text": text}] if after_images else f"{before}\n\n{text}"
            )
        else:
            messages.append(message)
    return messages


def _unmerged(turns: Sequence[Turn]) -> Iterator[Json]:
    for turn in turns:
        if isinstance(turn, str):
            yield {"role": "user", "content": turn}
            continue
        if turn.reply.message:
            yield _said(turn.reply, turn.reply.message)
        for result in turn.results:
            yield {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
        if turn.images:  # a tool's message can hold only text
            yield {"role": "user", "content": list(map(_image, turn.images))}
        if turn.reminder:
            yield {"role": "user", "content": turn.reminder}


def _image(image: Image) -> Json:
    """At the default detail, OpenAI's newer models don't scale an image down."""
    return {"type": "image_url", "image_url": {"url": image.data_url, "detail": "high"}}
