"""Replies in the form of Responses."""

from collections.abc import Iterator

from support.provider.bill import Answer
from support.provider.text import as_text, halves

CAPS = ("max_output_tokens",)
STREAM_ERROR = {
    "type": "error",
    "code": "server_error",
    "message": "scripted failure midway",
    "param": None,
    "sequence_number": 1000,
}


def reply(answer: Answer) -> dict:
    bill, cut_off = answer.bill, answer.say.ending == "cut_off"
    usage = {
        "input_tokens": bill.prompt,
        "input_tokens_details": {"cached_tokens": bill.cache_read, "cache_write_tokens": bill.cache_write},
        "output_tokens": bill.output,
        "output_tokens_details": {"reasoning_tokens": bill.reasoning},
        "total_tokens": bill.tokens,
    }
    return {
        "id": f"resp_{answer.number}",
        "object": "response",
        "created_at": 1,
        "model": answer.request["model"],
        "status": "incomplete" if cut_off else "completed",
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
        "output": [item | {"id": f"item_{answer.number}_{at}"} for at, item in enumerate(_items(answer))],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    } | answer.usage(usage)


def _items(answer: Answer) -> Iterator[dict]:
    say = answer.say
    if say.thinking:
        summary = [{"type": "summary_text", "text": say.thinking}]
        yield {"type": "reasoning", "summary": summary, "encrypted_content": say.thinking.encode().hex()}
    for _ in range(say.searches):
        yield {"type": "web_search_call", "status": "completed", "action": {"type": "search", "query": "scripted"}}
    if say.text:
        part = {"type": "output_text", "text": say.text, "annotations": []}
        content = [{"type": "refusal", "refusal": say.text} if say.ending == "refused" else part]
        yield {"type": "message", "role": "assistant", "status": "completed", "content": content}
    for at, (qualified, arguments) in enumerate(say.calls):
        namespace, _, name = qualified.rpartition(".")
        call = {"call_id": f"call_{answer.number}_{at}", "name": name} | ({"namespace": namespace} if namespace else {})
        if _is_custom(name, answer.request):
            yield call | {"type": "custom_tool_call", "input": as_text(arguments)}
        else:
            yield call | {"type": "function_call", "status": "completed", "arguments": as_text(arguments)}


def _is_custom(name: str, holder: dict) -> bool:
    """Tools are declared in the request, in a namespace, or in an item of the input."""
    inside = [each for key in ("tools", "input") if isinstance(holder.get(key), list) for each in holder[key]]
    return (holder.get("type"), holder.get("name")) == ("custom", name) or any(
        _is_custom(name, each) for each in inside
    )


def events(answer: Answer) -> list[dict]:
    whole = reply(answer)
    begun = whole | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    found = [("created", {"response": begun}), ("in_progress", {"response": begun})]
    for at, item in enumerate(whole["output"]):
        empty = {key: type(item[key])() for key in ("summary", "content", "arguments", "input") if key in item}
        found.append(("output_item.added", {"output_index": at, "item": item | empty}))
        found += [(kind, event | {"output_index": at, "item_id": item["id"]}) for kind, event in _filling(item)]
        found.append(("output_item.done", {"output_index": at, "item": item}))
    found.append((whole["status"], {"response": whole}))
    return [{"type": f"response.{kind}", "sequence_number": at} | event for at, (kind, event) in enumerate(found)]


def _filling(item: dict) -> Iterator[tuple[str, dict]]:
    for field in item.keys() & {"arguments", "input"}:
        yield from _spelled(f"{item['type']}_{field}", field, item[field], {})
    for part in item.get("summary", ()):
        yield from _part("reasoning_summary_part", "reasoning_summary_text", part, {"summary_index": 0})
    for part in item.get("content", ()):
        yield from _part("content_part", part["type"], part, {"content_index": 0})


def _part(kind: str, text_kind: str, part: dict, place: dict) -> Iterator[tuple[str, dict]]:
    field = "refusal" if "refusal" in part else "text"
    yield f"{kind}.added", place | {"part": part | {field: ""}}
    yield from _spelled(text_kind, field, part[field], place | ({"logprobs": []} if text_kind == "output_text" else {}))
    yield f"{kind}.done", place | {"part": part}


def _spelled(kind: str, field: str, text: str, place: dict) -> Iterator[tuple[str, dict]]:
    for half in halves(text):
        yield f"{kind}.delta", place | {"delta": half}
    yield f"{kind}.done", place | {field: text}
