import time
from dataclasses import replace
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from milepost.harness.agents.llm import client
from milepost.harness.errors import AgentStoppedError, HarnessError
from milepost.records.record import Stop
from support.provider import Fail, Fault, Provider, call, submit


@pytest.fixture(autouse=True)
def waits(monkeypatch, bench):
    """The waits that the agent asked for, none of which may be on its clock."""
    asked = []

    def sleep(seconds):
        assert bench.paused
        asked.append(seconds)

    monkeypatch.setattr(client, "time", SimpleNamespace(monotonic=time.monotonic, sleep=sleep))
    return asked


def test_retries_honour_retry_after_and_cost_nothing(work, bench, waits):
    busy = [Fail(429, headers={"Retry-After": "17"}), Fail(529, headers={"retry-after-ms": "250"})]
    past = Fail(503, headers={"Retry-After": formatdate(0, usegmt=True)})
    with Provider(*busy, past, submit()) as provider:
        assert work(provider).done
    assert waits == [17, 0.25, 0]
    assert (len(bench.model_calls), bench.steps_left) == (1, 199)


def test_a_lasting_outage_is_our_error_after_growing_waits(work, waits):
    outage = [Fail(500, headers={"Retry-After": "nan"})] * 4
    with Provider(*outage) as provider, pytest.raises(HarnessError, match=r"after 4 tries.*500"):
        work(provider, settings=",retries=3")
    assert 1 <= waits[0] < waits[1] < waits[2]


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        (Fail(429, "insufficient_quota"), "add credit"),
        (Fail(429, headers={"Retry-After": "86400"}), "Try again later"),
        (Fail(413, "rate_limit_exceeded"), "answered 413"),
        (Fail(400, "tools are not supported"), "Check the agent's settings"),
    ],
)
def test_what_waiting_cannot_mend_is_not_retried(work, waits, failure, remedy):
    with Provider(failure) as provider, pytest.raises(HarnessError, match=remedy):
        work(provider)
    assert waits == []


def test_a_wrong_key_is_our_error_and_is_not_quoted(work, protocol):
    variable = f"{protocol.upper()}_API_KEY"
    with Provider() as provider, pytest.raises(HarnessError, match=f"401.*Check {variable}") as error:
        work(provider, **{variable: "dummy-wrong-key"})
    assert "dummy-wrong-key" not in str(error.value)


def test_an_unknown_model_is_our_error(work):
    with Provider() as provider, pytest.raises(HarnessError, match="Check the model's name"):
        work(provider, model="org/unscripted:7b")
    assert provider.requests[0]["model"] == "org/unscripted:7b"


def test_a_server_that_is_down_is_our_error_and_bills_nothing(work, bench, waits):
    with Provider() as provider:
        pass
    with pytest.raises(HarnessError, match="no usable answer"):
        work(provider, settings=",retries=2")
    assert (len(waits), bench.model_calls) == (2, [])


@pytest.mark.parametrize("fault", [Fault.HANG_UP, Fault.WEB_PAGE, Fault.HALF_A_BODY])
def test_a_lost_reply_is_retried_and_its_cost_is_unknown(work, bench, fault):
    with Provider(fault, submit()) as provider:
        assert work(provider).done
    lost, answered = bench.model_calls
    assert (lost.tokens, lost.usd) == (None, None)
    assert "may have been billed" in lost.unknown_because
    assert answered.usd > 0


def test_a_reply_that_trickles_is_cut_off_at_the_time_limit(work, bench):
    bench.seconds_left = 0.5
    with Provider(Fault.TRICKLE) as provider, pytest.raises(AgentStoppedError) as stopped:
        work(provider)
    (cut_off,) = bench.model_calls
    assert (stopped.value.stop, cut_off.tokens, cut_off.usd) == (Stop.SECONDS, None, None)


def test_a_provider_that_hangs_is_retried_off_the_clock_and_then_is_our_error(work, bench):
    with Provider(Fault.TRICKLE, Fault.TRICKLE) as provider, pytest.raises(HarnessError, match="no reply in 1 sec"):
        work(provider, settings=",timeout=1,retries=1")
    assert len(provider.requests) == 2
    assert bench.given_back >= 2


def test_a_reply_that_comes_after_the_time_limit_is_priced_but_not_acted_on(work, bench):
    bench.seconds_left = 3
    script = [
        replace(call("bash", command=f"touch {name}"), seconds=seconds) for name, seconds in (("a", 1), ("b", 3.1))
    ]
    with Provider(*script) as provider, pytest.raises(AgentStoppedError) as stopped:
        work(provider)
    assert stopped.value.stop is Stop.SECONDS
    assert [bool(one.usd) for one in bench.model_calls] == [True, True]
    assert [path.name for path in bench.workspace.iterdir()] == ["a"]


def test_a_first_request_that_is_too_long_is_our_wrong_setting(work):
    with (
        Provider(Fail(400, "maximum context length is 4096")) as provider,
        pytest.raises(HarnessError, match="window="),
    ):
        work(provider)


def test_a_call_that_the_provider_cannot_parse_is_the_models_invalid_call(work, bench):
    with Provider(Fail(400, "tool_use_failed"), submit()) as provider:
        assert work(provider).done
    assert [valid for _, valid, _ in bench.tool_calls] == [False, True]


def test_a_number_that_json_cannot_hold_is_an_invalid_call(work, bench):
    with Provider(call("bash", command=float("nan")), call("submit", done=float("inf")), submit()) as provider:
        assert work(provider).done
    assert bench.tool_calls[1:] == [("submit", False, False), ("submit", True, True)]
