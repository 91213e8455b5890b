"""Servers differ in which field caps a chat reply."""

import pytest

from milepost.records.plan import Caps
from support.provider import Fail, Provider, Say

ENDLESS = Say("Long.", output_tokens=50_000)
DEAF = {"ignores": ["max_completion_tokens"], "strict": False}


def test_a_cap_holds_on_a_server_that_ignores_the_newer_field(open_run):
    with Provider(ENDLESS, **DEAF) as provider:
        open_run(provider).trial().post(cap=300)
    assert provider.billed.output == 300


def test_a_cap_lowered_to_fit_a_budget_holds_there_too(open_run):
    with Provider(ENDLESS, **DEAF) as provider:
        open_run(provider).trial(Caps(usd=0.02)).post(cap=30_000)
    assert 0.01 < provider.billed.usd <= 0.02


@pytest.mark.parametrize("retries", [0, 6])
def test_a_server_that_turns_the_older_field_down_gets_the_newer_from_then_on(open_run, retries):
    complaint = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
    with Provider(
        respond=lambda body: Fail(400, complaint) if "max_tokens" in body else ENDLESS, strict=False
    ) as provider:
        run = open_run(provider)
        assert [run.trial(retries=retries).post(cap=300).status_code for _ in range(2)] == [200, 200]
    assert (len(provider.requests), provider.billed.output) == (3, 600)


def test_a_response_that_fills_a_lowered_cap_is_withheld_though_the_server_calls_it_completed(open_run):
    with Provider(respond=lambda body: Say("Half", output_tokens=body["max_output_tokens"]), strict=False) as provider:
        assert open_run(provider).trial(Caps(usd=0.02)).post("responses", cap=30_000).status_code == 402
    assert provider.billed.calls == 1
