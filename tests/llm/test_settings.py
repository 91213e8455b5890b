import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.agents.llm.endpoint import find_endpoint
from milepost.harness.agents.llm.settings import Provider, parse_settings
from milepost.records.errors import InputError


@settings(derandomize=True, max_examples=50, deadline=None)
@given(model=st.text("abc/:.-@1", min_size=1), window=st.integers(2048, 10**7))
def test_a_model_name_may_hold_slashes_and_colons(model, window):
    parsed = parse_settings(f"openai/{model}, window={window}")
    assert (parsed.name, parsed.window) == (f"openai/{model}", window)


@pytest.mark.parametrize(
    ("argument", "remedy"),
    [
        ("", "llm:PROVIDER/MODEL"),
        ("openai/", "llm:PROVIDER/MODEL"),
        ("antropic/m", "Did you mean 'anthropic'"),
        ("ollama/m", "OPENAI_BASE_URL"),
        ("openai/m,windows=9000", "Did you mean 'window'"),
        ("openai/m,window=32k", "whole number"),
        ("openai/m,window=32", "at least 2048"),
        ("openai/m,window=32,768", "NAME=VALUE"),
        ("openai/m,retries=1,retries=2", "set twice"),
        ("openai/m,thinking=adaptive", "Use effort"),
    ],
)
def test_a_bad_spec_says_what_to_write(argument, remedy):
    with pytest.raises(InputError, match=remedy):
        parse_settings(argument)


@pytest.mark.parametrize("provider", Provider)
def test_a_hosted_provider_needs_a_key(provider):
    with pytest.raises(InputError, match=f"{provider.name}_API_KEY is not set"):
        find_endpoint(provider, {f"{provider.name}_API_KEY": " "})


@pytest.mark.parametrize("host", ["localhost:1", "127.0.0.1:1", "[::1]:1"])
def test_a_local_server_needs_no_key(host):
    assert find_endpoint(Provider.OPENAI, {"OPENAI_BASE_URL": f"http://{host}/v1"}).host == host


@pytest.mark.parametrize("url", ["localhost:8080", "http://", "http://localhost:port", "http://[::1"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(InputError, match="OPENAI_BASE_URL is not"):
        find_endpoint(Provider.OPENAI, {"OPENAI_BASE_URL": url})


def test_no_part_of_a_secret_is_shown():
    environment = {"OPENAI_BASE_URL": "http://me:hunter2@localhost/v1", "OPENAI_API_KEY": "dummy-abcdefgh"}
    endpoint = find_endpoint(Provider.OPENAI, environment)
    assert endpoint.redact("dummy-abcdefgh, dummy-a****fgh, hunter2") == "[key], [key], [key]"
    assert "hunter2" not in f"{endpoint!r} {endpoint.host}"
