"""OpenAI Chat Completions, and the many servers that follow it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
from msgspec import Struct

from milepost.harness.gateway.apis import openai
from milepost.harness.gateway.apis.api import UNSPECIFIED, Json, Reply, Request, ToolCall, ToolResult
from milepost.harness.gateway.apis.loose import complaint, index, obj, objs, shaped, string, words, written
from milepost.harness.gateway.apis.prompt import (
    Positive,
    Prompt,
    kind_of,
    objects,
    reading,
    unversioned,
    without,
)
from milepost.harness.pricing import Terms, Usage
from milepost.records.record import Count

_CAPS = ("max_tokens", "max_completion_tokens", "n_predict")  # the last is llama.cpp's
_READ_APART = openai.NOT_PROMPT | {*_CAPS, "messages", "n"}
# A rejected prediction is billed as output, whatever the cap.
_HOSTED_FIELDS = openai.HOSTED_FIELDS | {"audio": "audio", "prediction": "prediction"}
_OPENAI_MODEL = re.compile(r"(ft:)?(gpt-(?!oss)|chatgpt-|chat-latest|codex-|o\d)")


class _StreamOptions(Struct):
    include_usage: bool | None = None


class _Fields(Struct):
    model: str
    messages: list[Any]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: Positive | None = None
    max_completion_tokens: Positive | None = None
    n_predict: Positive | None = None
    n: Positive | None = None
    n_cmpl: Positive | None = None
    best_of: Positive | None = None
    service_tier: str | None = None


class _Usage(Struct):
    prompt_tokens: Count
    completion_tokens: Count
    total_tokens: Count | None = None
    prompt_tokens_details: openai.Details | None = None
    completion_tokens_details: openai.Details | None = None
    cached_tokens: Count | None = None  # Moonshot's place for them
    prompt_cache_hit_tokens: Count | None = None  # DeepSeek's
    citation_tokens: Count | None = None  # Perplexity bills them on top of the rest


class ChatCompletions:
    name = "chat"
    path = "/chat/completions"

    def read_request(self, body: Json) -> Request:
        with reading():
            asked = msgspec.convert(body, _Fields)
            prompt = Prompt()
            prompt.host_fields(body, _HOSTED_FIELDS)
            openai.read_cache_options(prompt, body.get("prompt_cache_options"))
            _read_tools(prompt, body)
            prompt.close(without(body, _READ_APART))
            messages = objects(asked.messages, "messages")
            for message in messages:
                openai.read_content(prompt, message.get("content"), "messages.content")
                if message.get("audio"):
                    prompt.brings_in("audio")
                prompt.close(message)
        if prompt.cache_ttl:
            prompt.host("long_cache")  # the reply would not say which tokens were billed for it
        return Request(
            asked.model,
            prompt.parts,
            stream=bool(asked.stream),
            # Servers differ in which of them comes first.
            max_output=max(filter(None, (getattr(asked, cap) for cap in _CAPS)), default=None),
            choices=max(asked.n or 1, asked.n_cmpl or 1, asked.best_of or 1),
            hosted=tuple(prompt.hosted),
            tools=prompt.tools,
            results=_latest_results(messages),
            terms=Terms(asked.service_tier or "auto", cache_ttl=prompt.cache_ttl),
        )

    def prepare(self, body: Json, max_output: int | None) -> Json:
        sent = dict(body)
        if body.get("stream"):
            sent["stream_options"] = obj(body.get("stream_options")) | {"include_usage": True}
        caps = [cap for cap in (max_output, *map(body.get, _CAPS)) if isinstance(cap, int)]
        return (without(sent, _CAPS) | dict.fromkeys(_cap_fields(body), min(caps))) if caps else sent

    def read_reply(self, body: Json) -> Reply:
        said = _Said()
        for position, choice in enumerate(objs(body.get("choices"))):
            said.add(position, obj(choice.get("message")), choice.get("finish_reason"))
        failure = self.failure_in(body) or (None if said.finishes else "the reply holds no choices")
        return said.reply(_usage(body, body.get("service_tier")), string(body.get("id")), failure)

    def read_stream(self, events: Sequence[Json]) -> Reply:
        said, counted, tier, reply_id, failure = _Said(), {}, None, "", None
        for event in events:
            reply_id, tier = reply_id or string(event.get("id")), event.get("service_tier") or tier
            failure = failure or self.failure_in(event)
            for choice in objs(event.get("choices")):
                said.add(index(choice.get("index")), obj(choice.get("delta")), choice.get("finish_reason"))
            # Some servers send a running count with every chunk.
            for holder in (*objs(event.get("choices")), event):  # Moonshot puts it in the choice
                if holder.get("usage") and said.finished:
                    counted = holder
        failure = failure or (None if said.finished else "the stream ended before the reply did")
        return said.reply(_usage(counted, tier), reply_id, failure)

    def failure_in(self, event: Json) -> str | None:
        errors = (holder.get("error") for holder in (event, *objs(event.get("choices"))))
        return complaint(next(filter(None, errors), None))

    def is_cut_off(self, reply: Reply, cap: int | None) -> bool:
        return reply.cut_off

    def was_added(self, body: Json, event: Json) -> bool:
        only_usage = event.get("usage") and not event.get("choices") and not event.get("error")
        return bool(only_usage) and not obj(body.get("stream_options")).get("include_usage")

    def error(self, status: int, message: str) -> Json:
        return openai.error_body(status, message)


def _cap_fields(body: Json) -> list[str]:
    """Many servers ignore `max_completion_tokens` without a word, whereas those that don't take `max_tokens` say so."""
    newer = body.get("max_tokens") is None and _OPENAI_MODEL.match(string(body.get("model")))
    return ["max_completion_tokens" if newer else "max_tokens", *(["n_predict"] if body.get("n_predict") else [])]


def with_newer_cap(prepared: Json) -> Json:
    """For a server that has turned `max_tokens` down."""
    return {"max_completion_tokens" if key == "max_tokens" else key: value for key, value in prepared.items()}


def _read_tools(prompt: Prompt, body: Json) -> None:
    older = [{"function": function} for function in objects(body.get("functions"), "functions")]
    for tool in objects(body.get("tools"), "tools") + older:
        kind = kind_of(tool, "function")
        if kind in ("function", "custom"):
            definition = obj(tool.get(kind))
            prompt.tools[string(definition.get("name"))] = (
                None if kind == "custom" else obj(definition.get("parameters"))
            )
        else:
            prompt.host(unversioned(kind))


def _latest_results(messages: Sequence[Json]) -> list[ToolResult]:
    results = []
    for message in reversed(messages):
        if message.get("role") == "assistant":
            break
        if message.get("role") in ("tool", "function"):
            results.append(ToolResult(string(message.get("tool_call_id")), words(message.get("content")), None))
    return results[::-1]


def _usage(reply: Json, service_tier: Any) -> Usage | None:
    if (said := shaped(reply.get("usage"), _Usage)) is None:
        return None
    read = said.prompt_tokens_details or openai.Details()
    if cached := read.cached_tokens or said.cached_tokens or said.prompt_cache_hit_tokens:
        read.cached_tokens = cached
    details = read, said.completion_tokens_details
    usage = openai.usage_from(said.prompt_tokens, said.completion_tokens, said.total_tokens, details, service_tier)
    return replace(usage, unpriced="citation tokens") if usage and said.citation_tokens else usage


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class _Said:
    """A reply, put together from whole messages or from their deltas. The words are those of the first choice."""

    def __init__(self) -> None:
        self.finishes: dict[int, str] = {}  # by choice
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._refused = False
        self._calls: list[_Call] = []
        self._open: dict[int, _Call] = {}

    @property
    def finished(self) -> bool:
        return bool(self.finishes) and all(self.finishes.values())

    def add(self, choice: int, message: Json, finish: Any) -> None:
        self.finishes[choice] = string(finish) or self.finishes.get(choice, "")
        if choice != 0:
            return
        self._text.append(words(message.get("content")) or string(message.get("refusal")))
        self._refused |= bool(string(message.get("refusal")))
        self._reasoning.append(string(message.get("reasoning_content")) or string(message.get("reasoning")))
        older = [{"function": message["function_call"]}] if message.get("function_call") else []
        for position, piece in enumerate(objs(message.get("tool_calls")) + older):
            self._add_to_call(index(piece.get("index"), position), piece)

    def _add_to_call(self, position: int, piece: Json) -> None:
        call, call_id = self._open.get(position), string(piece.get("id"))
        if call is None or (call_id and call.id and call_id != call.id):  # some servers number every call 0
            call = self._open[position] = _Call()
            self._calls.append(call)
        function = obj(piece.get("function") or piece.get("custom"))
        call.id, call.name = call.id or call_id, call.name or string(function.get("name"))
        if (arguments := function.get("arguments", function.get("input"))) is not None:
            call.arguments.append(written(arguments))

    def reply(self, usage: Usage | None, reply_id: str, failure: str | None) -> Reply:
        if "error" in self.finishes.values():
            failure = failure or "the reply ended in an error"
        return Reply(
            usage,
            reply_id or None,
            "".join(self._text),
            "".join(self._reasoning),
            [ToolCall(call.id, call.name, "".join(call.arguments)) for call in self._calls],
            refusal="content_filter"
            if self.finishes.get(0) == "content_filter"
            else UNSPECIFIED
            if self._refused
            else None,
            cut_off="length" in self.finishes.values(),
            failure=failure,
        )
