"""OpenAI's Responses, with nothing stored at the provider: each request carries the whole conversation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from milepost.harness.agents.llm.openai_calls import mended, parsable
from milepost.harness.agents.llm.settings import Settings
from milepost.harness.agents.llm.turns import Ending, Exchange, Reply, Result, Turn
from milepost.harness.agents.llm.wire import Request
from milepost.harness.gateway.apis import RESPONSES
from milepost.harness.gateway.apis.api import Json, ToolCall
from milepost.harness.gateway.apis.loose import string, words

_LEAST_OUTPUT = 16  # the API refuses a lower cap


class _Response(Struct):
    output: list[Json]
    status: str | None = None


class _Item(Struct):
    type: str
    status: str | None = None
    call_id: Any = None
    name: str | None = None
    arguments: Any = None


@dataclass(frozen=True)
class OpenAIResponses:
    settings: Settings
    api = RESPONSES

    def write(self, request: Request) -> Json:
        body: Json = {
            "instructions": request.system,
            "input": [item for turn in request.turns for item in _items(turn)],
            # Left to itself the API makes a schema strict, and so makes its optional arguments required.
            "tools": [{"type": "function", **tool, "strict": False} for tool in request.tools],
            "max_output_tokens": max(request.max_output, _LEAST_OUTPUT),
            "store": False,
        }
        if self.settings.effort:
            body["reasoning"] = {"effort": self.settings.effort}
        # OpenAI gives it unasked. Other servers may not, but a model that does not reason refuses to be asked.
        if self.settings.effort or _has_reasoned(request.turns):
            body["include"] = ["reasoning.encrypted_content"]
        return body

    def reply(self, body: Json) -> Reply:
        said, read = msgspec.convert(body, _Response), self.api.read_reply(body)
        items = msgspec.convert(said.output, list[_Item])
        calls = mended((item.call_id, item.name, item.arguments) for item in items if item.type == "function_call")
        unfinished = "incomplete" in (said.status, *(item.status for item in items))
        ending = Ending.REFUSED if read.refusal else Ending.CUT_OFF if unfinished else Ending.COMPLETE
        if not (read.text.strip() or calls):
            return Reply(read.text, read.reasoning, (), ending, None)
        # A field that is null in a reply may be refused in a request.
        output = [{key: value for key, value in item.items() if value is not None} for item in said.output]
        sealed = sum(len(string(item.get("encrypted_content"))) for item in output)
        return Reply(read.text, read.reasoning, calls, ending, {"output": output}, sealed)


def _output(reply: Reply) -> list[Json]:
    """Nothing, for a reply that came by Chat Completions before the run was resumed at another address."""
    return list((reply.message or {}).get("output", ()))


def _has_reasoned(turns: Sequence[Turn]) -> bool:
    replies = (turn.reply for turn in turns if isinstance(turn, Exchange))
    return any(item["type"] == "reasoning" for reply in replies for item in _output(reply))


def _items(turn: Turn) -> Iterator[Json]:
    if isinstance(turn, str):
        yield {"role": "user", "content": turn}
        return
    yield from _output(turn.reply) if _can_go_back_whole(turn) else _retold(turn.reply)
    yield from map(_result, turn.results)
    if turn.reminder:
        yield {"role": "user", "content": turn.reminder}


def _can_go_back_whole(exchange: Exchange) -> bool:
    """Items that keep their ids must all be there as they were written, with no reasoning that leads to nothing."""
    reply, output = exchange.reply, _output(exchange.reply)
    if exchange.stale or reply.ending is Ending.CUT_OFF or not output or output[-1]["type"] == "reasoning":
        return False
    written = [
        (it.get("call_id"), it.get("name"), it.get("arguments")) for it in output if it["type"] == "function_call"
    ]
    thoughts = [item for item in output if item["type"] == "reasoning"]
    return written == [(call.id, call.name, parsable(call)) for call in reply.calls] and all(
        item.get("encrypted_content") or item.get("content") for item in thoughts
    )


def _retold(reply: Reply) -> Iterator[Json]:
    """Its words and calls, with no ids and no reasoning."""
    messages = [item for item in _output(reply) if item["type"] == "message"] or [{"content": reply.text}]
    for message in messages:
        if (text := words(message.get("content"))).strip():
            phase = {"phase": message["phase"]} if "phase" in message else {}
            yield {"type": "message", "role": "assistant", "content": text, **phase}
    yield from map(_call, reply.calls)


def _call(call: ToolCall) -> Json:
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": parsable(call)}


def _result(result: Result) -> Json:
    output: str | list[Json] = result.text
    if result.image:  # at the default detail, OpenAI's newer models don't scale an image down
        image = {"type": "input_image", "image_url": result.image.data_url, "detail": "high"}
        output = [{"type": "input_text", "text": result.text}, image]
    return {"type": "function_call_output", "call_id": result.call_id, "output": output}
