"""Tool calls in OpenAI's two APIs, where the arguments are text and servers other than OpenAI's take liberties."""

import json
from collections.abc import Iterable
from uuid import uuid4

import msgspec

from milepost.harness.gateway.apis.api import ToolCall


def mended(calls: Iterable[tuple[object, str | None, object]]) -> tuple[ToolCall, ...]:
    """Takes each call's id, name and arguments. Ids may be missing or repeated, and arguments may be an object."""
    by_id: dict[str, ToolCall] = {}
    for given_id, name, arguments in calls:
        call_id = str(given_id or "")
        if not call_id or call_id in by_id:
            call_id = uuid4().hex[:9]
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        by_id[call_id] = ToolCall(call_id, name or "unnamed", text)
    return tuple(by_id.values())


def parsable(call: ToolCall) -> str:
    """Many servers parse the arguments in the history, and would refuse every later request over broken ones."""
    try:
        msgspec.json.decode(call.arguments, type=dict)
    except (msgspec.DecodeError, RecursionError):
        return "{}"
    return call.arguments
