"""Replies in the form of Chat Completions."""

from support.provider.bill import Answer
from support.provider.text import as_text, halves

CAPS = ("max_completion_tokens", "max_tokens")
STREAM_ERROR = {"error": {"message": "scripted failure midway", "type": "server_error", "param": None, "code": None}}


def reply(answer: Answer) -> dict:
    say, bill = answer.say, answer.bill
    message = {"role": "assistant", "content": say.text or None, "refusal": None, "annotations": []}
    if say.ending == "refused":
        message |= {"content": None, "refusal": say.text}
    if say.thinking:
        message["reasoning_content"] = say.thinking
    for at, (name, arguments) in enumerate(say.calls):
        call_id, function = f"call_{answer.number}_{at}", {"name": name, "arguments": as_text(arguments)}
        each = {"id": call_id, "type": "function", "function": function, "extra_content": {"signature": call_id}}
        message.setdefault("tool_calls", []).append(each)
    reason = "length" if say.ending == "cut_off" else "tool_calls" if say.calls else "stop"
    choices = [{"index": at, "message": message, "finish_reason": reason} for at in range(answer.request.get("n") or 1)]
    usage = {"prompt_tokens": bill.prompt, "completion_tokens": bill.output, "total_tokens": bill.tokens}
    if bill.cache_read or bill.cache_write:
        usage["prompt_tokens_details"] = {"cached_tokens": bill.cache_read, "cache_write_tokens": bill.cache_write}
    if bill.reasoning:
        usage["completion_tokens_details"] = {"reasoning_tokens": bill.reasoning}
    head = {"id": f"chatcmpl-{answer.number}", "object": "chat.completion", "created": 1}
    return head | {"model": answer.request["model"], "choices": choices} | answer.usage(usage)


def events(answer: Answer) -> list[dict | str]:
    whole = reply(answer)
    head = {key: whole[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    chunks = []
    for choice in whole["choices"]:
        steps = [*((delta, None) for delta in _deltas(choice["message"])), ({}, choice["finish_reason"])]
        for delta, reason in steps:
            chunks.append(head | {"choices": [{"index": choice["index"], "delta": delta, "finish_reason": reason}]})
    if "usage" in whole and (answer.request.get("stream_options") or {}).get("include_usage"):
        chunks = [*(chunk | {"usage": None} for chunk in chunks), head | {"choices": [], "usage": whole["usage"]}]
    return [*chunks, "[DONE]"]


def _deltas(message: dict) -> list[dict]:
    deltas = [{"role": "assistant", "content": ""}]
    for field in ("reasoning_content", "content", "refusal"):
        deltas += [{field: half} for half in halves(message.get(field) or "")]
    for at, call in enumerate(message.get("tool_calls", ())):
        function = call["function"]
        pieces = [call | {"function": function | {"arguments": ""}}]
        pieces += [{"function": {"arguments": half}} for half in halves(function["arguments"])]
        deltas += [{"tool_calls": [piece | {"index": at}]} for piece in pieces]
    return deltas
