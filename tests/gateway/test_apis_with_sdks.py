"""The real SDKs must accept the scripted provider's replies, and the gateway must read in them what the SDKs do."""

import json
import threading
from dataclasses import replace
from urllib.request import ProxyHandler, Request, build_opener

import anthropic
import openai
import pytest
from anthropic.types import Message, RawMessageStreamEvent
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from milepost.harness.gateway.apis import CHAT, MESSAGES, RESPONSES
from milepost.records.record import Tokens
from support.provider import KEY, MODEL, Provider, Say

HELLO = [{"role": "user", "content": "Say hello. " * 100}]
BODIES = {
    CHAT: {"model": MODEL, "messages": HELLO},
    RESPONSES: {"model": MODEL, "input": HELLO},
    MESSAGES: {"model": MODEL, "messages": HELLO, "max_tokens": 1000},
}
TYPES = {
    CHAT: (ChatCompletion, ChatCompletionChunk),
    RESPONSES: (Response, ResponseStreamEvent),
    MESSAGES: (Message, RawMessageStreamEvent),
}
CALLS = (("bash", {"command": "echo é"}), ("look", {}))
SAY = Say("Hello there.", CALLS, "Hmm.", output_tokens=50, reasoning_tokens=20, cache_read=100, cache_write=30)


@pytest.fixture(params=BODIES, ids=lambda api: api.name)
def api(request):
    return request.param


def post(provider, api, body):
    url = provider.url + api.path if api is MESSAGES else f"{provider.url}/v1{api.path}"
    request = Request(url, json.dumps(body).encode(), {"Authorization": f"Bearer {KEY}"})
    return build_opener(ProxyHandler({})).open(request)


def events_in(lines):
    return [json.loads(line[6:]) for line in lines if line.startswith(b"data: {")]


def streamed(provider, api, cap=None):
    with post(provider, api, api.prepare(BODIES[api] | {"stream": True}, cap)) as lines:
        return events_in(lines)


def through_sdk(provider, api):
    """The final reply, as the SDK's stream helper puts it together."""
    if api is MESSAGES:
        http = anthropic.DefaultHttpxClient(trust_env=False)
        with (
            anthropic.Anthropic(base_url=provider.url, api_key=KEY, max_retries=0, http_client=http) as client,
            client.messages.stream(**BODIES[api]) as stream,
        ):
            return stream.get_final_message().to_dict(warnings=False)
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{provider.url}/v1", api_key=KEY, max_retries=0, http_client=http) as client:
        if api is CHAT:
            with client.chat.completions.stream(**BODIES[api], stream_options={"include_usage": True}) as stream:
                return stream.get_final_completion().to_dict(warnings=False)
        with client.responses.stream(**BODIES[api]) as stream:
            return stream.get_final_response().to_dict(warnings=False)


def gist(reply):
    calls = tuple((call.name, json.loads(call.arguments)) for call in reply.calls)
    return reply.text, calls, reply.reasoning, reply.usage.tokens, reply.failure, reply.cut_off


def test_a_reply_reads_the_same_whole_streamed_and_through_the_sdk(api):
    with Provider(SAY, SAY, SAY, strict=False) as provider:
        with post(provider, api, BODIES[api]) as response:
            whole = json.load(response)
        events, assembled = streamed(provider, api), through_sdk(provider, api)
    reply_type, event_type = map(TypeAdapter, TYPES[api])
    reply_type.validate_python(whole)
    for event in events:
        if event.get("type") != "ping":
            event_type.validate_python(event)
    tokens = Tokens(input=146, output=50, cache_read=100, cache_write=30, reasoning=20)
    for reply in (api.read_reply(whole), api.read_stream(events), api.read_reply(assembled)):
        assert gist(reply) == ("Hello there.", CALLS, "Hmm.", tokens, None, False)
    assert provider.billed.usd == pytest.approx(3 * (146 * 3 + 100 * 0.3 + 30 * 3.75 + 50 * 15) / 1e6)


def test_the_cap_that_is_sent_cuts_the_reply_off(api):
    with Provider(replace(SAY, output_tokens=5000), strict=False) as provider:
        reply = api.read_stream(streamed(provider, api, cap=40))
    assert (reply.cut_off, reply.failure, reply.usage.tokens.output, provider.billed.output) == (True, None, 40, 40)


def test_no_part_of_a_stream_passes_for_the_whole(api):
    with Provider(SAY, strict=False) as provider:
        events = streamed(provider, api)
    final = api.read_stream(events).usage
    for length in range(len(events)):
        reply = api.read_stream(events[:length])
        assert reply.usage is None or (reply.usage == final and reply.failure)


def test_an_error_midway_is_a_failure_to_the_gateway_and_to_the_sdk(api):
    with Provider(*[replace(SAY, breaks="error")] * 2, strict=False) as provider:
        events = streamed(provider, api)
        with pytest.raises((openai.APIError, anthropic.APIError, RuntimeError), match=r"midway|response\.completed"):
            through_sdk(provider, api)
    reply = api.read_stream(events)
    assert (json.loads(reply.failure)["error"]["message"], reply.usage) == ("scripted failure midway", None)
    assert [api.failure_in(event) for event in events] == [None] * (len(events) - 1) + [reply.failure]


def test_a_stream_is_billed_though_the_caller_hangs_up_at_the_gate(api):
    with Provider(replace(SAY, gate=threading.Event()), strict=False) as provider:
        with post(provider, api, BODIES[api] | {"stream": True}) as lines:
            assert b"data: " in lines.readline() + lines.readline()
            assert provider.holding.acquire(timeout=30)
        assert (provider.billed.output, provider.in_flight) == (50, 1)


@pytest.mark.parametrize("api", [RESPONSES, MESSAGES], ids=lambda api: api.name)
def test_hosted_calls_are_counted_apart_from_the_callers(api):
    with Provider(*[replace(SAY, searches=2)] * 2, strict=False) as provider:
        replies = api.read_stream(streamed(provider, api)), api.read_reply(through_sdk(provider, api))
    assert [(reply.hosted_calls, len(reply.calls)) for reply in replies] == [({"web_search": 2}, 2)] * 2


def test_only_the_usage_chunk_that_the_caller_did_not_ask_for_was_added():
    with Provider(SAY, strict=False) as provider:
        events = streamed(provider, CHAT)
    assert [event for event in events if CHAT.was_added({}, event)] == events[-1:]
    assert not CHAT.was_added({"stream_options": {"include_usage": True}}, events[-1])


@pytest.mark.parametrize("status", [400, 401, 402, 403, 404, 429, 500, 529])
def test_errors_have_the_sdks_shapes(status):
    assert anthropic.types.ErrorResponse.model_validate(MESSAGES.error(status, "No.")).error.message == "No."
    for api in (CHAT, RESPONSES):
        assert openai.types.ErrorObject.model_validate(api.error(status, "No.")["error"]).message == "No."
