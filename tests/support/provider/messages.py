"""Replies in the form of Messages."""

from support.provider.bill import Answer
from support.provider.text import as_text, halves, signature

CAPS = ("max_tokens",)
STREAM_ERROR = {"type": "error", "error": {"type": "overloaded_error", "message": "scripted failure midway"}}


def reply(answer: Answer) -> dict:
    say, bill = answer.say, answer.bill
    content = []
    if say.thinking:
        content.append(
            {"type": "thinking", "thinking": say.thinking, "signature": signature(answer.request["messages"])}
        )
    for at in range(say.searches):
        search = f"srvtoolu_{answer.number}_{at}"
        content.append({"type": "server_tool_use", "id": search, "name": "web_search", "input": {"query": "scripted"}})
        content.append({"type": "web_search_tool_result", "tool_use_id": search, "content": []})
    if say.text or not answer.request.get("stream"):
        content.append({"type": "text", "text": say.text})
    for at, (name, arguments) in enumerate(say.calls):
        given = arguments if isinstance(arguments, dict) else {}
        content.append({"type": "tool_use", "id": f"toolu_{answer.number}_{at}", "name": name, "input": given})
    reason = {"cut_off": "max_tokens", "refused": "refusal"}.get(say.ending, "tool_use" if say.calls else "end_turn")
    usage = {"input_tokens": bill.input, "output_tokens": bill.output}
    if bill.cache_read or bill.cache_write:
        usage |= {"cache_read_input_tokens": bill.cache_read, "cache_creation_input_tokens": bill.cache_write}
    if bill.reasoning:
        usage["output_tokens_details"] = {"thinking_tokens": bill.reasoning}
    if bill.searches:
        usage["server_tool_use"] = {"web_search_requests": bill.searches, "web_fetch_requests": 0}
    head = {"id": f"msg_{answer.number}", "type": "message", "role": "assistant", "model": answer.request["model"]}
    return head | {"content": content, "stop_reason": reason, "stop_sequence": None} | answer.usage(usage)


def events(answer: Answer) -> list[dict]:
    whole = reply(answer)
    start = whole | {"content": [], "stop_reason": None}
    end = {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"], "stop_sequence": None}}
    if usage := whole.get("usage"):
        late = {
            key: usage[key] for key in ("output_tokens", "output_tokens_details", "server_tool_use") if key in usage
        }
        start["usage"] = {key: value for key, value in usage.items() if key not in late} | {"output_tokens": 1}
        end["usage"] = late
    found = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for at, block in enumerate(whole["content"]):
        empty, deltas = _in_pieces(block)
        found.append({"type": "content_block_start", "index": at, "content_block": block | empty})
        found += [{"type": "content_block_delta", "index": at, "delta": delta} for delta in deltas]
        found.append({"type": "content_block_stop", "index": at})
    return [*found, end, {"type": "message_stop"}]


def _in_pieces(block: dict) -> tuple[dict, list[dict]]:
    if "input" in block:
        pieces = ["", *halves(as_text(block["input"]))]
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
    fields = [field for field in ("text", "thinking") if field in block]
    deltas = [{"type": f"{field}_delta", field: half} for field in fields for half in halves(block[field])]
    if "signature" in block:
        fields.append("signature")
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    return dict.fromkeys(fields, ""), deltas
