"""What one model request cost. A price that is not known is None, with the reason, and never a guess."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from milepost.records.rates import ModelPrice, Rates
from milepost.records.record import Tokens

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, Provider

_UNLISTED_SERVER = "the price list does not cover this server"
_RELEASE_SUFFIX = re.compile(r"[-@](?:\d{8}|\d{4}-\d{2}-\d{2}|latest)$")


class Terms(NamedTuple):
    """What besides its tokens decides a request's price."""

    service_tier: str | None = None


@dataclass(frozen=True)
class Usage:
    """What a provider said that it bills for one request."""

    tokens: Tokens
    service_tier: str | None = None

    @property
    def prompt_tokens(self) -> int:
        return self.tokens.input + (self.tokens.cache_read or 0) + (self.tokens.cache_write or 0)


@dataclass(frozen=True)
class Price:
    usd: float | None
    priced_as: str | None = None
    unknown_because: str | None = None


@dataclass(frozen=True)
class ServedModel:
    """A model and who serves it. The address decides the price list: anyone can call a model by a famous name."""

    name: str  # PROVIDER/MODEL
    base_url: str

    def price(self, usage: Usage, rates: Rates) -> Price:
        """The price of one request. Summed usage would wrongly reach the rates for long contexts."""
        if own := rates.models.get(self.name):
            return Price(_own_price(usage.tokens, own), f"rates:{self.name}")
        listing = self._listing()
        if isinstance(listing, str):
            return Price(None, unknown_because=f"no price for {self.name}: {listing}")
        return listing.price(usage)

    def most(self, prompt_tokens: int, output_tokens: int, terms: Terms, rates: Rates) -> float | None:
        """The highest price of a request of this size, however its prompt meets the cache."""
        ways = (
            Tokens(input=prompt_tokens, output=output_tokens),
            Tokens(input=0, cache_read=prompt_tokens, output=output_tokens),
            Tokens(input=0, cache_write=prompt_tokens, output=output_tokens),
        )
        prices = [self.price(Usage(tokens, terms.service_tier), rates).usd for tokens in ways]
        return None if None in prices else max(filter(None, prices), default=0)

    def price_warnings(self, rates: Rates) -> list[str]:
        if self.name in rates.models or not isinstance(listing := self._listing(), str):
            return []
        return [
            f'No price for {self.name} ({listing}), so its cost will be n/a. Add [models."{self.name}"] with input '
            "and output prices, in US dollars per million tokens, to a file passed as --rates."
        ]

    def listed_window(self) -> int | None:
        listing = self._listing()
        return None if isinstance(listing, str) else listing.model.context_window

    def _listing(self) -> "_Listing | str":
        """The model's entry in the list that ships with genai-prices, or why it has none."""
        from genai_prices.data_snapshot import get_snapshot

        name = self.name.partition("/")[2].lower()
        try:
            provider = get_snapshot().find_provider(None, None, self.base_url)
        except LookupError:
            return _UNLISTED_SERVER
        # The list matches addresses by prefix, which would take api.openai.com.example.org for OpenAI.
        listed = re.match(provider.api_pattern, self.base_url)
        if listed and re.match(r"[\w.-]", self.base_url[listed.end() :]) and "/" not in listed[0].partition("//")[2]:
            return _UNLISTED_SERVER
        model = provider.find_model(name, all_providers=get_snapshot().providers)
        if model is None:
            return f"it is not in the price list for {provider.id}"
        undated = _RELEASE_SUFFIX.sub("", name)
        if model.id.lower() not in (name, undated) and not _spells_out(model.match, {name, undated}):
            return f"the price list has only the similar name {model.id}"
        listing = _Listing(provider, model)
        return listing if listing.prices_tokens() else "the price list gives it no price per token"


@dataclass(frozen=True)
class _Listing:
    provider: "Provider"
    model: "ModelInfo"

    def prices_tokens(self) -> bool:
        return all(self.price(Usage(tokens)).usd for tokens in (Tokens(input=1, output=0), Tokens(input=0, output=1)))

    def price(self, usage: Usage) -> Price:
        import genai_prices

        counts = genai_prices.Usage(
            input_tokens=usage.prompt_tokens,  # its input includes the cached tokens
            cache_read_tokens=usage.tokens.cache_read,
            cache_write_tokens=usage.tokens.cache_write,
            output_tokens=usage.tokens.output,
        )
        context = {"service_tier": usage.service_tier} if usage.service_tier else None
        total = self.model.calc_price(counts, self.provider, price_context=context).total_price
        return Price(float(total), f"{self.provider.id}/{self.model.id}")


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


def _own_price(tokens: Tokens, price: ModelPrice) -> float:
    parts = (
        (tokens.input, price.input),
        (tokens.output, price.output),
        (tokens.cache_read or 0, price.input if price.cache_read is None else price.cache_read),
        (tokens.cache_write or 0, price.input if price.cache_write is None else price.cache_write),
    )
    return float(sum(count * Decimal(str(per_million)) for count, per_million in parts) / 10**6)
