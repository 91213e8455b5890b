"""What goes through the gateway arrives whole, and is on the books once."""

import threading

import anthropic
import httpx2
import openai
import pytest

from milepost.harness.gateway.access import ResultPatterns
from milepost.records import events as e
from milepost.records.record import Tokens
from support.model_requests import PATHS, call_id, request_for
from support.provider import KEY, MODEL, Provider, Say, call

BUSY = Say("Looking.", (("bash", {"command": "ls"}),), "Hm.", reasoning_tokens=40, cache_read=300, cache_write=100)
LONG = "word " * 1000


def by_sdk(api, url, *, stream):
    """The reply's text, as the provider's own client reads it."""
    request = request_for(api, LONG)
    if api == "messages":
        messages = anthropic.Anthropic(base_url=url, api_key="any", max_retries=0).messages
        if not stream:
            return messages.create(**request).content[1].text
        with messages.stream(**request) as events:
            return events.get_final_message().content[1].text
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="any", max_retries=0)
    if api == "responses":
        reply = client.responses.create(**request, stream=stream)
        return (list(reply)[-1].response if stream else reply).output_text
    reply = client.chat.completions.create(**request, stream=stream)
    # A client that did not ask for usage expects a choice in every chunk.
    return (
        "".join(chunk.choices[0].delta.content or "" for chunk in reply) if stream else reply.choices[0].message.content
    )


@pytest.mark.parametrize("stream", [False, True])
def test_the_providers_own_client_gets_its_reply_and_the_books_equal_the_bill(open_run, api, stream):
    with Provider(BUSY, strict=False) as provider:
        trial = open_run(provider).trial()
        assert by_sdk(api, trial.url, stream=stream) == "Looking."
        (called,) = trial.events(e.ModelCalled)
    bill = provider.billed
    assert called.tokens == Tokens(input=bill.input, output=bill.output, cache_read=300, cache_write=100, reasoning=40)
    assert (called.usd, called.tool_calls) == (pytest.approx(bill.usd, rel=1e-12), ("bash",))
    assert len(trial.events(e.StepTaken)) == 1


def test_the_worked_price_check(open_run):
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 8000, "cache_creation_input_tokens": 1000}
    with Provider(Say("Done.", usage=usage | {"output_tokens": 500}), strict=False) as provider:
        trial = open_run(provider).trial()
        trial.post("messages")
    assert trial.cost.model == 0.01665


def test_a_stream_is_passed_on_before_it_ends(open_run, api):
    gate = threading.Event()
    with Provider(Say("One two three four.", gate=gate), strict=False) as provider:
        trial = open_run(provider).trial()
        with trial.run.http.stream("POST", trial.url + PATHS[api], json=request_for(api, "Go.", stream=True)) as reply:
            chunks = reply.iter_bytes()
            assert b"data:" in next(chunks)
            gate.set()
            assert list(chunks)


@pytest.mark.parametrize("stream", [False, True])
def test_a_call_whose_program_was_killed_is_still_counted(open_run, api, stream):
    gate = threading.Event()
    with Provider(Say("One two three four.", gate=gate), strict=False) as provider:
        trial = open_run(provider).trial()
        with pytest.raises(httpx2.ReadTimeout):
            trial.run.http.post(trial.url + PATHS[api], json=request_for(api, "Go.", stream=stream), timeout=0.3)
        assert provider.holding.acquire(timeout=30)
        gate.set()
        assert trial.cost.model == pytest.approx(provider.billed.usd)


def test_the_key_is_swapped_in_and_other_headers_stay_behind(open_run):
    headers = {"x-api-key": "dummy", "anthropic-beta": "some-beta", "cookie": "a=b", "openai-project": "other"}
    with Provider(Say(f"Your key is {KEY}."), strict=False) as provider:
        trial = open_run(provider).trial()
        reply = trial.run.http.post(
            f"{trial.url}/v1/messages?x=1", json=request_for("messages", "Go."), headers=headers
        )
    sent = provider.headers[0]
    assert (sent["x-api-key"], sent["anthropic-beta"], provider.paths) == (KEY, "some-beta", ["/v1/messages"])
    assert not {"cookie", "openai-project"} & sent.keys()
    assert "Your key is [key]." in reply.text


@pytest.mark.parametrize(
    ("api", "fields", "reason"),
    [
        ("chat", {"model": "dearer"}, "the model 'dearer'"),
        ("chat", {"web_search_options": {}}, "web_search"),
        ("responses", {"tools": [{"type": "code_interpreter", "container": {"type": "auto"}}]}, "code_execution"),
        ("responses", {"previous_response_id": "resp_of_another"}, "not one of this trial's"),
        ("messages", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, "web_search"),
        ("messages", {"max_tokens": "many"}, "malformed"),
    ],
)
def test_what_was_not_allowed_is_refused_and_recorded(open_run, api, fields, reason):
    with Provider() as provider:
        trial = open_run(provider).trial()
        reply = trial.post(api, **fields)
    (refused,) = trial.events(e.CallRefused)
    assert (reply.status_code in (400, 403), provider.requests) == (True, [])
    assert reason in refused.reason
    assert reason in reply.json()["error"]["message"]


def test_only_model_calls_are_forwarded(open_run):
    with Provider() as provider:
        trial = open_run(provider).trial()
        http = trial.run.http
        for path in ("/v1/files", "/v1/embeddings", "/v1/messages/batches", "/v1/responses/resp_1/cancel"):
            assert http.post(trial.url + path, json={"model": MODEL}).status_code == 404
        assert http.post(f"{trial.url}/v1/messages", content=b"[" * 100_000).status_code == 400
        assert http.get(f"{trial.url}/v1/models").json()["data"][0]["id"] == MODEL
    assert (provider.connections, len(trial.events(e.CallRefused))) == (0, 5)


@pytest.mark.parametrize(("prices", "cost"), [({"web_search": 0.01}, 0.03), ({}, None)])
def test_a_hosted_tool_that_the_user_allowed_is_priced_by_the_call_or_is_unknown(open_run, prices, cost):
    with Provider(Say("Found.", searches=3), strict=False) as provider:
        trial = open_run(provider, tools=prices).trial(hosted_tools=("web_search",))
        assert trial.post("responses", tools=[{"type": "web_search"}]).status_code == 200
    assert trial.cost.tools == (cost and pytest.approx(cost))
    assert (trial.cost.total is None) == (cost is None)


def test_tool_calls_are_judged_by_their_schemas_and_results(open_run, api):
    script = [call("bash", command="false"), call("bash", command="true"), call("bash", cmd=1), call("rm")]
    with Provider(*script, call("bash", command="last"), strict=False) as provider:
        trial = open_run(provider).trial(results=ResultPatterns(failed=None if api == "messages" else "^exit 1"))
        reply = trial.post(api)
        for text in ("exit 1", "exit 0", "exit 0", "exit 0"):
            reply = trial.post(api, result=(call_id(api, reply.json()), text, text == "exit 1"))
    assert [(one.valid, one.successful) for one in trial.events(e.ToolCalled)] == [
        *[(True, False), (True, True), (False, False), (False, False)],
        (True, None),  # its result was never sent
    ]


def test_a_result_with_no_flag_and_no_pattern_is_not_taken_for_a_success(open_run):
    with Provider(call("bash", command="false"), Say("Done."), strict=False) as provider:
        trial = open_run(provider).trial()
        trial.post(result=(call_id("chat", trial.post().json()), "error", None))
    assert [one.successful for one in trial.events(e.ToolCalled)] == [None]


def test_a_tools_schema_cannot_make_the_gateway_fetch_anything(open_run):
    with Provider(call("bash", command="ls"), strict=False) as provider, Provider() as elsewhere:
        trial = open_run(provider).trial()
        trial.post("messages", tools=[{"name": "bash", "input_schema": {"$ref": f"{elsewhere.url}/schema"}}])
        assert (len(trial.events(e.ToolCalled)), elsewhere.connections) == (1, 0)
