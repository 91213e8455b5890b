"""OpenAI Responses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import Struct

from milepost.harness.gateway.apis import openai
from milepost.harness.gateway.apis.api import UNSPECIFIED, Json, Reply, Request, ToolCall, ToolResult
from milepost.harness.gateway.apis.loose import complaint, index, obj, objs, shaped, string, words, written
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
from milepost.harness.pricing import Terms, Usage
from milepost.records.record import Count

_LEAST_OUTPUT = 16
_READ_APART = openai.NOT_PROMPT | {"input", "max_output_tokens", "previous_response_id", "include", "client_metadata"}
_HOSTED_FIELDS = openai.HOSTED_FIELDS | {"background": "background", "context_management": "compaction"}
_HOSTED_NAMES = {"code_interpreter": "code_execution", "shell": "code_execution", "program": "code_execution"}
_HOSTED_NAMES |= {"programmatic_tool_calling": "code_execution"}
_CALLERS_TOOLS = frozenset({"function", "custom_tool", "local_shell", "apply_patch", "computer"})
_SELF_CONTAINED = frozenset({"function_call", "custom_tool_call", "local_shell_call", "shell_call", "apply_patch_call"})
_SELF_CONTAINED |= {"tool_search_call", "computer_call", "shell_call_output"}
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class _Fields(Struct):
    model: str
    input: str | list[Any] | None = None
    instructions: str | None = None
    stream: bool | None = None
    max_output_tokens: Positive | None = None
    previous_response_id: str | None = None
    service_tier: str | None = None


class _Usage(Struct):
    input_tokens: Count
    output_tokens: Count
    total_tokens: Count | None = None
    input_tokens_details: openai.Details | None = None
    output_tokens_details: openai.Details | None = None


class Responses:
    name = "responses"
    path = "/responses"

    def read_request(self, body: Json) -> Request:
        with reading():
            asked = msgspec.convert(body, _Fields)
            prompt = Prompt()
            _read_options(prompt, body)
            prompt.close(without(body, _READ_APART))
            given = [{"role": "user", "content": asked.input}] if isinstance(asked.input, str) else asked.input
            items = objects(given, "input")
            for item in items:
                _read_item(prompt, item)
                prompt.close(item)
        return Request(
            asked.model,
            prompt.parts,
            stream=bool(asked.stream),
            max_output=asked.max_output_tokens,
            least_output=min(_LEAST_OUTPUT, asked.max_output_tokens or _LEAST_OUTPUT),
            continues=asked.previous_response_id,
            hosted=tuple(prompt.hosted),
            tools=prompt.tools,
            results=_latest_results(items),
            terms=Terms(asked.service_tier or "auto", cache_ttl=prompt.cache_ttl),
        )

    def prepare(self, body: Json, max_output: int | None) -> Json:
        if max_output is None:
            return dict(body)
        return body | {"max_output_tokens": lowered(body.get("max_output_tokens"), max_output)}

    def read_reply(self, body: Json) -> Reply:
        items, status = objs(body.get("output")), body.get("status")
        ended = status in (None, "completed", "incomplete") and isinstance(body.get("output"), list)
        # The output of a tool that the provider ran comes in the same reply as the call.
        answered = {string(item.get("call_id")) for item in items if _kind(item).endswith("_output")}
        calls = [item for item in items if _kind(item).endswith("_call") or _kind(item) in ("program", "compaction")]
        own = [call for call in calls if _is_the_callers(call) and string(call.get("call_id")) not in answered]
        hosted = Counter(_hosted_name(_kind(call).removesuffix("_call")) for call in calls if call not in own)
        searches = obj(obj(body.get("tool_usage")).get("web_search")).get("num_requests")
        hosted["web_search"] = index(searches, hosted["web_search"])  # not every call of it is billed
        thoughts = (item.get("content") or item.get("summary") for item in items if _kind(item) == "reasoning")
        return Reply(
            None if status in ("queued", "in_progress") else _usage(body),
            string(body.get("id")) or None,
            "\n".join(words(item.get("content")) for item in items if _kind(item) == "message"),
            "\n".join(filter(None, map(words, thoughts))),
            [_tool_call(call) for call in own],
            +hosted,
            refusal=_refusal(body, items),
            cut_off=obj(body.get("incomplete_details")).get("reason") == "max_output_tokens",
            failure=complaint(body.get("error")) or (None if ended else f"the response is {string(status) or 'empty'}"),
            begun=bool(items),
        )

    def read_stream(self, events: Sequence[Json]) -> Reply:
        done = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
        failure = next(filter(None, map(self.failure_in, events)), None)
        begun = any(event.get("type") == "response.output_item.added" for event in events)
        for event in reversed(events):
            if event.get("type") in _ENDINGS:
                response = obj(event.get("response"))
                # Some servers don't repeat the items at the end.
                reply = self.read_reply(response | {"output": response.get("output") or done})
                return replace(reply, failure=failure or reply.failure, begun=begun or reply.begun)
        opening = next((obj(event["response"]) for event in events if "response" in event), {})
        deltas = (string(event.get("delta")) for event in events if event.get("type") == "response.output_text.delta")
        reply = self.read_reply({"id": opening.get("id"), "output": done})
        failure = failure or "the stream ended before the reply did"
        return replace(reply, text="".join(deltas), failure=failure, begun=begun or reply.begun)

    def failure_in(self, event: Json) -> str | None:
        if event.get("type") == "response.failed":
            return complaint(obj(event.get("response")).get("error")) or "the response failed"
        return complaint(event.get("error") or (event if event.get("type") == "error" else None))

    def is_cut_off(self, reply: Reply, cap: int | None) -> bool:
        """llama.cpp calls a response completed even where the cap stopped it."""
        return reply.cut_off or bool(reply.usage and reply.usage.tokens.output == cap)

    def was_added(self, body: Json, event: Json) -> bool:
        return False

    def error(self, status: int, message: str) -> Json:
        return openai.error_body(status, message)


def _read_options(prompt: Prompt, body: Json) -> None:
    prompt.host_fields(body, _HOSTED_FIELDS)
    for field in ("prompt", "conversation"):
        if body.get(field) is not None:
            prompt.brings_in(f"stored_{field}")
    # Each of these has the provider run the model several times.
    if obj(body.get("reasoning")).get("mode") not in (None, "standard"):
        prompt.host("pro_mode")
    if body.get("multi_agent") and obj(body["multi_agent"]).get("enabled") is not False:
        prompt.host("multi_agent")
    openai.read_cache_options(prompt, body.get("prompt_cache_options"))
    _read_tools(prompt, body.get("tools"))


def _read_tools(prompt: Prompt, tools: Any, namespace: str = "") -> None:
    for tool in objects(tools, "tools"):
        kind, name = unversioned(kind_of(tool, "function")), string(tool.get("name"))
        if kind == "namespace":
            _read_tools(prompt, tool.get("tools"), name)
        elif kind in ("function", "custom"):
            prompt.tools[_qualified(namespace, name)] = None if kind == "custom" else obj(tool.get("parameters"))
        elif _caller_runs(kind, tool):
            prompt.tools[kind.removesuffix("_use")] = obj(tool.get("parameters")) or None
            prompt.allow(0 if tool.get("parameters") else BUILT_IN_TOOL_TOKENS)
        else:
            prompt.host(_hosted_name(kind))


def _caller_runs(kind: str, tool: Json) -> bool:
    if kind == "shell":
        return tool.get("environment") is None or obj(tool["environment"]).get("type") == "local"
    if kind in ("tool_search", "video_read"):
        return tool.get("execution") == "client"
    return kind in ("local_shell", "apply_patch", "computer", "computer_use")


def _read_item(prompt: Prompt, item: Json) -> None:
    kind = kind_of(item, "message" if "role" in item else "item_reference")
    if kind in _SELF_CONTAINED:
        return
    if kind in ("message", "agent_message"):
        openai.read_content(prompt, item.get("content"), "input.content")
    elif kind in ("additional_tools", "tool_search_output"):
        _read_tools(prompt, item.get("tools"))
    elif kind.endswith("_call_output"):
        output = item.get("output")
        openai.read_content(prompt, [output] if isinstance(output, dict) else output, "input.output")
    elif kind == "reasoning":
        if item.get("id") and not (item.get("encrypted_content") or item.get("content")):
            prompt.unbounded()  # the provider looks it up
    elif kind == "item_reference":
        prompt.brings_in("stored_item")
    elif kind == "compaction_trigger":
        prompt.host("compaction")
    else:
        prompt.unbounded()


def _latest_results(items: Sequence[Json]) -> list[ToolResult]:
    results = []
    for item in reversed(items):
        if item.get("role") == "assistant" or _kind(item).endswith("_call"):
            break
        if _kind(item).endswith("_output"):
            results.append(_result(item))
    return results[::-1]


def _result(item: Json) -> ToolResult:
    call_id, output = string(item.get("call_id") or item.get("id")), item.get("output")
    if _kind(item) == "shell_call_output":
        text = "".join(string(each.get("stdout")) + string(each.get("stderr")) for each in objs(output))
        return ToolResult(call_id, text, any(obj(each.get("outcome")).get("exit_code") != 0 for each in objs(output)))
    failed = item.get("status") == "failed" if _kind(item) == "apply_patch_call_output" else None
    return ToolResult(call_id, words(output), failed)


def _is_the_callers(call: Json) -> bool:
    kind = _kind(call).removesuffix("_call")
    return kind in _CALLERS_TOOLS or _caller_runs(kind, call)


def _tool_call(call: Json) -> ToolCall:
    name = string(call.get("name")) or _kind(call).removesuffix("_call")
    fields = ("arguments", "input", "action", "actions", "operation")
    arguments = next((call[field] for field in fields if call.get(field) is not None), "")
    return ToolCall(string(call.get("call_id")), _qualified(string(call.get("namespace")), name), written(arguments))


def _usage(response: Json) -> Usage | None:
    if (said := shaped(response.get("usage"), _Usage)) is None:
        return None
    details, tier = (said.input_tokens_details, said.output_tokens_details), response.get("service_tier")
    return openai.usage_from(said.input_tokens, said.output_tokens, said.total_tokens, details, tier)


def _kind(item: Json) -> str:
    return string(item.get("type"))


def _qualified(namespace: str, name: str) -> str:
    """`functions` is where a tool is when it has no namespace."""
    return name if namespace in ("", "functions") else f"{namespace}.{name}"


def _hosted_name(kind: str) -> str:
    return _HOSTED_NAMES.get(kind, kind)


def _refusal(body: Json, items: Sequence[Json]) -> str | None:
    if obj(body.get("incomplete_details")).get("reason") == "content_filter":
        return "content_filter"
    parts = (part for item in items for part in objs(item.get("content")))
    return UNSPECIFIED if any(_kind(part) == "refusal" for part in parts) else None
