"""What one model request cost. A price that is not known is None, with the reason, and never a guess."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from milepost.records.rates import ModelPrice, Rates
from milepost.records.record import Tokens

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, Provider
    from genai_prices.types import ModelPrice as ListedPrices

_UNLISTED_SERVER = "the price list does not cover this server"
_RELEASE_SUFFIX = re.compile(r"[-@](?:\d{8}|\d{4}-\d{2}-\d{2}|latest)$")
# One-hour cache writes are priced by their count, not as a term of the whole request.
_ORDINARY = frozenset({None, "", "auto", "default", "standard", "on_demand", "global", "not_available", "1h"})
_ACCOUNT_TIERS = ("priority", "fast")  # what an account's own setting can turn `auto` into
# The kinds of listed price that are accounted for. A model with any other kind is not priced from the list.
_ACCOUNTED_FOR = frozenset(
    {"input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok", "requests_kcount"}
    | {"input_audio_mtok", "output_audio_mtok", "cache_audio_read_mtok"}  # a call that uses them is `Usage.unpriced`
    | {"web_searches_kcount", "storage_searches_kcount"}  # hosted tools, which have rates of their own
)
_OPEN_ENDED_HOSTS = {"moonshotai": ("api.moonshot.ai", "api.moonshot.cn")}  # its pattern takes any last label


class Terms(NamedTuple):
    """What besides its tokens decides a request's price."""

    service_tier: str | None = None
    speed: str | None = None
    region: str | None = None
    cache_ttl: str | None = None  # where it is longer than the provider's usual

    @property
    def special(self) -> dict[str, str]:
        return {term: value for term, value in zip(self._fields, self, strict=True) if value and value not in _ORDINARY}


@dataclass(frozen=True)
class Usage:
    """What a provider said that it bills for one request."""

    tokens: Tokens
    terms: Terms = Terms()  # noqa: RUF009
    cache_write_1h: int = 0  # of `tokens.cache_write`
    passes: tuple["Usage", ...] = ()  # where the provider ran the model several times, and `tokens` is their sum
    unpriced: str | None = None  # something in it that the model's token prices don't cover

    @property
    def prompt_tokens(self) -> int:
        return self.tokens.input + (self.tokens.cache_read or 0) + (self.tokens.cache_write or 0)


@dataclass(frozen=True)
class Price:
    usd: float | None
    priced_as: str | None = None
    unknown_because: str | None = None


class _NoPriceError(Exception):
    pass


@dataclass(frozen=True)
class ServedModel:
    """A model and who serves it. The address decides the price list: anyone can call a model by a famous name."""

    name: str  # PROVIDER/MODEL
    base_url: str

    def price(self, usage: Usage, rates: Rates) -> Price:
        """The price of one request. Summed usage would wrongly reach the rates for long contexts."""
        try:
            if usage.unpriced:
                raise _NoPriceError(f"the call used {usage.unpriced}")
            tariff = self._tariff(usage.terms, rates)
            return Price(float(sum(map(tariff.price, usage.passes or (usage,)))), tariff.name)
        except _NoPriceError as reason:
            return Price(None, unknown_because=f"no price for {self.name}: {reason}")

    def most(self, prompt_tokens: int, output_tokens: int, terms: Terms, rates: Rates) -> float | None:
        """The highest price of a request of at most this size, however its prompt meets the cache."""
        try:
            prices = [self._tariff(terms, rates).most(prompt_tokens, output_tokens, terms)]
        except _NoPriceError:
            return None
        # A provider may serve it on ordinary terms instead, or on those that the account has chosen.
        others = [Terms(cache_ttl=terms.cache_ttl)] if terms.special else []
        if terms.service_tier == "auto":
            others += [terms._replace(service_tier=tier) for tier in _ACCOUNT_TIERS]
        for other in others:
            with suppress(_NoPriceError):
                prices.append(self._tariff(other, rates).most(prompt_tokens, output_tokens, other))
        return float(max(prices))

    def price_warnings(self, rates: Rates) -> list[str]:
        if self.name in rates.models or not isinstance(listing := _listing(self), str):
            return []
        return [
            f'No price for {self.name} ({listing}), so its cost will be n/a. Add [models."{self.name}"] with input '
            "and output prices, in US dollars per million tokens, to a file passed as --rates."
        ]

    def listed_window(self) -> int | None:
        listing = _listing(self)
        return None if isinstance(listing, str) else listing.model.context_window

    def _tariff(self, terms: Terms, rates: Rates) -> "_OwnTariff | _ListedTariff":
        special = terms.special
        entry = "+".join([self.name, *special.values()])
        if own := rates.models.get(entry):
            return _OwnTariff(entry, own)
        if self.name not in rates.models:
            listing = _listing(self)
            if isinstance(listing, str):
                raise _NoPriceError(listing)
            if tariff := listing.tariff(special):
                return tariff
        served = " and ".join(f"{term} {value}" for term, value in special.items())
        raise _NoPriceError(f'none is known for {served}. Add [models."{entry}"] to a file passed as --rates')


@dataclass(frozen=True)
class _OwnTariff:
    entry: str
    rates: ModelPrice

    @property
    def name(self) -> str:
        return f"rates:{self.entry}"

    def price(self, usage: Usage) -> Decimal:
        tokens, rates = usage.tokens, self.rates
        parts = (
            (tokens.input, rates.input),
            (tokens.output, rates.output),
            (tokens.cache_read or 0, rates.cache_read),
            ((tokens.cache_write or 0) - usage.cache_write_1h, rates.cache_write),
            (usage.cache_write_1h, self._hour_rate() if usage.cache_write_1h else 0),
        )
        return (
            Decimal(sum(count * Decimal(str(rates.input if rate is None else rate)) for count, rate in parts)) / 10**6
        )

    def most(self, prompt_tokens: int, output_tokens: int, terms: Terms) -> Decimal:
        rates, for_an_hour = self.rates, self._hour_rate() if terms.cache_ttl == "1h" else None
        dearest = max(rates.input, rates.cache_read or 0, rates.cache_write or 0, for_an_hour or 0)
        return (prompt_tokens * Decimal(str(dearest)) + output_tokens * Decimal(str(rates.output))) / 10**6

    def _hour_rate(self) -> float | None:
        if self.rates.cache_write_1h is None and self.rates.cache_write is not None:
            raise _NoPriceError(f'the call caches for an hour. Add cache_write_1h to [models."{self.entry}"]')
        return self.rates.cache_write_1h


@dataclass(frozen=True)
class _ListedTariff:
    name: str
    prices: "ListedPrices"

    def price(self, usage: Usage) -> Decimal:
        import genai_prices

        if usage.cache_write_1h:
            self._require_hour_rate()
        counts = genai_prices.Usage(
            input_tokens=usage.prompt_tokens,  # its input includes the cached tokens
            cache_read_tokens=usage.tokens.cache_read,
            cache_write_tokens=usage.tokens.cache_write,
            cache_write_1h_tokens=usage.cache_write_1h or None,
            output_tokens=usage.tokens.output,
        )
        return self.prices.calc_price(counts)["total_price"]

    def most(self, prompt_tokens: int, output_tokens: int, terms: Terms) -> Decimal:
        kinds = ["input_mtok", "cache_read_mtok", "cache_write_mtok"]
        if terms.cache_ttl == "1h":
            self._require_hour_rate()
            kinds.append("cache_write_1h_mtok")
        prompt = prompt_tokens * max(self._dearest(kind, prompt_tokens) for kind in kinds)
        output = output_tokens * self._dearest("output_mtok", prompt_tokens)
        return (prompt + output) / 10**6 + self._dearest("requests_kcount", prompt_tokens) / 1000

    def _dearest(self, kind: str, prompt_tokens: int) -> Decimal:
        rate = vars(self.prices).get(kind) or Decimal(0)
        if isinstance(rate, Decimal):
            return rate
        return Decimal(max([rate.base, *(tier.price for tier in rate.tiers if prompt_tokens > tier.start)]))

    def _require_hour_rate(self) -> None:
        if self.prices.cache_write_1h_mtok is None and self.prices.cache_write_mtok is not None:
            raise _NoPriceError("the price list has none for caching for an hour")


@dataclass(frozen=True)
class _Listing:
    provider: "Provider"
    model: "ModelInfo"

    def prices_tokens(self) -> bool:
        tariff, each_kind = self.tariff({}), (Tokens(input=1, output=0), Tokens(input=0, output=1))
        return tariff is not None and all(tariff.price(Usage(tokens)) for tokens in each_kind)

    def tariff(self, special: dict[str, str]) -> _ListedTariff | None:
        """None for terms that the list has no prices for, where genai-prices would give the ordinary ones."""
        now = datetime.now(UTC)
        # A reseller's list may borrow a model from its maker's, but not the maker's terms.
        if special and not (
            any(self.model is model for model in self.provider.models)
            and any(
                variant.when == special and (variant.constraint is None or variant.constraint.active(now))
                for variant in self.model.price_variants or ()
            )
        ):
            return None
        name = "+".join([f"{self.provider.id}/{self.model.id}", *special.values()])
        prices = self.model.get_prices(now, special)
        return None if _uncounted(prices) else _ListedTariff(name, prices)


@cache
def _listing(served: ServedModel) -> "_Listing | str":
    """The model's entry in the list that ships with genai-prices, or why it has none."""
    from genai_prices.data_snapshot import get_snapshot

    name = served.name.partition("/")[2].lower()
    try:
        provider = get_snapshot().find_provider(None, None, served.base_url)
    except LookupError:
        return _UNLISTED_SERVER
    if not _is_own_address(provider, served.base_url):
        return _UNLISTED_SERVER
    model = provider.find_model(name, all_providers=get_snapshot().providers)
    if model is None:
        return f"it is not in the price list for {provider.id}"
    undated = _RELEASE_SUFFIX.sub("", name)
    if model.id.lower() not in (name, undated) and not _spells_out(model.match, {name, undated}):
        return f"the price list has only the similar name {model.id}"
    listing, prices = _Listing(provider, model), model.get_prices(datetime.now(UTC))
    if prices.input_mtok and prices.output_mtok and (kinds := _uncounted(prices)):
        return f"the price list also charges it for what Milepost does not count: {', '.join(kinds)}"
    return listing if listing.prices_tokens() else "the price list gives it no price per token"


def _is_own_address(provider: "Provider", url: str) -> bool:
    """The list matches addresses by prefix, which would take api.openai.com.example.org for OpenAI."""
    if urlsplit(url).hostname in _OPEN_ENDED_HOSTS.get(provider.id, ()):
        return True
    listed = re.match(provider.api_pattern, url)
    return not (listed and re.match(r"[\w.-]", url[listed.end() :]) and "/" not in listed[0].partition("//")[2])


def _uncounted(prices: "ListedPrices") -> list[str]:
    kinds = (kind for kind, rate in vars(prices).items() if rate is not None and not kind.startswith("_"))
    return sorted(set(kinds) - _ACCOUNTED_FOR)


def _spells_out(rule: "MatchLogic", names: set[str]) -> bool:
    """Whether the rule gives one of `names` in full. A shared prefix may be another model at another price."""
    from genai_prices import types

    match rule:
        case types.ClauseOr(or_=rules):
            return any(_spells_out(each, names) for each in rules)
        case types.ClauseEquals(text) | types.ClauseStartsWith(text) | types.ClauseContains(text):
            return text.lower() in names
        case types.ClauseRegex(pattern):
            return any(re.fullmatch(pattern, name) for name in names)
    return False
