"""Where a provider is, and the key that opens it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from milepost.harness.agents.llm.settings import Provider
from milepost.records.errors import InputError

_DEFAULT_URLS = {Provider.OPENAI: "https://api.openai.com/v1", Provider.ANTHROPIC: "https://api.anthropic.com"}
_NO_KEY = "no-key-given"  # the SDKs insist on one, and would otherwise look for other credentials


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    base_url: str = field(repr=False)  # it may hold a password
    key: str = field(repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def key_variable(self) -> str:
        return f"{self.provider.name}_API_KEY"

    @property
    def url_variable(self) -> str:
        return f"{self.provider.name}_BASE_URL"

    def redact(self, text: str) -> str:
        """Servers quote keys in their errors, whole or with the middle starred out."""
        for secret in filter(None, (self.key, urlsplit(self.base_url).password)):
            # A placeholder such as "x" is not to be cut out of other words.
            text = re.sub(re.escape(secret) if len(secret) >= 8 else rf"\b{re.escape(secret)}\b", "[key]", text)
        return re.sub(r"[\w-]{0,40}\*{3,}[\w-]*", "[key]", text)


def find_endpoint(provider: Provider, environment: Mapping[str, str]) -> Endpoint:
    url = environment.get(f"{provider.name}_BASE_URL", "").strip() or _DEFAULT_URLS[provider]
    key = environment.get(f"{provider.name}_API_KEY", "").strip()
    endpoint = Endpoint(provider, url, key or _NO_KEY)
    hostname = _hostname(url)
    if not hostname:
        raise InputError(f"{endpoint.url_variable} is not an http(s) address. Write it like {_DEFAULT_URLS[provider]}.")
    if not key and not _is_local(hostname):
        raise InputError(
            f"{endpoint.key_variable} is not set, and {endpoint.host} needs a key. "
            f"Set it, or point {endpoint.url_variable} at a local server."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{endpoint.key_variable} holds characters that no key has. Copy the key again.")
    return endpoint


def _hostname(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable()
    except ValueError:
        return None
    return parts.hostname if usable else None


def _is_local(hostname: str) -> bool:
    try:
        return not ip_address(hostname).is_global
    except ValueError:
        return "." not in hostname or hostname.endswith((".localhost", ".local", ".internal"))
