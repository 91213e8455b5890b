"""What the built-in agents' requests must be like."""

import json

from support.provider.text import signature


class MalformedError(Exception):
    pass


def require(condition: object, problem: str) -> None:
    if not condition:
        raise MalformedError(problem)


def check_chat(body: dict) -> None:
    known = {"model", "messages", "tools", "max_completion_tokens", "max_tokens", "reasoning_effort"}
    require(body.keys() <= known, "unknown key")
    require(all(t["type"] == "function" and t["function"]["parameters"] for t in body["tools"]), "bad tool")
    roles = [message["role"] for message in body["messages"]]
    require(roles[:2] == ["system", "user"] and roles[-1] in ("user", "tool"), "bad first or last role")
    waiting: list[str] = []
    for before, message in zip(roles, body["messages"][1:], strict=False):
        if message["role"] == "tool":
            require(waiting and message["tool_call_id"] == waiting.pop(0), "a result with no call")
            require(isinstance(message["content"], str), "a result that is not text")
            continue
        require(not waiting, "a call with no result")
        require(message["role"] in ("user", "assistant") and message["role"] != before, "roles must alternate")
        require(message["content"] or message.get("tool_calls"), "an empty message")
        require(message.get("tool_calls") != [] and "annotations" not in message, "a field that only replies have")
        for each in message.get("tool_calls", ()):
            require(isinstance(json.loads(each["function"]["arguments"]), dict), "arguments must be an object")
            require(each["extra_content"] == {"signature": each["id"]}, "a call lost its signature")
            waiting.append(each["id"])
    require(not waiting, "a call with no result")


def check_messages(body: dict) -> None:
    require(body.keys() <= {"model", "system", "messages", "tools", "max_tokens", "output_config", "thinking"}, "key")
    require(body["max_tokens"] > 0 and all(tool["input_schema"] for tool in body["tools"]), "bad limit or tool")
    messages = body["messages"]
    require([m["role"] for m in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"], "bad roles")
    require(sum("cache_control" in block for m in messages for block in m["content"]) <= 3, "too many cache marks")
    waiting: list[str] = []
    for at, message in enumerate(messages):
        blocks = message["content"]
        require(blocks and all(b["text"].strip() for b in blocks if b["type"] == "text"), "empty content")
        require([b.get("tool_use_id") for b in blocks[: len(waiting)]] == waiting, "results must follow their calls")
        require(all(b["type"] != "tool_result" for b in blocks[len(waiting) :]), "a result with no call")
        for block in blocks:
            require(block["type"] != "thinking" or block["signature"] == signature(messages[:at]), "bad signature")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]


def check_responses(body: dict) -> None:
    known = {"model", "instructions", "input", "tools", "max_output_tokens", "store", "include", "reasoning"}
    require(body.keys() <= known and body["store"] is False and body["max_output_tokens"] >= 16, "bad options")
    require(all(t["type"] == "function" and t["parameters"] and t["strict"] is False for t in body["tools"]), "tool")
    items = body["input"]
    waiting: list[str] = []
    for item, following in zip(items, [*items[1:], {}], strict=True):
        require(None not in item.values(), "a null field")
        match item.get("type", "message"):
            case "reasoning":
                reply, _, at = item["id"].rpartition("_")
                require(item["encrypted_content"], "reasoning that would have to be looked up")
                require(following.get("id") == f"{reply}_{int(at) + 1}", "reasoning without the item that follows it")
            case "function_call":
                require(isinstance(json.loads(item["arguments"]), dict), "arguments must be an object")
                waiting.append(item["call_id"])
            case "function_call_output":
                require(waiting and item["call_id"] == waiting.pop(0), "a result with no call")
            case _:
                require(item["content"] and not waiting, "an empty message, or a call with no result")
        if "id" in item and not item["id"].endswith("_0"):
            first = f"{item['id'].rpartition('_')[0]}_0"
            require(any(other.get("id") == first for other in items), "an item without its reasoning")
    require(not waiting, "a call with no result")
