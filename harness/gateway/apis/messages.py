"""Anthropic Messages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from milepost.harness.gateway.apis.api import UNSPECIFIED, Json, Reply, Request, ToolCall, ToolResult
from milepost.harness.gateway.apis.loose import complaint, index, obj, objs, string, words, written
from milepost.harness.gateway.apis.messages_usage import read_usage
from milepost.harness.gateway.apis.prompt import (
    BUILT_IN_TOOL_TOKENS,
    Positive,
    Prompt,
    kind_of,
    lowered,
    objects,
    reading,
    unversioned,
    without,
)
from milepost.harness.pricing import Terms

IMAGE_TOKENS = 5_000  # larger images are scaled down to 4,784 tokens

_READ_APART = frozenset({"system", "tools", "messages", "max_tokens", "stream", "metadata", "cache_control"})
_READ_APART |= {"service_tier", "thread", "diagnostics"}
_HOSTED_FIELDS = {
    "mcp_servers": "mcp",
    "container": "code_execution",
    "compaction": "compaction",
    "fallbacks": "fallback",
    "models": "fallback",
    "plugins": "plugins",
}
_HOSTED_NAMES = {
    "mcp_toolset": "mcp",
    "bash_code_execution": "code_execution",
    "text_editor_code_execution": "code_execution",
    "tool_search_tool_regex": "tool_search",
    "tool_search_tool_bm25": "tool_search",
    "compact": "compaction",
}
_CALLERS_TOOLS = frozenset({"bash", "text_editor", "computer", "memory", "wait", "computer_toolset", "browser_toolset"})
_SELF_CONTAINED = frozenset({"text", "tool_use", "thinking", "redacted_thinking", "search_result", "tool_removal"})
_DELTA_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class _Thinking(Struct):
    budget_tokens: Positive | None = None


class _Thread(Struct):
    previous_message_id: str | None = None


class _ContextManagement(Struct):
    edits: list[Json] | None = None


class _Fields(Struct):
    model: str
    messages: list[Any]
    max_tokens: Annotated[int, msgspec.Meta(ge=0, le=2**31)] | None = None  # 0 only fills the cache
    stream: bool | None = None
    thinking: _Thinking | None = None
    thread: _Thread | None = None
    context_management: _ContextManagement | None = None
    speed: str | None = None
    inference_geo: str | None = None


class Messages:
    name = "messages"
    path = "/v1/messages"

    def read_request(self, body: Json) -> Request:
        with reading():
            asked = msgspec.convert(body, _Fields)
            prompt = Prompt()
            prompt.host_fields(body, _HOSTED_FIELDS)
            for edit in (asked.context_management or _ContextManagement()).edits or ():
                if (kind := unversioned(kind_of(edit))) not in ("clear_tool_uses", "clear_thinking"):
                    prompt.host(_hosted_name(kind))
            prompt.close(without(_unmarked(prompt, body), _READ_APART))
            prompt.close([_read_tool(prompt, tool) for tool in objects(body.get("tools"), "tools")])
            prompt.close(_read_content(prompt, body.get("system"), "system"))
            messages = objects(asked.messages, "messages")
            for message in messages:
                prompt.close(message | {"content": _read_content(prompt, message.get("content"), "messages.content")})
        above_thinking = ((asked.thinking or _Thinking()).budget_tokens or 0) + 1
        return Request(
            asked.model,
            prompt.parts,
            stream=bool(asked.stream),
            max_output=asked.max_tokens,
            least_output=above_thinking if asked.max_tokens is None else min(above_thinking, asked.max_tokens),
            continues=(asked.thread or _Thread()).previous_message_id,
            hosted=tuple(prompt.hosted),
            tools=prompt.tools,
            results=_latest_results(messages),
            terms=Terms(speed=asked.speed, region=asked.inference_geo, cache_ttl=prompt.cache_ttl),
        )

    def prepare(self, body: Json, max_output: int | None) -> Json:
        return dict(body) if max_output is None else body | {"max_tokens": lowered(body.get("max_tokens"), max_output)}

    def read_reply(self, body: Json) -> Reply:
        blocks: defaultdict[str, list[Json]] = defaultdict(list)
        for block in objs(body.get("content")):
            blocks[string(block.get("type"))].append(block)
        hosted = Counter(_hosted_name(string(block.get("name"))) for block in blocks["server_tool_use"])
        hosted += Counter(mcp=len(blocks["mcp_tool_use"]), compaction=len(blocks["compaction"]))
        for field, count in obj(obj(body.get("usage")).get("server_tool_use")).items():
            hosted[field.removesuffix("_requests")] = index(count)  # a search that failed is not billed
        whole = isinstance(body.get("content"), list)
        return Reply(
            read_usage(body.get("usage")),
            string(body.get("id")) or None,
            "".join(string(block.get("text")) for block in blocks["text"]),
            "\n".join(filter(None, (string(block.get("thinking")) for block in blocks["thinking"]))),
            [
                ToolCall(string(block.get("id")), string(block.get("name")), written(block.get("input", {})))
                for block in blocks["tool_use"]
            ],
            +hosted,
            refusal=(string(obj(body.get("stop_details")).get("category")) or UNSPECIFIED)
            if body.get("stop_reason") == "refusal"
            else None,
            cut_off=body.get("stop_reason") == "max_tokens",
            failure=self.failure_in(body) or (None if whole else "the reply holds no content"),
        )

    def read_stream(self, events: Sequence[Json]) -> Reply:
        message: Json = {}
        usage: Json = {}
        failure, counted, stopped = None, False, False
        for event in events:
            failure = failure or self.failure_in(event)
            match event.get("type"):
                case "message_start":
                    message = dict(obj(event.get("message")))
                    usage = dict(obj(message.get("usage")))
                case "message_delta":
                    message["stop_reason"] = obj(event.get("delta")).get("stop_reason") or message.get("stop_reason")
                    message["stop_details"] = obj(event.get("delta")).get("stop_details") or message.get("stop_details")
                    latest = obj(event.get("usage"))
                    # The counts are running totals, and those that have not changed may be null or 0.
                    usage |= {field: count for field, count in latest.items() if count or usage.get(field) is None}
                    counted = "output_tokens" in latest and bool(message["stop_reason"])
                case "message_stop":
                    stopped = True
        reply = self.read_reply(message | {"content": objs(message.get("content")) + _blocks(events), "usage": usage})
        failure = failure or (None if stopped else "the stream ended before the reply did")
        return replace(reply, usage=reply.usage if counted else None, failure=failure)

    def failure_in(self, event: Json) -> str | None:
        return complaint(event.get("error") or (event if event.get("type") == "error" else None))

    def is_cut_off(self, reply: Reply, cap: int | None) -> bool:
        return reply.cut_off

    def was_added(self, body: Json, event: Json) -> bool:
        return False

    def error(self, status: int, message: str) -> Json:
        kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}}


def _unmarked(prompt: Prompt, block: Json) -> Json:
    """Callers move their cache marks along as a conversation grows, which must not change its fingerprints."""
    if "cache_control" not in block:
        return block
    if (ttl := string(obj(block["cache_control"]).get("ttl"))) not in ("", "5m") and prompt.cache_ttl in (None, "1h"):
        prompt.cache_ttl = ttl
    return without(block, ("cache_control",))


def _read_tool(prompt: Prompt, tool: Json) -> Json:
    kind = kind_of(tool, "custom")
    if kind == "custom":
        prompt.tools[string(tool.get("name"))] = obj(tool.get("input_schema"))
    elif (kind := unversioned(kind)) in _CALLERS_TOOLS:
        prompt.tools[string(tool.get("name")) or kind] = None
        prompt.allow(BUILT_IN_TOOL_TOKENS)
    else:
        prompt.host(_hosted_name(kind))
    return _unmarked(prompt, tool)


def _read_content(prompt: Prompt, content: Any, field: str) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]  # as it is written when it bears a mark
    blocks = []
    for block in objects(content, field):
        blocks.append(_read_block(prompt, _unmarked(prompt, block) if "cache_control" in block else block))
    return blocks


def _read_block(prompt: Prompt, block: Json) -> Json:
    kind = kind_of(block)
    if kind in _SELF_CONTAINED:
        return block
    if kind == "tool_result":
        if not isinstance(content := block.get("content"), str):
            return block | {"content": _read_content(prompt, content, "tool_result.content")}
    elif kind == "tool_addition" and "definition" in obj(block.get("tool")):
        _read_tool(prompt, obj(block["tool"]["definition"]))
    elif kind == "container_upload":
        prompt.brings_in("stored_file")
    elif "source" in block:
        _read_source(prompt, kind, obj(block["source"]))
    else:
        prompt.unbounded()
    return block


def _read_source(prompt: Prompt, kind: str, source: Json) -> None:
    match kind, kind_of(source):
        case "image", "base64":
            prompt.allow(IMAGE_TOKENS, in_place_of=string(source.get("data")))
        case "document", "text":
            pass
        case "document", "content":
            _read_content(prompt, source.get("content"), "source.content")
        case _, "base64":
            prompt.unbounded()
        case _, "file":
            prompt.brings_in("stored_file")
        case _:
            prompt.brings_in("remote_url")


def _latest_results(messages: Sequence[Json]) -> list[ToolResult]:
    results: list[ToolResult] = []
    for message in reversed(messages):
        if message.get("role") == "assistant":
            break
        results[:0] = (
            ToolResult(
                string(block.get("tool_use_id")),
                words(block.get("content")),
                block.get("is_error") is True or block.get("status") == "failed",
            )
            for block in objs(message.get("content"))
            if block.get("type") == "tool_result"
        )
    return results


def _blocks(events: Sequence[Json]) -> list[Json]:
    blocks: dict[int, Json] = {}
    pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        if event.get("type") == "content_block_start":
            blocks[index(event.get("index"))] = dict(obj(event.get("content_block")))
        elif field := _DELTA_FIELDS.get(string(obj(event.get("delta")).get("type"))):
            pieces[index(event.get("index")), field].append(string(event["delta"].get(field)))
    for (position, field), texts in pieces.items():
        block = blocks.get(position, {})
        if field == "partial_json":
            block["input"] = "".join(texts) or block.get("input", {})
        else:
            block[field] = string(block.get(field)) + "".join(texts)
    return list(blocks.values())


def _hosted_name(kind: str) -> str:
    return _HOSTED_NAMES.get(kind, kind)
