import pytest
from msgspec.structs import replace

from milepost.harness.agents.llm.usage import chat_usage, messages_usage
from milepost.harness.pricing import ServedModel, Usage
from milepost.records.rates import ModelPrice
from milepost.records.record import Tokens
from support.provider import Provider, Say

# These addresses are only looked up in the price list. Nothing is sent to them.
ANTHROPIC, OPENAI, LOCAL = "https://api.anthropic.com", "https://api.openai.com/v1", "http://127.0.0.1:8080/v1"
TOKENS = Tokens(input=1000, output=500, cache_read=8000, cache_write=1000)
SHAPES = {
    "openai": {
        "prompt_tokens": 10_000,
        "completion_tokens": 500,
        "total_tokens": 10_500,
        "prompt_tokens_details": {"cached_tokens": 8000, "cache_write_tokens": 1000},
    },
    "anthropic": {
        "input_tokens": 1000,
        "output_tokens": 500,
        "cache_read_input_tokens": 8000,
        "cache_creation_input_tokens": 1000,
    },
}
SUBMIT = (("submit", {"done": True}),)


def test_the_price_check_holds_for_both_usage_shapes(work, bench, protocol):
    with Provider(Say(calls=SUBMIT, usage=SHAPES[protocol])) as provider:
        work(provider)
    (called,) = bench.model_calls
    assert (called.tokens, called.usd, called.priced_as) == (TOKENS, 0.01665, f"rates:{protocol}/scripted")


def test_a_reply_with_no_usage_has_no_price(work, bench):
    with Provider(Say(calls=SUBMIT, usage=False)) as provider:
        work(provider)
    (called,) = bench.model_calls
    assert (called.tokens, called.usd) == (None, None)
    assert "no usage" in called.unknown_because


@pytest.mark.parametrize("name", ["claude-sonnet-4-5", "claude-sonnet-4-5-20250929", "claude-sonnet-4.5"])
def test_the_price_check_holds_for_the_price_list(rates, name):
    model = ServedModel(f"anthropic/{name}", ANTHROPIC)
    price = model.price(Usage(TOKENS), rates)
    assert (price.usd, price.priced_as) == (0.01665, "anthropic/claude-sonnet-4-5")
    assert (model.price_warnings(rates), model.listed_window()) == ([], 200_000)


@pytest.mark.parametrize(
    ("name", "url", "reason"),
    [
        ("openai/gpt-5", LOCAL, "does not cover this server"),
        ("anthropic/claude-sonnet-4-5-distilled", ANTHROPIC, "only the similar name claude-sonnet-4-5"),
        ("openai/unheard-of", OPENAI, "not in the price list"),
        ("openai/whisper-1", OPENAI, "no price per token"),
    ],
)
def test_a_model_that_is_not_surely_listed_has_no_price(rates, name, url, reason):
    model = ServedModel(name, url)
    price = model.price(Usage(TOKENS), rates)
    assert (price.usd, price.priced_as, model.listed_window()) == (None, None, None)
    assert reason in price.unknown_because
    (warning,) = model.price_warnings(rates)
    assert f'[models."{name}"]' in warning
    assert "--rates" in warning


def test_the_users_price_comes_first_and_covers_cached_tokens_as_input(rates):
    rates = replace(rates, models={"openai/gpt-5": ModelPrice(input=1, output=2)})
    assert ServedModel("openai/gpt-5", OPENAI).price(Usage(TOKENS), rates).usd == 0.011


def test_a_price_of_zero_is_a_known_price(rates):
    rates = replace(rates, models={"openai/local": ModelPrice(input=0, output=0)})
    model = ServedModel("openai/local", LOCAL)
    assert (model.price(Usage(TOKENS), rates).usd, model.price_warnings(rates)) == (0, [])


def test_only_a_long_request_pays_the_rate_for_long_contexts(rates):
    model = ServedModel("anthropic/claude-sonnet-4-5", ANTHROPIC)
    short, long = (model.price(Usage(Tokens(input=size, output=0)), rates).usd for size in (150_000, 300_000))
    assert long > 2 * short


def test_the_service_tier_in_a_reply_sets_the_price(rates):
    model, usage = ServedModel("openai/gpt-5", OPENAI), {"prompt_tokens": 1000, "completion_tokens": 10}
    flex, default, priority = (
        model.price(chat_usage({"usage": usage, "service_tier": tier}), rates).usd
        for tier in ("flex", "default", "priority")
    )
    assert flex < default < priority


@pytest.mark.parametrize("completion_tokens", [50, 10], ids=["inside", "only in the total"])
def test_reasoning_tokens_count_once(completion_tokens):
    usage = {"prompt_tokens": 100, "completion_tokens": completion_tokens, "total_tokens": 150}
    usage["completion_tokens_details"] = {"reasoning_tokens": 40}
    assert chat_usage({"usage": usage}).tokens == Tokens(input=100, output=50, reasoning=40)


@pytest.mark.parametrize(
    "usage",
    [
        None,
        {},
        {"prompt_tokens": 0, "completion_tokens": 0, "input_tokens": 0, "output_tokens": 0},
        {"prompt_tokens": 5, "completion_tokens": -1, "input_tokens": 5, "output_tokens": None},
        {"prompt_tokens": 5, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 6}},
    ],
)
def test_impossible_usage_is_unknown(usage):
    assert (chat_usage({"usage": usage}), messages_usage({"usage": usage})) == (None, None)


def test_a_host_that_only_starts_like_the_providers_is_not_priced_from_the_list():
    assert ServedModel("openai/gpt-4o", "https://api.openai.com/v1").listed_window()
    assert ServedModel("openai/gpt-4o", "https://api.openai.com.proxy.example/v1").listed_window() is None
