"""The smallest request with one tool, in each API."""

from support.provider import MODEL

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}


def request_for(api, text, *, cap=1000, result=None, **fields):
    """`result` is the id, text and failure flag of the last tool call's result."""
    said = [{"role": "user", "content": text}]
    call_id, output, failed = result or (None, None, None)
    match api:
        case "chat":
            said += [{"role": "tool", "tool_call_id": call_id, "content": output}] if result else []
            tool = {"type": "function", "function": {"name": "bash", "parameters": SCHEMA}}
            body = {"messages": said, "tools": [tool], "max_completion_tokens": cap}
        case "responses":
            said += [{"type": "function_call_output", "call_id": call_id, "output": output}] if result else []
            tool = {"type": "function", "name": "bash", "parameters": SCHEMA}
            body = {"input": said, "tools": [tool], "max_output_tokens": cap}
        case "messages":
            block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
            said += [{"role": "user", "content": [block]}] if result else []
            body = {"messages": said, "tools": [{"name": "bash", "input_schema": SCHEMA}], "max_tokens": cap}
    return {key: value for key, value in ({"model": MODEL} | body | fields).items() if value is not None}


def call_id(api, reply):
    """Of the first tool call."""
    if api == "chat":
        return reply["choices"][0]["message"]["tool_calls"][0]["id"]
    if api == "responses":
        return next(item["call_id"] for item in reply["output"] if item["type"] == "function_call")
    return next(block["id"] for block in reply["content"] if block["type"] == "tool_use")
