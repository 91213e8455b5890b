import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from milepost.harness.gateway.apis import CHAT, MESSAGES, RESPONSES
from milepost.harness.pricing import ServedModel, Terms, Usage
from milepost.records.rates import MachineRates, ModelPrice, PeopleRates, Rates
from milepost.records.record import Tokens

# These addresses are only looked up in the price list. Nothing is sent to them.
ANTHROPIC, OPENAI, LOCAL = "https://api.anthropic.com", "https://api.openai.com/v1", "http://127.0.0.1:8080/v1"
SONNET, OWN = ServedModel("anthropic/claude-sonnet-4-5", ANTHROPIC), ServedModel("local/own", LOCAL)
TOKENS = Tokens(input=1000, output=500, cache_read=8000, cache_write=1000)
CACHED = {"cached_tokens": 8000, "cache_write_tokens": 1000}
SHAPES = {
    CHAT: {"prompt_tokens": 10_000, "completion_tokens": 500, "prompt_tokens_details": CACHED},
    RESPONSES: {"input_tokens": 10_000, "output_tokens": 500, "input_tokens_details": CACHED},
    MESSAGES: {
        "input_tokens": 1000,
        "output_tokens": 500,
        "cache_read_input_tokens": 8000,
        "cache_creation_input_tokens": 1000,
    },
}
OWN_PRICE = ModelPrice(input=3, output=15, cache_read=0.30, cache_write=3.75, cache_write_1h=6)


@pytest.fixture(scope="module")
def rates():
    return Rates(
        people=PeopleRates(usd_per_hour=0, approval_minutes=0, answer_minutes=0, hint_minutes=0, repair_minutes=0),
        machine=MachineRates(sandbox_usd_per_hour=0, storage_usd_per_gb=0),
        models={OWN.name: OWN_PRICE},
    )


def messages_usage(**fields):
    return MESSAGES.read_reply({"usage": SHAPES[MESSAGES] | fields}).usage


@pytest.mark.parametrize("api", SHAPES, ids=lambda api: api.name)
def test_the_price_check_holds_for_every_usage_shape(rates, api):
    usage = api.read_reply({"usage": SHAPES[api]}).usage
    price = OWN.price(usage, rates)
    assert (usage.tokens, price.usd, price.priced_as) == (TOKENS, 0.01665, "rates:local/own")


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
        ("lab/kimi-k2.5", "https://api.moonshot.example/v1", "does not cover this server"),
        ("lab/kimi-k2.5", "https://api.moonshot.ai.proxy.example/v1", "does not cover this server"),
        ("lab/sonar-deep-research", "https://api.perplexity.ai", "output_citation_mtok, output_reasoning_mtok"),
        ("lab/perplexity/sonar-deep-research", "https://openrouter.ai/api/v1", "output_reasoning_mtok"),
        ("openai/gpt-image-1.5", OPENAI, "output_image_mtok"),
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
    model = ServedModel("openai/gpt-5", OPENAI)
    flex, default, priority, unlisted = (
        model.price(CHAT.read_reply({"usage": SHAPES[CHAT], "service_tier": tier}).usage, rates).usd
        for tier in ("flex", "default", "priority", "scale")
    )
    assert flex < default < priority
    assert unlisted is None


def test_fast_mode_has_its_own_listed_price(rates):
    model = ServedModel("anthropic/claude-opus-4-8", ANTHROPIC)
    standard, fast = (model.price(messages_usage(speed=speed), rates).usd for speed in ("standard", "fast"))
    assert fast == 2 * standard


@pytest.mark.parametrize("model", [SONNET, OWN], ids=["listed", "own"])
@pytest.mark.parametrize(("field", "value"), [("speed", "fast"), ("inference_geo", "us"), ("service_tier", "priority")])
def test_special_terms_have_no_price_until_the_user_gives_one(rates, model, field, value):
    usage, entry = messages_usage(**{field: value}), f"{model.name}+{value}"
    assert f'[models."{entry}"]' in model.price(usage, rates).unknown_because
    assert (model.price(usage, rates).usd, model.most(1, 1, usage.terms, rates)) == (None, None)
    rates = replace(rates, models=rates.models | {entry: ModelPrice(input=10, output=20)})
    assert model.price(usage, rates).usd == 0.11


@pytest.mark.parametrize("model", [SONNET, OWN], ids=["listed", "own"])
def test_writes_cached_for_an_hour_cost_more(rates, model):
    usage = messages_usage(cache_creation={"ephemeral_1h_input_tokens": 400, "ephemeral_5m_input_tokens": 600})
    assert model.price(usage, rates).usd == pytest.approx(0.01665 + 400 * (6 - 3.75) / 1e6)


def test_the_five_minute_price_does_not_stand_in_for_the_hours(rates):
    rates = replace(rates, models={OWN.name: replace(OWN_PRICE, cache_write_1h=None)})
    assert "cache_write_1h" in OWN.price(Usage(TOKENS, cache_write_1h=1), rates).unknown_because
    assert (OWN.most(1000, 0, Terms(cache_ttl="1h"), rates), OWN.most(1000, 0, Terms(), rates)) == (None, 0.00375)


def test_iterations_are_all_counted_and_each_is_priced_alone(rates):
    each = {"input_tokens": 150_000, "output_tokens": 0}
    said = {"input_tokens": 300_000, "output_tokens": 0}
    turns = [each | {"type": kind} for kind in ("compaction", "message", "message")]
    usage = MESSAGES.read_reply({"usage": said | {"iterations": turns}}).usage
    assert (usage.tokens.input, SONNET.price(usage, rates).usd) == (450_000, 1.35)
    advised = MESSAGES.read_reply({"usage": said | {"iterations": [*turns, each | {"type": "advisor_message"}]}}).usage
    assert advised.tokens.input == 600_000
    assert "another model" in SONNET.price(advised, rates).unknown_because


def test_audio_and_long_lived_caches_are_not_priced_as_text(rates):
    heard = SHAPES[CHAT] | {"prompt_tokens_details": {"audio_tokens": 5}}
    kept = SHAPES[RESPONSES] | {"input_tokens_details": CACHED | {"cache_write_tokens_details": {"ttl_12h_tokens": 5}}}
    assert "audio" in OWN.price(CHAT.read_reply({"usage": heard}).usage, rates).unknown_because
    assert "12h" in OWN.price(RESPONSES.read_reply({"usage": kept}).usage, rates).unknown_because


# A model, the terms asked for, and terms on which it may then be served.
SERVINGS = [
    (SONNET, Terms(), Terms("standard")),
    (SONNET, Terms(cache_ttl="1h"), Terms("standard")),
    (OWN, Terms(cache_ttl="1h"), Terms()),
    (ServedModel("anthropic/claude-opus-4-8", ANTHROPIC), Terms(speed="fast"), Terms(speed="fast")),
    (ServedModel("openai/gpt-5.6-sol", OPENAI), Terms("auto"), Terms("priority")),
    (ServedModel("openai/gpt-5.4", OPENAI), Terms("flex"), Terms("default")),
    (ServedModel("openai/gpt-5.4", OPENAI), Terms("priority"), Terms("default")),
]
counts = st.sampled_from([0, 1, 70_000, 200_000, 272_001]) | st.integers(0, 300_000)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(SERVINGS), st.tuples(*[counts] * 5), st.sampled_from([0, 1, 100_000]))
def test_no_call_costs_more_than_its_most(rates, serving, sizes, spare):
    (model, asked, served), (uncached, read, written, for_an_hour, output) = serving, sizes
    for_an_hour *= asked.cache_ttl == "1h"
    tokens = Tokens(input=uncached, output=output, cache_read=read, cache_write=written + for_an_hour)
    usage = Usage(tokens, served, for_an_hour)
    assert model.price(usage, rates).usd <= model.most(usage.prompt_tokens + spare, output, asked, rates)


def test_the_most_is_no_higher_than_a_call_can_cost(rates):
    assert SONNET.most(100_000, 1000, Terms(), rates) == 0.39
    assert SONNET.most(300_000, 1000, Terms(cache_ttl="1h"), rates) == 3.6225


def test_a_host_that_only_starts_like_the_providers_is_not_priced_from_the_list():
    assert ServedModel("openai/gpt-4o", "https://api.openai.com/v1").listed_window()
    assert ServedModel("openai/gpt-4o", "https://api.openai.com.proxy.example/v1").listed_window() is None


def test_moonshot_is_priced_from_the_list_with_its_cached_tokens(rates):
    usage = CHAT.read_reply({"usage": {"prompt_tokens": 10_000, "completion_tokens": 500, "cached_tokens": 8000}}).usage
    price = ServedModel("lab/kimi-k2.5", "https://api.moonshot.ai/v1").price(usage, rates)
    assert (price.usd, price.priced_as) == (0.0035, "moonshotai/kimi-k2.5")  # 2,000 at 0.6, 8,000 at 0.1, 500 at 3


def test_citation_tokens_are_not_left_out_of_a_known_price(rates):
    usage = CHAT.read_reply({"usage": SHAPES[CHAT] | {"citation_tokens": 9000}}).usage
    assert "citation tokens" in OWN.price(usage, rates).unknown_because
