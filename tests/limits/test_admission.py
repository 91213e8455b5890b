"""What may go to a provider, and the most that it could cost there."""

import pytest
from msgspec.structs import replace

from milepost.harness.gateway.access import Access, GatewaySettings, Route
from milepost.harness.gateway.admission import Admission, Admitted, RefusedCallError, usual_output_cap
from milepost.harness.gateway.apis import CHAT, MESSAGES, RESPONSES
from milepost.harness.gateway.apis.api import Reply, Request
from milepost.harness.gateway.endpoint import Endpoint
from milepost.harness.gateway.traffic import Pace, Traffic
from milepost.harness.limits.allowance import Allowance
from milepost.harness.limits.ledger import Spend
from milepost.harness.limits.run_limits import RunLimits
from milepost.harness.pricing import ServedModel, Usage
from milepost.records.plan import Caps
from milepost.records.rates import ModelPrice
from milepost.records.record import Tokens
from support.model_requests import request_for
from support.scored_runs import RATES

OPENAI, ANTHROPIC = (Route(it, "m", Endpoint(it, "http://127.0.0.1", "", "", "")) for it in ("openai", "anthropic"))
# A dollar for a token of the prompt, and ten for one of the reply.
PRICES = {"openai/m": ModelPrice(input=1e6, output=1e7), "anthropic/m": ModelPrice(input=1, output=1, cache_write=1)}
PDF = [{"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "AAAA"}}]
FOR_AN_HOUR = [{"type": "text", "text": "Hi.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}]
NO_CAPS, DOLLARS, TOKENS = Caps(), Caps(usd=1), Caps(tokens=1)


def admission(caps=NO_CAPS, **settings):
    allowance = Allowance(RunLimits(NO_CAPS, Spend()), caps, Spend(), 0)
    return Admission(Access((OPENAI, ANTHROPIC), GatewaySettings(**settings)), replace(RATES, models=PRICES), allowance)


def admit(to, api=CHAT, text="Hi.", routes=(None,), model="m", **fields):
    name = {CHAT: "chat", RESPONSES: "responses", MESSAGES: "messages"}[api]
    return to.admit(api, request_for(name, text, model=model, **fields), *routes)


def call(prompt=100, cap=50, **fields):
    return Admitted(OPENAI, Request("m", (), **fields), prompt, cap)


def reply(prompt, output):
    return Reply(Usage(Tokens(input=prompt, output=output)), id="r1")


@pytest.fixture
def traffic():
    return Traffic(Pace(None))


@pytest.fixture
def known_window(monkeypatch):
    monkeypatch.setattr(ServedModel, "listed_window", lambda self: 8000)


def test_a_request_goes_to_the_provider_that_speaks_its_api_unless_it_is_sent_elsewhere():
    assert [admit(admission(), api).route for api in (CHAT, MESSAGES)] == [OPENAI, ANTHROPIC]
    assert admit(admission(), model="openai/m").route == OPENAI
    assert [admit(admission(), routes=it).route for it in ([ANTHROPIC], [OPENAI, ANTHROPIC])] == [ANTHROPIC] * 2


@pytest.mark.parametrize(
    ("caps", "fields", "status", "said"),
    [
        (NO_CAPS, {"messages": 3}, 400, "^a malformed request"),
        (NO_CAPS, {"model": "x" * 200}, 403, "the model 'x{100}',"),
        (NO_CAPS, {"model": "anthropic/m"}, 403, "does not speak"),
        (NO_CAPS, {"api": RESPONSES, "tools": [{"type": "web_search"}]}, 403, "the hosted tool 'web_search',"),
        (NO_CAPS, {"api": RESPONSES, "previous_response_id": "r1"}, 403, "not one of this trial's"),
        (TOKENS, {"api": MESSAGES, "text": PDF}, 403, "can't be bounded"),
        (DOLLARS, {"service_tier": "priority"}, 403, "no price.*service_tier priority"),
        (DOLLARS, {"api": MESSAGES, "text": FOR_AN_HOUR}, 403, "no price.*caches for an hour"),
    ],
)
def test_a_request_that_cannot_be_metered_or_kept_to_a_limit_is_refused(caps, fields, status, said):
    with pytest.raises(RefusedCallError, match=said) as refused:
        admit(admission(caps), **fields)
    assert refused.value.status == status


def test_what_no_limit_depends_on_is_let_through():
    assert admit(admission(), MESSAGES, PDF).prompt_tokens is None
    assert admit(admission(TOKENS), service_tier="priority")
    assert admit(admission(hosted_tools=("web_search",)), RESPONSES, tools=[{"type": "web_search"}])


def test_a_trial_may_continue_its_own_response(traffic):
    own = admission()
    own.learn(admit(own, RESPONSES), None, reply(5000, 500), traffic)
    fresh = admit(admission(), RESPONSES, "More.", tools=None).prompt_tokens
    assert admit(own, RESPONSES, "More.", tools=None, previous_response_id="r1").prompt_tokens == fresh + 5500


@pytest.mark.parametrize(
    ("caps", "asked", "setting", "cap"),
    [
        (NO_CAPS, None, None, None),
        (NO_CAPS, 1, None, 1),
        (DOLLARS, None, None, 32_000),
        (TOKENS, 700, 900, 700),
        (TOKENS, 900, 700, 700),
        (TOKENS, None, 700, 700),
    ],
)
def test_a_reply_is_capped_at_the_lesser_of_the_requests_cap_and_the_agents(caps, asked, setting, cap):
    assert admit(admission(caps, max_output=setting), cap=asked).max_output == cap


def test_a_cap_is_never_below_the_least_that_the_provider_takes():
    assert admit(admission(max_output=1), RESPONSES).max_output == 16


def test_the_usual_cap_is_an_eighth_of_the_window_up_to_32000():
    assert [usual_output_cap(window) for window in (8000, 10**6, None)] == [1000, 32_000, 32_000]


@pytest.mark.usefixtures("known_window")
def test_a_known_window_bounds_whatever_has_no_bound_of_its_own(traffic):
    assert admit(admission(TOKENS), MESSAGES, PDF).prompt_tokens == 8000
    assert admit(admission(TOKENS), cap=None).max_output == 1000
    assert admission().most(call(), traffic, None) == (100 + 80_000, 8100)


def test_the_most_covers_every_choice_and_what_the_server_is_known_to_add(traffic):
    traffic.extra_prompt, traffic.extra_output = 7, 3
    quote = admission().quote(call(choices=2), traffic)
    most = quote.at(20)
    assert (quote.wanted, most.usd, most.tokens, most.steps) == (50, 107 + 430, 107 + 43, 1)


@pytest.mark.parametrize("unbounded", [call(prompt=None), call(cap=None)])
def test_a_call_with_no_bound_reserves_only_its_step(traffic, unbounded):
    assert admission().most(unbounded, traffic, unbounded.max_output) == (None, None)
    quote = admission().quote(unbounded, traffic)
    most = quote.at(quote.wanted)
    assert (quote.wanted, most.usd, most.tokens, most.steps) == (unbounded.max_output or 0, 0, 0, 1)


def test_a_cap_is_not_lowered_below_the_longest_reply_that_the_trial_or_the_run_has_seen(traffic):
    def least(of, **fields):
        quote = of.quote(call(**fields), traffic)
        return quote.least, quote.least_for_run

    one, other = admission(), admission()
    assert (least(one), least(one, least_output=1025)) == ((256, 256), (1025, 1025))
    one.learn(call(choices=2), None, reply(1, 800), traffic)
    one.learn(call(), None, reply(1, 300), traffic)
    other.learn(call(), None, reply(1, 5), traffic)
    assert (least(one), least(other)) == ((401, 401), (256, 401))


@pytest.mark.parametrize(
    ("made", "answer", "extra"),
    [
        (call(choices=2), reply(100, 100), (0, 0)),
        (call(choices=2), reply(107, 103), (7, 3)),
        (call(), reply(1, 51), (0, 1)),
        (call(hosted=("web_search",)), reply(900, 1), (0, 0)),
        (call(prompt=None, cap=None), reply(900, 900), (0, 0)),
        (call(), Reply(None), (0, 0)),
    ],
)
def test_bounds_widen_by_what_a_provider_counted_past_them_and_never_narrow(traffic, made, answer, extra):
    own = admission()
    assert own.learn(made, made.max_output, answer, traffic) is any(extra)
    assert not own.learn(call(), 50, reply(1, 1), traffic)
    assert (traffic.extra_prompt, traffic.extra_output) == extra
