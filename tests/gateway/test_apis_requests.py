import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.gateway.apis import CHAT, MESSAGES, RESPONSES
from milepost.harness.gateway.apis.api import MalformedRequestError, ToolResult
from milepost.harness.pricing import Terms

APIS = (CHAT, RESPONSES, MESSAGES)
LIST_FIELD = {CHAT: "messages", RESPONSES: "input", MESSAGES: "messages"}
LINK, PIXELS = "https://example.invalid/a.png", "A" * 400_000
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
MARK = {"cache_control": {"type": "ephemeral"}}
every_api = pytest.mark.parametrize("api", APIS, ids=lambda api: api.name)


def body(api, *turns, **fields):
    return {"model": "m", LIST_FIELD[api]: list(turns or [user("Hello.")]), **fields}


def read(api, *turns, **fields):
    return api.read_request(body(api, *turns, **fields))


def user(content):
    return {"role": "user", "content": [content] if isinstance(content, dict) else content}


def most(request):
    sizes = [part.most_tokens for part in request.parts]
    return None if None in sizes else sum(sizes)


def source(kind, form, **fields):
    return {"type": kind, "source": {"type": form, **fields}}


def tool_result(*content, **fields):
    return {"type": "tool_result", "tool_use_id": "a", "content": list(content), **fields}


def tools(kind, **fields):
    return {"tools": [{"type": kind, **fields}]}


def name_of(value):
    return getattr(value, "name", value if isinstance(value, str) else "")


@every_api
@pytest.mark.parametrize("field", ["system", "instructions", "response_format", "never_heard_of"])
@settings(derandomize=True, deadline=None, max_examples=10)
@given(text=st.text(min_size=1))
def test_every_byte_that_could_be_prompt_is_in_a_part(api, field, text):
    text *= 200
    tool = {"name": "t", "description": text}
    assert most(read(api, user(text), tools=[tool], **{field: text})) >= 3 * len(text.encode())


@pytest.mark.parametrize(
    ("api", "turn", "allowance"),
    [
        (CHAT, user({"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXELS}"}}), 48_169),
        (RESPONSES, user({"type": "input_image", "image_url": f"data:image/png;base64,{PIXELS}"}), 48_169),
        (MESSAGES, user(source("image", "base64", data=PIXELS)), 4784),
        (MESSAGES, user(tool_result(source("image", "base64", data="AAAA"))), 4784),
    ],
    ids=name_of,
)
def test_an_image_counts_as_the_dearest_image_whatever_its_bytes(api, turn, allowance):
    request = read(api, turn)
    assert allowance <= most(request) < allowance + 1000
    assert request.hosted == ()


@pytest.mark.parametrize(
    ("api", "turn"),
    [
        (CHAT, user({"type": "file", "file": {"file_data": "data:application/pdf;base64,AAAA"}})),
        (CHAT, user({"type": "input_audio", "input_audio": {"data": "AAAA"}})),
        (CHAT, user({"type": "image_url", "image_url": {"url": "data:application/pdf;base64,AAAA"}})),
        (RESPONSES, user({"type": "input_file", "file_data": "AAAA"})),
        (RESPONSES, {"type": "reasoning", "id": "rs_1", "summary": []}),
        (MESSAGES, user(tool_result(source("document", "base64", data="AAAA")))),
        (MESSAGES, user({"type": "hologram"})),
    ],
    ids=name_of,
)
def test_some_content_has_no_bound_but_is_not_hosted(api, turn):
    request = read(api, turn, user("And this."))
    assert [part.most_tokens is None for part in request.parts[-2:]] == [True, False]
    assert request.hosted == ()


def test_a_fingerprint_survives_the_moving_of_cache_marks_and_nothing_else():
    def prints(*turns, **fields):
        return [part.fingerprint for part in read(MESSAGES, *turns, **fields).parts]

    text = {"type": "text", "text": "Hello."}
    marked = prints(user(text | MARK), user(tool_result(text | MARK, **MARK)), system=[text | MARK], max_tokens=5)
    assert marked == prints(user("Hello."), user(tool_result(text)), system="Hello.", max_tokens=9)
    assert marked[-2] != prints(user("Hello!"))[-1]


@pytest.mark.parametrize(
    ("api", "fields", "name"),
    [
        (CHAT, {"web_search_options": {}}, "web_search"),
        (CHAT, {"models": ["another"]}, "fallback"),
        (CHAT, {"prediction": {"type": "content", "content": "x"}}, "prediction"),
        (CHAT, {"prompt_cache_options": {"ttl": "12h"}}, "long_cache"),
        (CHAT, tools("browser_search"), "browser_search"),
        (CHAT, {"messages": [user({"type": "image_url", "image_url": {"url": LINK}})]}, "remote_url"),
        (CHAT, {"messages": [user({"type": "video_url", "video_url": LINK})]}, "remote_url"),
        (CHAT, {"messages": [user({"type": "file", "file": {"file_id": "f"}})]}, "stored_file"),
        (RESPONSES, tools("web_search_preview_2025_03_11"), "web_search"),
        (RESPONSES, tools("code_interpreter"), "code_execution"),
        (RESPONSES, tools("shell", environment={"type": "container_auto"}), "code_execution"),
        (RESPONSES, tools("tool_search"), "tool_search"),
        (RESPONSES, tools("namespace", name="n", tools=[{"type": "mcp"}]), "mcp"),
        (RESPONSES, {"input": [{"type": "additional_tools", "role": "developer", **tools("mcp")}]}, "mcp"),
        (RESPONSES, {"background": True}, "background"),
        (RESPONSES, {"prompt": {"id": "p"}}, "stored_prompt"),
        (RESPONSES, {"conversation": "c"}, "stored_conversation"),
        (RESPONSES, {"input": [{"id": "msg_1"}]}, "stored_item"),
        (RESPONSES, {"context_management": [{"type": "compaction"}]}, "compaction"),
        (RESPONSES, {"reasoning": {"mode": "pro"}}, "pro_mode"),
        (RESPONSES, {"input": [user({"type": "input_file", "file_url": LINK})]}, "remote_url"),
        (RESPONSES, {"input": [user({"type": "input_image", "image_url": "example.invalid/a"})]}, "remote_url"),
        (
            RESPONSES,
            {"input": [{"type": "function_call_output", "output": [{"type": "input_image", "image_url": LINK}]}]},
            "remote_url",
        ),
        (MESSAGES, tools("web_fetch_20260318"), "web_fetch"),
        (MESSAGES, tools("code_execution_20260521"), "code_execution"),
        (MESSAGES, tools("bash_code_execution_20990101"), "code_execution"),
        (MESSAGES, tools("advisor_20260301"), "advisor"),
        (MESSAGES, tools("oracle_20990101"), "oracle"),
        (MESSAGES, {"mcp_servers": [{"url": LINK}]}, "mcp"),
        (MESSAGES, {"container": "c"}, "code_execution"),
        (MESSAGES, {"fallbacks": "default"}, "fallback"),
        (MESSAGES, {"context_management": {"edits": [{"type": "compact_20260112"}]}}, "compaction"),
        (MESSAGES, {"messages": [user(tool_result(source("image", "url", url=LINK)))]}, "remote_url"),
        (MESSAGES, {"messages": [user(source("document", "content", content=[source("image", "url")]))]}, "remote_url"),
        (MESSAGES, {"messages": [user(source("document", "file", file_id="f"))]}, "stored_file"),
        (
            MESSAGES,
            {"messages": [user({"type": "tool_addition", "tool": {"definition": {"type": "web_search_20250305"}}})]},
            "web_search",
        ),
    ],
    ids=name_of,
)
def test_what_the_provider_would_do_itself_is_named(api, fields, name):
    assert read(api, **fields).hosted == (name,)


def test_an_ordinary_messages_request_hosts_nothing():
    request = read(
        MESSAGES,
        user(tool_result({"type": "text", "text": "Old."})),
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "Bash", "input": {"url": LINK}}]},
        user(tool_result({"type": "text", "text": "No."}, is_error=True)),
        {"role": "system", "content": "A reminder."},
        system=[{"type": "text", "text": "Hi.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}],
        tools=[{"name": "Bash", "input_schema": SCHEMA}, {"type": "text_editor_20250728", "name": "edit"}],
        context_management={"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
        thinking={"type": "enabled", "budget_tokens": 2000},
        metadata={"user_id": "u"},
        max_tokens=32_000,
        speed="fast",
    )
    assert (request.hosted, request.tools) == ((), {"Bash": SCHEMA, "edit": None})
    assert (request.least_output, request.max_output) == (2001, 32_000)
    assert (request.results, request.terms) == ([ToolResult("a", "No.", True)], Terms(speed="fast", cache_ttl="1h"))


def test_an_ordinary_responses_request_hosts_nothing():
    request = read(
        RESPONSES,
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "AAAA"},
        {"type": "reasoning", "id": "rs_2", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]},
        {"type": "function_call", "call_id": "a", "name": "run", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": LINK},
        {"type": "shell_call_output", "call_id": "b", "output": [{"stderr": "No.", "outcome": {"exit_code": 1}}]},
        tools=[
            {"type": "namespace", "name": "team", "tools": [{"type": "function", "name": "run", "parameters": SCHEMA}]},
            {"type": "custom", "name": "patch"},
            {"type": "local_shell"},
            {"type": "tool_search", "execution": "client", "parameters": SCHEMA},
        ],
        include=["reasoning.encrypted_content"],
        store=False,
        background=False,
        previous_response_id="resp_1",
    )
    assert request.tools == {"team.run": SCHEMA, "patch": None, "local_shell": None, "tool_search": SCHEMA}
    assert request.results == [ToolResult("a", LINK, None), ToolResult("b", "No.", True)]
    assert (request.hosted, request.continues, request.least_output) == ((), "resp_1", 16)
    assert most(request)


def test_an_ordinary_chat_request_hosts_nothing():
    turns = [{"role": "tool", "tool_call_id": "a", "content": "Old."}, {"role": "assistant", "content": None}]
    turns += [{"role": "tool", "tool_call_id": "b", "content": [{"type": "text", "text": "New."}]}]
    request = read(CHAT, *turns, **tools("function", function={"name": "run", "parameters": SCHEMA}), n=3)
    assert (request.hosted, request.tools, request.choices) == ((), {"run": SCHEMA}, 3)
    assert request.results == [ToolResult("b", "New.", None)]


@pytest.mark.parametrize("value", ["9", -1, 9.5, True, 10**30, [9]])
@pytest.mark.parametrize(
    ("api", "field"),
    [
        *((CHAT, field) for field in ("max_tokens", "max_completion_tokens", "n_predict", "n")),
        (RESPONSES, "max_output_tokens"),
        (MESSAGES, "max_tokens"),
    ],
    ids=name_of,
)
def test_a_count_that_is_not_one_is_refused_by_name(api, field, value):
    with pytest.raises(MalformedRequestError, match=field):
        read(api, **{field: value})


@every_api
def test_other_shapes_that_a_lenient_server_might_take_are_refused(api):
    for fields in ({"stream": "yes"}, {"model": None}, {"tools": {"type": "web_search"}}, {"tools": ["web_search"]}):
        with pytest.raises(MalformedRequestError, match=next(iter(fields))):
            read(api, **fields)
    with pytest.raises(MalformedRequestError, match="content"):
        read(api, {"role": "user", "content": {"type": "image_url", "image_url": LINK}})
    with pytest.raises(MalformedRequestError, match="Unicode"):
        read(api, user("\ud800"))


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({}, {"max_tokens": 50}),
        ({"model": "gpt-5"}, {"max_completion_tokens": 50}),
        ({"model": "gpt-5", "max_tokens": None}, {"max_completion_tokens": 50}),
        ({"max_tokens": 10, "max_completion_tokens": 900}, {"max_tokens": 10}),
        ({"model": "deepseek-chat", "max_completion_tokens": 900}, {"max_tokens": 50}),
        ({"model": "gpt-oss-20b", "max_completion_tokens": 900}, {"max_tokens": 50}),
        ({"model": "gpt-5", "max_completion_tokens": 900}, {"max_completion_tokens": 50}),
        ({"model": "gpt-4o", "max_tokens": 900}, {"max_tokens": 50}),
        ({"n_predict": 900}, {"n_predict": 50, "max_tokens": 50}),
    ],
)
def test_a_chat_cap_is_lowered_and_put_where_the_server_will_heed_it(given, sent):
    original = body(CHAT, **given)
    prepared = CHAT.prepare(original, 50)
    assert {field: prepared[field] for field in prepared.keys() - {"model", "messages"}} == sent
    assert CHAT.read_request(prepared).max_output == max(sent.values())
    assert original == body(CHAT, **given)


FIELDS = "type role content text source data url image_url file_id tools name function output input message choices"
FIELDS += " delta index usage input_tokens output_tokens prompt_tokens completion_tokens iterations error response item"
FIELDS += " content_block tool_calls finish_reason stop_reason status id call_id cache_control ttl definition tool"
KINDS = "text image document tool_result tool_use tool_addition namespace function message reasoning shell shell_call"
KINDS += " function_call function_call_output shell_call_output message_start message_delta content_block_start error"
KINDS += " text_delta input_json_delta response.completed response.failed response.output_item.done base64 content"
leaves = st.none() | st.booleans() | st.integers(-1, 9) | st.sampled_from([*KINDS.split(), "", "\ud800", 0.5])


def objects_of(values):
    kinds = {"type": st.sampled_from(KINDS.split()) | values}
    rest = st.dictionaries(st.sampled_from(FIELDS.split()), values, max_size=4)
    return st.builds(lambda a, b: a | b, rest, st.fixed_dictionaries({}, optional=kinds))


junk = objects_of(st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | objects_of(inner), max_leaves=8))


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.lists(junk, min_size=1, max_size=3))
def test_any_json_is_read_or_refused_and_never_breaks_a_reader(pieces):
    before = json.dumps(pieces)
    for api in APIS:
        for request in (body(api, *pieces), body(api, user(pieces)), body(api, tools=pieces), body(api) | pieces[0]):
            try:
                api.read_request(request)
            except MalformedRequestError:
                continue
            assert api.read_request(api.prepare(request, 20)).max_output == 20
        wrapped = {"content": pieces, "output": pieces, "choices": [{"message": pieces[0]}]}
        for reply in (api.read_reply(pieces[0]), api.read_reply(wrapped), api.read_stream(pieces)):
            assert all(isinstance(text, str) for text in (reply.text, reply.reasoning, reply.failure or ""))
        assert api.was_added(pieces[0], pieces[-1]) in (True, False)
    assert json.dumps(pieces) == before
