"""An error's code means the same with a status of its own, inside a reply, and inside a stream."""

from contextlib import suppress

import httpx2
import pytest

from milepost.harness.gateway.failures import BLOCKED, Failure
from milepost.records import events as e
from support.provider import Fail, Provider, Say

each_way = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@each_way
@pytest.mark.parametrize("code", ["insufficient_quota", "project_spend_limit_exceeded"])
def test_a_spent_quota_inside_a_reply_pauses_the_run_and_costs_nothing(open_run, api, stream, code):
    with Provider(Fail(200, code=code), strict=False) as provider:
        trial = open_run(provider).trial()
        trial.post(api, stream=stream)
    assert "add credit" in trial.run.limits.pause.reason
    assert (len(provider.requests), trial.cost.model) == (1, 0)


@pytest.mark.parametrize(
    ("status", "code", "stream"),
    [(200, "invalid_prompt", False), (200, "cyber_policy", True), (200, BLOCKED, True), (403, BLOCKED, False)],
)
def test_a_refusal_is_logged_and_is_neither_retried_nor_blamed_on_the_key(open_run, status, code, stream):
    with Provider(respond=lambda body: Fail(status, code=code), strict=False) as provider:
        run = open_run(provider)
        trials = [run.trial() for _ in range(3)]
        replies = [trial.post("responses", stream=stream) for trial in trials]
    assert [reply.json()["error"]["code"] for reply in replies] == [code] * 3
    assert (len(provider.requests), run.limits.pause) == (3, None)
    for trial in trials:
        assert trial.events(e.Refused) == [e.Refused(by="model", category=code)]
        assert (trial.cost.model, trial.meter.recovery.providers_fault) == (0, None)


def test_a_refusal_after_the_model_set_to_work_may_have_been_billed(open_run):
    thinking = {"type": "response.output_item.added", "item": {"type": "reasoning", "summary": []}}
    with Provider(Fail(200, code=BLOCKED, after=(thinking,)), strict=False) as provider:
        trial = open_run(provider).trial()
        with suppress(httpx2.RemoteProtocolError):
            trial.post("responses", stream=True)
    assert [refused.category for refused in trial.events(e.Refused)] == [BLOCKED]
    assert (trial.cost.model, trial.meter.recovery.providers_fault) == (None, None)
    assert "stopped a reply midway" in trial.cost.unknown_because


def test_a_trial_that_the_provider_stopped_sends_nothing_more(open_run):
    with Provider(Fail(403, code=BLOCKED), Say("Fine."), strict=False) as provider:
        run = open_run(provider)
        stopped = run.trial()
        assert [stopped.post("responses").status_code for _ in range(2)] == [403, 402]
        assert (run.trial().post("responses").status_code, len(provider.requests)) == (200, 2)
    assert len(stopped.events(e.Refused)) == 1


@pytest.mark.parametrize(
    ("error", "is_final"),
    [
        ('{"code":"invalid_image"}', True),
        ('{"code":"context_length_exceeded"}', True),
        ('{"type":"invalid_request_error"}', True),
        ('{"code":400}', True),
        ('{"type":"invalid_request_error","code":"rate_limit_exceeded"}', False),
        ('{"code":"server_error","message":"image"}', False),
    ],
)
def test_an_error_with_no_status_is_retried_only_if_it_could_pass(error, is_final):
    assert Failure(f'{{"error":{error}}}').is_the_requests_fault == is_final
