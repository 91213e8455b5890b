"""Where a provider is, and the key that opens it."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

from milepost.records.errors import InputError
from milepost.records.secrets import SHORTEST_KNOWN

Dialect = Literal["openai", "anthropic"]
DEFAULT_URLS: dict[Dialect, str] = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


class Provider(Struct, frozen=True, kw_only=True):
    """A `[providers.NAME]` table in an agent's file."""

    api: Dialect
    base_url: str | None = None
    key_variable: str | None = None
    requests_per_minute: float | None = None


BUILT_IN: dict[str, Provider] = {dialect: Provider(api=dialect) for dialect in DEFAULT_URLS}


@dataclass(frozen=True)
class Endpoint:
    dialect: Dialect
    base_url: str
    key: str = field(repr=False)  # empty for a server that needs none
    key_variable: str
    url_setting: str  # where the user sets the address
    requests_per_minute: float | None = None
    source: tuple[str, Provider] | None = None

    def __reduce__(self) -> tuple[Callable[[str, Provider], "Endpoint"], tuple[str, Provider]]:
        """No key is ever pickled: the worker that loads this finds its own."""
        assert self.source
        return _find_here, self.source

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc

    @property
    def is_openais_own(self) -> bool:
        """Its regions have addresses such as eu.api.openai.com."""
        return f".{urlsplit(self.base_url).hostname}".endswith(".api.openai.com")

    @property
    def credentials(self) -> dict[str, str]:
        if not self.key:
            return {}
        return {"x-api-key": self.key} if self.dialect == "anthropic" else {"authorization": f"Bearer {self.key}"}

    def redact(self, text: str) -> str:
        """Servers quote keys in their errors, whole or with the middle starred out."""
        if self.key:
            # A placeholder such as "x" is not to be cut out of other words.
            edge = "" if len(self.key) >= SHORTEST_KNOWN else r"\b"
            text = re.sub(edge + re.escape(self.key) + edge, "[key]", text)
        return re.sub(r"[\w-]{0,40}\*{3,}[\w-]*", "[key]", text)


def find_endpoint(name: str, provider: Provider, environment: Mapping[str, str] | None) -> Endpoint:
    """The variables go by the provider's name, so one provider's key is never sent to another.

    With no `environment` it has no address or key, and is only fit to be sent to a worker.
    """
    prefix = re.sub(r"\W", "_", name.upper())
    url_setting = f"providers.{name}.base_url" if provider.base_url else f"{prefix}_BASE_URL"
    key_variable = provider.key_variable or f"{prefix}_API_KEY"
    blank = Endpoint(provider.api, "", "", key_variable, url_setting, provider.requests_per_minute, (name, provider))
    if environment is None:
        return blank
    usual = DEFAULT_URLS[provider.api]
    url = provider.base_url or environment.get(url_setting, "").strip() or (usual if name == provider.api else "")
    key = environment.get(key_variable, "").strip()
    endpoint = replace(blank, base_url=url.rstrip("/"), key=key)
    hostname = _hostname(url)
    if not hostname:
        raise InputError(f"{url_setting} is not an http(s) address. Write it like {usual}.")
    if re.search("[@?#]", url):
        raise InputError(f"{url_setting} holds a password or a query. Leave it out, and put the key in {key_variable}.")
    if not key and not _is_local(hostname):
        raise InputError(
            f"{key_variable} is not set, and {endpoint.host} needs a key. "
            f"Set it, or point {url_setting} at a local server."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{key_variable} holds characters that no key has. Copy the key again.")
    return endpoint


def _find_here(name: str, provider: Provider) -> Endpoint:
    return find_endpoint(name, provider, os.environ)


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
