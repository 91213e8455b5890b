"""What the gateway does when a provider, or an agent, misbehaves."""

import threading
import time
from email.utils import formatdate

import httpx2
import pytest

from milepost.harness.errors import AgentStoppedError, ProviderError, RunPausedError
from milepost.harness.gateway.access import ResultPatterns
from milepost.harness.gateway.failures import Failure
from milepost.records import events as e
from milepost.records.plan import Caps
from milepost.records.record import Stop
from support.model_requests import PATHS, request_for
from support.provider import Fail, Fault, Provider, Say, call

DONE = Say("Done.")


@pytest.fixture
def _no_backoff(monkeypatch):
    monkeypatch.setattr("milepost.harness.gateway.failures.random.uniform", lambda low, high: 0)


@pytest.mark.parametrize("status", [429, 500, 529])
def test_a_busy_provider_is_retried_and_the_wait_is_off_the_agents_clock(open_run, status):
    with Provider(Fail(status, headers={"Retry-After": "1"}), DONE, strict=False) as provider:
        trial = open_run(provider).trial()
        began, before = time.monotonic(), trial.allowance.clock.seconds
        assert trial.post().status_code == 200
        worked = trial.allowance.clock.seconds - before
        assert time.monotonic() - began - worked >= 0.99
    assert [len(trial.events(kind)) for kind in (e.ModelDeclined, e.ModelCalled, e.StepTaken)] == [1, 1, 1]
    assert trial.cost.model == pytest.approx(provider.billed.usd)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "17"}, 17),
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
        ({"retry-after": "86400"}, None),
        ({"x-should-retry": "false"}, None),
    ],
)
def test_the_wait_is_what_the_provider_asks_for(headers, wait):
    assert Failure("", 429, headers).wait(0) == wait


def test_without_a_hint_the_waits_grow_up_to_about_a_minute():
    waits = [Failure("", 500, {"retry-after": "nan"}).wait(retries) for retries in (0, 1, 2, 50)]
    assert 1 <= waits[0] < waits[1] < waits[2] < 60 <= waits[3] <= 75


def test_requests_can_be_spaced_out_across_trials(open_run):
    arrivals = []
    with Provider(respond=lambda body: arrivals.append(time.monotonic()) or DONE, strict=False) as provider:
        run = open_run(provider, per_minute=300)
        began = time.monotonic()
        for _ in range(3):
            run.trial().post()
    assert arrivals[2] - began >= 0.4


def test_a_provider_that_keeps_failing_is_an_error_and_then_pauses_the_run(open_run):
    with Provider(respond=lambda body: Fail(503), strict=False) as provider:
        run = open_run(provider)
        for expected in (ProviderError, ProviderError, RunPausedError):
            trial = run.trial(retries=1)
            trial.post()
            with pytest.raises(expected, match="503"):
                trial.allowance.check()
        run.trial().post()
    assert len(provider.requests) == 6
    assert "3 calls in a row" in run.limits.pause.reason


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        (Fail(429, "insufficient_quota"), "add credit"),
        (Fail(400, "Your credit balance is too low"), "add credit"),
        (Fail(403, "Key limit exceeded"), "add credit"),
        (Fail(404, "no such model"), "Check the model's name"),
        (Fail(307, headers={"Location": "/v1/elsewhere"}), "OPENAI_BASE_URL"),
    ],
)
def test_what_every_trial_would_meet_pauses_the_run_at_once(open_run, failure, remedy):
    with Provider(failure, strict=False) as provider:
        run = open_run(provider)
        run.trial().post()
    assert remedy in run.limits.pause.reason
    assert len(provider.requests) == 1


def test_a_wrong_key_is_named_and_never_quoted(open_run):
    with Provider() as provider:
        trial = open_run(provider, OPENAI_API_KEY="dummy-wrong-key").trial()
        reply = trial.post()
    assert "Check OPENAI_API_KEY" in trial.run.limits.pause.reason
    assert "dummy-wrong-key" not in f"{trial.run.limits.pause} {reply.text} {trial.journal.events}"


def test_a_request_that_the_provider_turns_down_goes_back_to_the_agent(open_run, api):
    with Provider(DONE, Fail(400, "prompt is too long"), Fail(404, "no such item"), strict=False) as provider:
        trial = open_run(provider).trial()
        replies = [trial.post(api) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 400, 404]
    assert replies[1].json()["error"]["message"] == "prompt is too long"
    assert not trial.allowance.is_over()


@pytest.mark.usefixtures("_no_backoff")
def test_a_server_that_is_down_is_our_error_and_bills_nothing(open_run):
    with Provider() as provider:
        pass
    trial = open_run(provider).trial(retries=2)
    trial.post()
    with pytest.raises(ProviderError, match=r"no usable answer.*3 times"):
        trial.allowance.check()
    assert trial.cost.model == 0


@pytest.mark.usefixtures("_no_backoff")
@pytest.mark.parametrize("fault", list(Fault))
def test_a_lost_reply_is_retried_and_leaves_the_cost_between_bounds(open_run, fault):
    with Provider(fault, DONE, strict=False) as provider:
        trial = open_run(provider).trial(timeout=1)
        assert trial.post().status_code == 200
    cost, reserved = trial.cost, trial.events(e.ModelRequested)[0].most_usd
    assert (cost.model, cost.total) == (None, None)
    assert (cost.at_least, cost.at_most) == pytest.approx((provider.billed.usd, provider.billed.usd + reserved))
    assert "may have been billed" in cost.unknown_because
    assert trial.run.limits.ledger.spent.usd == pytest.approx(cost.at_most)


@pytest.mark.parametrize("breaks", ["hang_up", "error", "end"])
def test_a_stream_that_breaks_is_never_passed_off_as_whole(open_run, api, breaks):
    gate = threading.Event()
    with Provider(Say("One two three four five six.", breaks=breaks, gate=gate), strict=False) as provider:
        trial = open_run(provider).trial()
        with trial.run.http.stream("POST", trial.url + PATHS[api], json=request_for(api, "Go.", stream=True)) as reply:
            gate.set()
            with pytest.raises(httpx2.RemoteProtocolError):
                reply.read()
    assert (trial.cost.model, trial.events(e.StepTaken)) == (None, [])
    assert trial.meter.recovery.providers_fault


def test_a_reply_with_no_usage_has_no_cost_and_uses_up_its_reservation(open_run):
    with Provider(respond=lambda body: Say("Done.", usage=False), strict=False) as provider:
        trial = open_run(provider).trial(Caps(usd=0.05))
        assert [trial.post(text=str(number)).status_code for number in range(4)] == [200, 200, 200, 402]
    assert "no usage" in trial.cost.unknown_because


@pytest.mark.parametrize("cycle", [["ls"], ["make", "make clean"]])
def test_an_agent_that_goes_round_in_circles_is_stopped(open_run, cycle):
    with Provider(*(call("bash", command=command) for command in cycle * 3), strict=False) as provider:
        trial = open_run(provider).trial(max_repeats=3, results=ResultPatterns(noise=r"took \d+"))
        for number in range(len(cycle) * 3):
            assert trial.post(text=f"Turn {number}.", result=(str(number), f"the same, took {number}", None)).is_success
        assert trial.post().status_code == 402
    with pytest.raises(AgentStoppedError) as stopped:
        trial.allowance.check()
    assert stopped.value.stop is Stop.LOOP


def test_the_same_call_with_new_results_is_no_loop(open_run):
    with Provider(respond=lambda body: call("bash", command="./next"), strict=False) as provider:
        trial = open_run(provider).trial(max_repeats=3)
        assert all(trial.post(result=("id", f"item {number}", None)).status_code == 200 for number in range(8))


def test_an_agent_that_only_gets_refused_is_stopped(open_run):
    with Provider() as provider:
        trial = open_run(provider).trial()
        for _ in range(200):
            trial.post(model="another")
    with pytest.raises(AgentStoppedError, match="turned down"):
        trial.allowance.check()


@pytest.mark.usefixtures("_no_backoff")
def test_a_lost_reply_that_uses_up_a_trials_limit_is_no_verdict_on_the_agent(open_run):
    with Provider(Fault.HANG_UP, strict=False) as provider:
        trial = open_run(provider).trial(Caps(usd=0.1))
        trial.post(cap=30_000)
    with pytest.raises(ProviderError, match="reserved for replies that were lost"):
        trial.allowance.check()


def test_a_model_that_goes_missing_in_the_middle_of_a_run_is_not_the_agents_fault(open_run):
    with Provider(DONE, respond=lambda body: Fail(404), strict=False) as provider:
        trial = open_run(provider).trial()
        assert [trial.post().status_code for _ in range(4)] == [200, 404, 404, 402]
    assert trial.meter.recovery.providers_fault
    assert trial.run.limits.pause


def test_a_fault_that_a_retry_got_past_is_not_blamed_for_what_follows(open_run):
    with Provider(Fail(500), Fail(400, "prompt is too long"), strict=False) as provider:
        trial = open_run(provider).trial()
        assert (trial.post().status_code, trial.meter.recovery.providers_fault) == (400, None)


def test_a_program_that_gives_up_waiting_its_turn_is_not_at_fault(open_run):
    with Provider(DONE, strict=False) as provider:
        trial = open_run(provider, per_minute=0.1).trial()
        trial.post()
        with pytest.raises(httpx2.ReadTimeout):
            trial.run.http.post(f"{trial.url}/v1/chat/completions", json=request_for("chat", "Go."), timeout=0.5)
        trial.settle()
    assert "waiting its turn" in trial.meter.recovery.providers_fault


@pytest.mark.parametrize("address", ["me:hunter2@{host}", "socks9://me:hunter2@{host}", "http://me:hunter2@[{host}"])
def test_a_proxys_password_is_never_quoted(open_run, address):
    with Provider() as proxy:
        pass
    with Provider() as provider:
        trial = open_run(provider, HTTP_PROXY=address.format(host=proxy.url.removeprefix("http://"))).trial(retries=0)
        trial.post()
    assert (trial.cost.model, "hunter2" in str(trial.journal.events), provider.requests) == (0, False, [])
