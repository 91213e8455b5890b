"""Follows a program's tool calls, and writes its transcript, from what passes between it and its model."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, validators
from referencing import Registry

from milepost.harness.gateway.apis.api import Json, Reply, Request, ToolCall, ToolResult
from milepost.harness.journal import Journal
from milepost.records.events import ToolCalled

MAX_TEXT = 64 * 1024
# The schemas are the agent's. A pattern of its choosing could stall every trial's calls, so none is run.
_Validator: Any = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, dict.fromkeys(("pattern", "patternProperties"), lambda *_: None)
)


class ToolWatch:
    def __init__(self, journal: Journal, failed: str | None) -> None:
        self._journal = journal
        self._failed = failed
        self._waiting: dict[str, ToolCalled] = {}

    def hear(self, request: Request) -> None:
        for result in request.results:
            if call := self._waiting.pop(result.call_id, None):
                self._journal.transcribe("tool", result.text[:MAX_TEXT])
                self._journal.log(msgspec.structs.replace(call, successful=call.valid and self._worked(result)))

    def see(self, request: Request, reply: Reply, role: str | None) -> None:
        for text in filter(None, (reply.reasoning and f"[thinking] {reply.reasoning}", reply.text)):
            self._journal.transcribe("agent", text)
        for call in reply.calls:
            self._journal.transcribe("agent", f"{call.name} {call.arguments}")
            if earlier := self._waiting.pop(call.id, None):  # some servers repeat ids
                self._journal.log(earlier)
            valid = _is_valid(call, request.tools)
            self._waiting[call.id] = ToolCalled(
                tool=call.name[:100], valid=valid, successful=None if valid else False, role=role
            )

    def close_round(self) -> None:
        for call in self._waiting.values():
            self._journal.log(call)
        self._waiting.clear()

    def _worked(self, result: ToolResult) -> bool | None:
        if self._failed:
            return not (result.failed or re.search(self._failed, result.text))
        return None if result.failed is None else not result.failed


def _is_valid(call: ToolCall, tools: Mapping[str, Json | None]) -> bool:
    if call.name not in tools:
        return False
    if (schema := tools[call.name]) is None:
        return True
    try:
        arguments = msgspec.json.decode(call.arguments or "{}", type=Json)
    except (msgspec.DecodeError, RecursionError):
        return False
    try:
        return bool(_Validator(schema, registry=Registry()).is_valid(arguments))  # an empty registry fetches nothing
    except Exception:  # a schema that makes no sense is not the model's fault
        return True
