"""What is particular to the Responses wire. The other files here run on it too."""

import json
from collections.abc import Iterator

import pytest
from openai.types.responses import FunctionToolParam, ResponseInputItemParam
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from milepost.harness.agents.llm.client import wire_for
from milepost.harness.agents.llm.conversation import Conversation
from milepost.harness.agents.llm.openai_responses import OpenAIResponses
from milepost.harness.agents.llm.settings import Settings
from milepost.harness.agents.llm.turns import Ending, Exchange, Result
from milepost.harness.agents.llm.wire import Request
from milepost.harness.agents.protocol import Round
from milepost.harness.errors import ProviderError
from milepost.harness.gateway.access import Route
from milepost.harness.gateway.endpoint import BUILT_IN, find_endpoint
from milepost.harness.gateway.failures import BLOCKED
from support.provider import Fail, Provider, Say, call, submit
from support.runs import file_milestone, make_task

WIRE = OpenAIResponses(Settings())
THOUGHTFUL = Say("Let me look.", (("bash", {"command": "echo $((6 * 7))"}),), "A plan.")
NEXT = Round("n", 1, "Next.", "Next.")
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
SAID = {"type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary"}
SAID |= {"content": [{"type": "output_text", "text": "Looking."}]}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "bash", "arguments": "{}"}


@pytest.fixture
def protocol():
    return "responses"


def thoughts(request):
    return [item["encrypted_content"] for item in request["input"] if item.get("type") == "reasoning"]


def sent_back(*output, **fields):
    reply = WIRE.reply({"output": list(output), **fields})
    results = tuple(Result(each.id, "ok", True) for each in reply.calls)
    return WIRE.write(Request("", [], [Exchange(reply, results)], 100))["input"][: -len(results) or None]


@pytest.mark.parametrize(
    ("url", "setting", "api"),
    [
        ("", None, "responses"),
        ("https://eu.api.openai.com/v1", None, "responses"),
        ("https://api.openai.com.proxy.example/v1", None, "chat"),
        ("http://127.0.0.1:1/v1", None, "chat"),
        ("http://127.0.0.1:1/v1", "responses", "responses"),
        ("", "chat", "chat"),
    ],
)
def test_responses_is_for_openais_own_address_unless_the_user_chooses(url, setting, api):
    """No address is called."""
    endpoint = find_endpoint("openai", BUILT_IN["openai"], {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "dummy"})
    assert wire_for(Route("openai", "gpt-6-sol", endpoint), Settings(openai_api=setting)).api.name == api


def test_requests_fit_the_sdks_types(work, bench):
    def listed(value):
        """Pydantic checks an iterable only as it is read, and drops the keys that it does not know."""
        if isinstance(value, dict):
            return {key: listed(each) for key, each in value.items()}
        return [listed(each) for each in value] if isinstance(value, list | Iterator) else value

    (bench.workspace / "a.gif").write_bytes(b"GIF89a\x01\x00\x01\x00\x00\x00\x00;")
    cut_off = Say("Half", (("bash", '{"comm'),), "Hm.", "cut_off")
    script = [THOUGHTFUL, cut_off, call("read_file", path="a.gif"), Say("No.", ending="refused"), submit()]
    with Provider(*script) as provider:
        work(provider, settings=",effort=High,max_output=900")
    request = provider.requests[-1]
    assert request.keys() <= ResponseCreateParamsNonStreaming.__annotations__.keys()
    for field, kind in (("input", ResponseInputItemParam), ("tools", FunctionToolParam)):
        adapter = TypeAdapter(list[kind])
        assert listed(adapter.validate_python(request[field])) == request[field]
    assert "input_image" in json.dumps(request)
    assert (request["reasoning"], request["max_output_tokens"]) == ({"effort": "high"}, 900)
    assert set(provider.paths) == {"/v1/responses"}


def test_encrypted_reasoning_goes_back_and_is_asked_for_only_of_a_model_that_reasons(work):
    with Provider(call("bash", command="true"), THOUGHTFUL, submit()) as provider:
        work(provider)
    assert thoughts(provider.requests[-1]) == [b"A plan.".hex()]
    assert [request.get("include") for request in provider.requests] == [None, None, ["reasoning.encrypted_content"]]


def test_a_whole_reply_goes_back_as_it_came_but_for_nulls():
    assert sent_back(THOUGHT | {"status": None}, SAID, CALL) == [THOUGHT, SAID, CALL]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ([THOUGHT | {"encrypted_content": None}, SAID, CALL], "completed"),
        ([THOUGHT, SAID, CALL | {"arguments": '{"comm'}], "completed"),
        ([THOUGHT, SAID, CALL, THOUGHT], "completed"),
        ([THOUGHT, SAID, CALL], "incomplete"),
    ],
)
def test_a_reply_that_cannot_go_back_whole_loses_its_ids_and_reasoning(output, status):
    assert sent_back(*output, status=status) == [
        {"type": "message", "role": "assistant", "content": "Looking.", "phase": "commentary"},
        {"type": "function_call", "call_id": "c", "name": "bash", "arguments": "{}"},
    ]


@pytest.mark.parametrize(
    ("reason", "ending"),
    [("max_output_tokens", Ending.CUT_OFF), ("max_messages", Ending.CUT_OFF), ("content_filter", Ending.REFUSED)],
)
def test_no_incomplete_reply_is_taken_for_whole(reason, ending):
    assert (
        WIRE.reply({"output": [CALL], "status": "incomplete", "incomplete_details": {"reason": reason}}).ending
        is ending
    )


def test_encrypted_reasoning_is_reckoned_by_its_tokens_and_not_its_size():
    conversation = Conversation("p", 2000)
    conversation.add(Exchange(WIRE.reply({"output": [THOUGHT | {"encrypted_content": "x" * 9000}, SAID]})), 500)
    assert conversation.fit() is None


def test_a_recalled_conversation_keeps_its_reasoning_until_the_provider_cannot_read_it(work, bench):
    with Provider(THOUGHTFUL, submit(), Fail(400, code="invalid_encrypted_content"), THOUGHTFUL, submit()) as provider:
        work(provider)
        assert work(provider, NEXT, recalling=json.loads(json.dumps(bench.agent.remember()))).done
    assert [len(thoughts(request)) for request in provider.requests] == [0, 1, 1, 0, 1]
    assert "42" in provider.sent(3)


def test_a_complaint_about_reasoning_that_was_not_sent_is_an_error(work):
    with Provider(Fail(400, code="invalid_encrypted_content")) as provider, pytest.raises(ProviderError):
        work(provider)


@pytest.mark.parametrize("model", ["openai/scripted"])
@pytest.mark.parametrize("apis", [("chat", "responses"), ("responses", "chat")])
def test_a_conversation_outlives_a_change_of_api(work, bench, apis):
    with Provider(THOUGHTFUL, submit(), submit(), strict=apis[1] == "responses") as provider:
        work(provider, settings=f",openai_api={apis[0]}")
        assert work(provider, NEXT, settings=f",openai_api={apis[1]}", recalling=bench.agent.remember()).done
    assert all(text in provider.sent() for text in ("Let me look.", "6 * 7", "42"))
    assert all("role" in message for message in provider.requests[-1].get("messages", ()))


@pytest.mark.parametrize("model", ["openai/scripted"])
def test_a_model_that_takes_no_tools_by_chat_names_the_setting(work):
    complaint = Fail(400, "Function tools with reasoning_effort are not supported. Use /v1/responses.")
    with Provider(complaint) as provider, pytest.raises(ProviderError, match="openai_api=responses"):
        work(provider)


def test_an_overflow_inside_a_failed_response_shrinks_the_request(work):
    flood = call("bash", command="seq 2000")
    with Provider(flood, flood, Fail(200, code="context_length_exceeded"), submit()) as provider:
        assert work(provider).done
    assert provider.prompt_tokens[3] < provider.prompt_tokens[2]


def test_a_conversation_that_the_provider_stopped_ends_the_trial_on_one_refusal(trial, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a")])
    with Provider(THOUGHTFUL, Fail(403, code=BLOCKED)) as provider:
        record = trial(task, "llm:openai/scripted,openai_api=responses", env=provider.env, supervisor="scripted").record
    assert (record.outcome, record.stopped_by, record.ended_on_refusal) == ("failed", "blocked", True)
    assert (len(provider.requests), record.rejections, record.interventions.hints) == (2, 1, 0)


def test_a_reply_that_fills_its_cap_is_cut_off_though_the_server_calls_it_completed(work, bench):
    with Provider(Say(calls=(("bash", {"command": "touch ran"}),), output_tokens=100), submit()) as provider:
        work(provider, settings=",max_output=100")
    assert "cut off" in provider.sent()
    assert not (bench.workspace / "ran").exists()
