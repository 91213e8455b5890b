from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.agents.llm.conversation import Conversation, cut
from milepost.harness.agents.llm.turns import Ending, Exchange, Reply, Result
from milepost.harness.agents.protocol import Round
from milepost.harness.errors import AgentStoppedError
from milepost.harness.gateway.apis.api import ToolCall
from milepost.records.record import Stop
from support.provider import Fail, Provider, Say, call, quarter_of_bytes, submit

quick = settings(derandomize=True, max_examples=100, deadline=None)
FLOOD = Say(calls=(("bash", {"command": "seq 100000"}),), thinking="Count.")


def digit_by_digit(text):
    """A tokenizer that, like many, spends a token on each digit and line break."""
    dense = sum(char.isdigit() or char == "\n" for char in text)
    return dense + (len(text) - dense) // 4


@pytest.mark.parametrize("count", [quarter_of_bytes, digit_by_digit])
def test_a_long_trial_stays_under_three_fifths_of_the_window(work, count):
    rounds = [Round("a", 1, "EARLIER", "EARLIER"), Round("b", 1, "TASK", "TASK"), Round("b", 2, "FEEDBACK", "TASK")]
    with Provider(submit(), submit(), *[FLOOD] * 20, submit(), window=8192, count=count) as provider:
        assert work(provider, *rounds).done
    assert max(provider.prompt_tokens) < 0.6 * 8192
    for word in ("EARLIER", "TASK", "FEEDBACK", "were dropped", "bytes left out", "\n100000"):
        assert word in provider.sent()


def test_most_requests_extend_the_one_before(work):
    with Provider(*[call("bash", command="printf %600s | tr ' ' x")] * 45, submit(), window=8192) as provider:
        work(provider)
    texts = [provider.sent(index) for index in range(len(provider.requests))]
    assert 1 <= sum(not later.startswith(earlier) for earlier, later in pairwise(texts)) <= 4


def test_an_overflow_shrinks_the_request_and_the_work_goes_on(work, bench):
    with Provider(*[FLOOD] * 10, submit(), window=6000) as provider:
        assert work(provider, settings=",window=40000").done
    assert max(provider.prompt_tokens) > 6000 > provider.prompt_tokens[-1]
    assert len(bench.model_calls) == 11


def test_an_overflow_that_shrinking_cannot_mend_stops_the_agent(work):
    refusals = [Fail(400, "context_length_exceeded")] * 4
    with Provider(FLOOD, FLOOD, *refusals) as provider, pytest.raises(AgentStoppedError) as stopped:
        work(provider)
    assert stopped.value.stop is Stop.CONTEXT
    assert provider.prompt_tokens[-1] < provider.prompt_tokens[2]


def test_an_instruction_that_cannot_fit_is_never_sent(work):
    with Provider(window=4096) as provider, pytest.raises(AgentStoppedError) as stopped:
        work(provider, Round("a", 1, "word " * 4000, "word " * 4000))
    assert (stopped.value.stop, provider.requests) == (Stop.CONTEXT, [])


@pytest.mark.parametrize(
    ("listed", "options", "warned"),
    [(True, "", None), (False, ",window=9000", None), (False, "", "32,768"), (True, ",max_output=9000", "3,600")],
)
def test_a_window_that_is_assumed_or_too_small_is_warned_of(kind, listed, options, warned):
    with Provider(window=9000, listed=listed) as provider:
        warnings = kind(provider, options).warnings()
    assert [warned in warning for warning in warnings] == ([True] if warned else [])


@quick
@given(text=st.text(), times=st.integers(1, 200), room=st.integers(160, 2000))
def test_a_cut_result_fits_its_room_and_a_short_one_is_untouched(text, times, room):
    shown = cut(text * times, room)
    assert len(shown.encode()) <= room
    assert (shown == text * times) == (len((text * times).encode()) <= room)


rounds_of_work = st.tuples(
    st.booleans(),  # whether it opens a milestone
    st.integers(1, 1200),  # the size of its message
    st.lists(st.tuples(st.integers(1, 4000), st.lists(st.integers(0, 9000), max_size=6)), min_size=1, max_size=10),
)


@quick
@given(rounds=st.lists(rounds_of_work, min_size=1, max_size=8), limit=st.integers(2500, 12000))
def test_any_conversation_fits_and_keeps_its_instruction_and_feedback(rounds, limit):
    def tokens(turn):
        if isinstance(turn, str):
            return digit_by_digit(turn) + 4
        return sum(digit_by_digit(text) + 4 for text in (turn.reply.text, *(result.text for result in turn.results)))

    conversation = Conversation("p" * 2000, limit)
    for at, (opens, size, replies) in enumerate(rounds):
        message = f"{at}" + "m" * size
        if opens or not at:
            instruction = message
        current = Round(instruction, 1 if message == instruction else 2, message, instruction)
        conversation.begin(current)
        for reply_size, result_sizes in replies:
            conversation.fit()
            actual = 500 + sum(map(tokens, conversation.turns))
            assert actual < limit
            assert current.instruction in conversation.turns
            assert current.message in conversation.turns
            conversation.calibrate(actual)
            room = conversation.result_bytes(len(result_sizes))
            results = tuple(Result(str(n), cut("7" * size, room), True) for n, size in enumerate(result_sizes))
            calls = tuple(ToolCall(result.call_id, "bash", "{}") for result in results)
            reply = Reply("r" * reply_size, "", calls, Ending.COMPLETE, {"content": "r" * reply_size})
            conversation.add(Exchange(reply, results), digit_by_digit(reply.text))
