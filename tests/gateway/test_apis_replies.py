"""Replies that the scripted provider does not give."""

import pytest
from anthropic.types import MessageDeltaUsage, RawMessageDeltaEvent
from openai.types.responses import ResponseUsage

from milepost.harness.gateway.apis import CHAT, MESSAGES, RESPONSES
from milepost.harness.gateway.apis.api import ToolCall
from milepost.records.record import Tokens

RESPONSE_USAGE = ResponseUsage(
    input_tokens=100,
    input_tokens_details={"cached_tokens": 60, "cache_write_tokens": 0},
    output_tokens=9,
    output_tokens_details={"reasoning_tokens": 4},
    total_tokens=109,
).to_dict()


def chunk(delta=None, finish=None, choice=0, **fields):
    return {"choices": [{"index": choice, "delta": delta or {}, "finish_reason": finish}], **fields}


@pytest.mark.parametrize("completion_tokens", [50, 10], ids=["inside", "only in the total"])
def test_reasoning_tokens_count_once(completion_tokens):
    usage = {"prompt_tokens": 100, "completion_tokens": completion_tokens, "total_tokens": 150}
    usage["completion_tokens_details"] = {"reasoning_tokens": 40}
    assert CHAT.read_reply({"usage": usage}).usage.tokens == Tokens(input=100, output=50, reasoning=40)


@pytest.mark.parametrize(
    "usage",
    [
        None,
        {},
        {"prompt_tokens": 0, "completion_tokens": 0, "input_tokens": 0, "output_tokens": 0},
        {"prompt_tokens": 5, "completion_tokens": -1, "input_tokens": 5, "output_tokens": None},
        {"prompt_tokens": 5, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 6}},
    ],
)
def test_impossible_usage_is_unknown(usage):
    assert [api.read_reply({"usage": usage}).usage for api in (CHAT, RESPONSES, MESSAGES)] == [None] * 3


def test_the_counts_in_message_deltas_replace_earlier_ones():
    def delta(stop_reason, **counts):
        usage = MessageDeltaUsage(**counts)
        return RawMessageDeltaEvent(type="message_delta", delta={"stop_reason": stop_reason}, usage=usage).model_dump()

    start = {"input_tokens": 10, "output_tokens": 1, "cache_read_input_tokens": 500}
    events = [{"type": "message_start", "message": {"usage": start}}, delta(None, output_tokens=20)]
    assert MESSAGES.read_stream(events).usage is None
    events += [delta("end_turn", output_tokens=30, input_tokens=70), {"type": "message_stop"}]
    assert MESSAGES.read_stream(events).usage.tokens == Tokens(input=70, output=30, cache_read=500)


def test_a_running_count_is_final_only_once_every_choice_has_finished():
    def usage(output):
        return {"prompt_tokens": 5, "completion_tokens": output}

    events = [chunk(choice=1, usage=usage(1)), chunk(finish="stop", usage=usage(2))]
    assert CHAT.read_stream(events).usage is None
    assert CHAT.read_stream([*events, chunk(finish="stop", choice=1, usage=usage(3))]).usage.tokens.output == 3


def test_streamed_calls_that_share_an_index_are_kept_apart():
    pieces = [{"index": 0, "id": name, "function": {"name": name, "arguments": {}}} for name in "ab"]
    reply = CHAT.read_stream([*(chunk({"tool_calls": [piece]}) for piece in pieces), chunk(finish="tool_calls")])
    assert reply.calls == [ToolCall("a", "a", "{}"), ToolCall("b", "b", "{}")]


def test_a_failed_response_keeps_the_usage_that_it_reports():
    response = {"status": "failed", "output": [], "error": {"message": "It broke."}, "usage": RESPONSE_USAGE}
    for reply in (
        RESPONSES.read_reply(response),
        RESPONSES.read_stream([{"type": "response.failed", "response": response}]),
    ):
        assert (reply.failure, reply.usage.tokens.total) == ('{"error":{"message":"It broke."}}', 109)


def test_a_response_that_is_still_running_has_no_final_usage():
    reply = RESPONSES.read_reply({"status": "in_progress", "output": [], "usage": RESPONSE_USAGE})
    assert (reply.failure, reply.usage) == ("the response is in_progress", None)


def test_a_responses_call_is_hosted_if_the_provider_ran_it():
    output = [
        {"type": "shell_call", "call_id": "a", "action": {"commands": ["ls"]}},
        {"type": "shell_call", "call_id": "b", "environment": {"type": "container_reference"}},
        {"type": "custom_tool_call", "call_id": "c", "name": "patch", "namespace": "files", "input": "text"},
        *[{"type": "web_search_call"}] * 3,
    ]
    reply = RESPONSES.read_reply({"output": output, "tool_usage": {"web_search": {"num_requests": 2}}})
    assert reply.calls == [ToolCall("a", "shell", '{"commands":["ls"]}'), ToolCall("c", "files.patch", "text")]
    assert reply.hosted_calls == {"code_execution": 1, "web_search": 2}


@pytest.mark.parametrize(
    "cached",
    [
        {"cached_tokens": 10},
        {"prompt_cache_hit_tokens": 10},
        {"cached_tokens": 10, "prompt_tokens_details": {"cached_tokens": 10}},
    ],
)
def test_cached_tokens_count_once_wherever_a_chat_server_puts_them(cached):
    usage = {"prompt_tokens": 19, "completion_tokens": 21, "total_tokens": 40} | cached
    in_the_choice = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop", "usage": usage}]}
    for reply in (CHAT.read_reply({"usage": usage}), CHAT.read_stream([in_the_choice])):
        assert reply.usage.tokens == Tokens(input=9, output=21, cache_read=10)
