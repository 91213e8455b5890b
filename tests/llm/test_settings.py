import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.agents import llm
from milepost.harness.agents.spec import Spec
from milepost.harness.gateway.endpoint import BUILT_IN, find_endpoint
from milepost.records.errors import InputError


def parse(argument):
    """The address is never called."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
        return llm.parse(Spec("--agent", argument))


def endpoint_of(name, environment):
    return find_endpoint(name, BUILT_IN[name], environment)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(model=st.text("abc/:.-@1", min_size=1), window=st.integers(2048, 10**7))
def test_a_model_name_may_hold_slashes_and_colons(model, window):
    access = parse(f"openai/{model}, window={window}").access
    assert (access.routes[0].name, access.settings.window) == (f"openai/{model}", window)


@pytest.mark.parametrize(
    ("argument", "remedy"),
    [
        ("", "PROVIDER/MODEL"),
        ("openai/", "PROVIDER/MODEL"),
        ("antropic/m", "Did you mean 'anthropic'"),
        ("ollama/m", "OPENAI_BASE_URL"),
        ("openai/m,windows=9000", "Did you mean 'window'"),
        ("openai/m,window=32k", "window can't be '32k'"),
        ("openai/m,window=32", "from 2,048"),
        ("openai/m,window=32,768", "NAME=VALUE"),
        ("openai/m,retries=1,retries=2", "set twice"),
        ("openai/m,thinking=adaptive", "Use effort"),
        ("openai/m,openai_api=messages", "one of: chat, responses"),
    ],
)
def test_a_bad_spec_says_what_to_write(argument, remedy):
    with pytest.raises(InputError, match=remedy):
        parse(argument)


@pytest.mark.parametrize("provider", BUILT_IN)
def test_a_hosted_provider_needs_a_key(provider):
    with pytest.raises(InputError, match=f"{provider.upper()}_API_KEY is not set"):
        endpoint_of(provider, {f"{provider.upper()}_API_KEY": " "})


@pytest.mark.parametrize("host", ["localhost:1", "127.0.0.1:1", "[::1]:1"])
def test_a_local_server_needs_no_key(host):
    assert endpoint_of("openai", {"OPENAI_BASE_URL": f"http://{host}/v1"}).host == host


@pytest.mark.parametrize("url", ["localhost:8080", "http://", "http://localhost:port", "http://[::1"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(InputError, match="OPENAI_BASE_URL is not"):
        endpoint_of("openai", {"OPENAI_BASE_URL": url})


def test_no_part_of_a_secret_is_shown():
    endpoint = endpoint_of("openai", {"OPENAI_API_KEY": "dummy-abcdefgh"})
    assert endpoint.redact("dummy-abcdefgh, dummy-a****fgh") == "[key], [key]"
    assert "abcdefgh" not in repr(endpoint)
    with pytest.raises(InputError, match="password") as error:
        endpoint_of("openai", {"OPENAI_BASE_URL": "http://me:hunter2@localhost/v1"})
    assert "hunter2" not in str(error.value)
