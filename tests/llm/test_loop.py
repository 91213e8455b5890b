import pytest

from milepost.harness.agents.protocol import Round
from milepost.harness.errors import AgentStoppedError, ProviderError
from milepost.records.record import Claim, Stop
from support.provider import Fail, Provider, Say, call, submit

SUBMITTED = ("submit", True, True)


def test_a_command_runs_and_the_claim_comes_back(work, bench):
    with Provider(call("bash", command="echo $((6 * 7)); exit 3"), submit("untested on Windows")) as provider:
        assert work(provider) == Claim(done=True, risks=("untested on Windows",))
    assert "42\n\n[exit status 3]" in provider.sent()
    assert bench.tool_calls == [("bash", True, False), SUBMITTED]
    assert [role for role, _ in bench.transcript] == ["system", "agent", "tool", "agent", "tool"]


def test_a_claim_of_not_done_ends_the_round(work):
    with Provider(submit(done=False)) as provider:
        assert work(provider) == Claim(done=False)


def test_one_conversation_runs_through_rounds_and_milestones(work):
    rounds = [Round("a", 1, "First.", "First."), Round("a", 2, "Wrong.", "First."), Round("b", 1, "Next.", "Next.")]
    with Provider(submit(), submit(), submit()) as provider:
        work(provider, *rounds)
    sent = provider.sent()
    assert sent.count("First.") == 1
    assert sent.index("First.") < sent.index("Wrong.") < sent.index("Next.")


def test_questions_and_approvals_reach_the_supervisor(work):
    calls = (("ask", {"question": "which?"}), *(("request_approval", {"action": a}) for a in ("backup", "wipe")))
    with Provider(Say(calls=calls), submit()) as provider:
        work(provider)
    sent = provider.sent()
    assert sent.index("The answer to which?") < sent.index("[granted] By the rules.") < sent.index("[denied] By the")


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("bsh", {"command": "touch ran"}, "Did you mean 'bash'?"),
        ("bash", {}, "'command' is a required property"),
        ("bash", {"command": ["touch", "ran"]}, "is not of type 'string'"),
        ("write_file", {"path": "ran", "content": "", "append": True}, "'append' was unexpected"),
        ("bash", '{"command": "touch ran', "Invalid call"),
        ("submit", {"done": "false"}, "is not of type 'boolean'"),
    ],
)
def test_an_invalid_call_is_explained_and_not_run(work, bench, name, arguments, told):
    with Provider(Say(calls=((name, arguments),)), submit()) as provider:
        work(provider)
    assert told in provider.sent()
    assert bench.tool_calls == [(name, False, False), SUBMITTED]
    assert not (bench.workspace / "ran").exists()


@pytest.mark.parametrize(
    "idle", [Say("I am done."), Say(), Say("No.", ending="refused"), Say(thinking="Hm", ending="cut_off"), call("nope")]
)
def test_three_replies_with_no_valid_call_submit_with_no_claim(work, bench, idle):
    with Provider(idle, idle, idle) as provider:
        assert work(provider) is None
    assert [valid for _, valid, _ in bench.tool_calls] == [False] * 3


def test_a_valid_call_starts_the_count_of_idle_replies_again(work):
    with Provider(Say("a"), Say("b"), call("bash", command="false"), Say("c"), Say("d"), submit()) as provider:
        assert work(provider) == Claim(done=True)


def test_nothing_in_a_cut_off_reply_is_run(work, bench):
    with Provider(Say(calls=(("bash", {"command": "touch ran"}),), ending="cut_off"), submit()) as provider:
        work(provider)
    assert "cut off" in provider.sent()
    assert not (bench.workspace / "ran").exists()


def test_calls_after_submit_are_answered_but_not_run(work, bench):
    both = Say(calls=(("submit", {"done": True}), ("bash", {"command": "touch ran"})))
    with Provider(both, submit()) as provider:
        work(provider, Round("a", 1, "Go.", "Go."), Round("a", 2, "Again.", "Go."))
    assert bench.tool_calls == [SUBMITTED, ("bash", True, False), SUBMITTED]
    assert not (bench.workspace / "ran").exists()


def test_the_step_limit_stops_the_agent_before_a_request(work):
    with Provider(call("bash", command="true")) as provider, pytest.raises(AgentStoppedError) as stopped:
        work(provider, steps=1)
    assert (stopped.value.stop, len(provider.requests)) == (Stop.STEPS, 1)


def test_reasoning_is_sent_back_and_transcribed(work, bench):
    with Provider(Say("Let me look.", (("bash", {"command": "true"}),), "A plan."), submit()) as provider:
        work(provider)
    assert "A plan." in provider.sent()
    assert bench.transcript[1:3] == [("agent", "[thinking] A plan."), ("agent", "Let me look.")]


def test_half_a_character_in_a_reply_does_not_break_the_next_request(work):
    with Provider(Say("smile \ud83d", usage=False), submit(), count=len) as provider:
        work(provider)
    assert "smile ?" in provider.sent()


@pytest.mark.parametrize("protocol", ["anthropic"])
def test_anthropic_requests_mark_the_cache_and_carry_the_settings(work):
    with Provider(call("bash", command="true"), submit()) as provider:
        work(provider, settings=",max_output=40000,effort=low,thinking=adaptive")
    request = provider.requests[-1]
    assert "cache_control" in request["system"][-1]
    assert ["cache_control" in message["content"][-1] for message in request["messages"]] == [True, False, True]
    assert request["max_tokens"] == 40000
    assert (request["output_config"], request["thinking"]) == ({"effort": "low"}, {"type": "adaptive"})


@pytest.mark.parametrize("protocol", ["openai"])
def test_openai_requests_carry_the_settings(work):
    with Provider(submit()) as provider:
        work(provider, settings=",max_output=900,effort=low")
    assert (provider.requests[0]["max_tokens"], provider.requests[0]["reasoning_effort"]) == (900, "low")


@pytest.mark.parametrize(
    ("complaint", "remedy"),
    [("maximum context length is 4096", "window="), ("tools are not supported", "Check the agent's settings")],
)
def test_a_first_request_that_is_turned_down_is_our_wrong_setting(work, complaint, remedy):
    with Provider(Fail(400, complaint)) as provider, pytest.raises(ProviderError, match=remedy):
        work(provider)


def test_a_call_that_the_provider_cannot_parse_is_the_models_invalid_call(work, bench):
    with Provider(Fail(400, "tool_use_failed"), submit()) as provider:
        assert work(provider).done
    assert [valid for _, valid, _ in bench.tool_calls] == [False, True]


def test_a_number_that_json_cannot_hold_is_an_invalid_call(work, bench):
    with Provider(call("bash", command=float("nan")), call("submit", done=float("inf")), submit()) as provider:
        assert work(provider).done
    assert bench.tool_calls[1:] == [("submit", False, False), SUBMITTED]
