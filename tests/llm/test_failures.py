import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from milepost.harness.agents.llm import client
from milepost.harness.errors import AgentStoppedError, HarnessError
from milepost.records.record import Stop
from support.provider import Fail, Fault, Provider, submit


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


def test_time_lost_to_failed_requests_is_not_held_against_the_agent(work, bench, monkeypatch):
    def run_down_the_clock(role, text):
        if text.startswith("Retrying"):
            bench.seconds_left = 0

    monkeypatch.setattr(bench, "transcribe", run_down_the_clock)
    with Provider(Fail(504)) as provider, pytest.raises(HarnessError, match="failed requests used up"):
        work(provider)
