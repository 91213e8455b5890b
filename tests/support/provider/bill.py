"""The provider's own bill, worked out with none of Milepost's code."""

from dataclasses import astuple, dataclass

from support.provider.script import MODEL, PROTOCOLS, Say

_CENTS_PER_MILLION = {"input": 300, "cache_read": 30, "cache_write": 375, "output": 1500}


def rates_for(*models: str) -> str:
    """The text of a rates file with the provider's prices for these models, on both protocols."""
    prices = "".join(f"{kind} = {cents / 100}\n" for kind, cents in _CENTS_PER_MILLION.items())
    return "\n".join(f'[models."{protocol}/{model}"]\n{prices}' for model in models for protocol in PROTOCOLS)


RATES = rates_for(MODEL)


@dataclass(frozen=True)
class Bill:
    """Tokens only: searches are counted, and have no price here."""

    input: int = 0  # neither read from the cache nor written to it
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0  # of the output
    searches: int = 0
    calls: int = 0

    def __add__(self, other: "Bill") -> "Bill":
        return Bill(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def tokens(self) -> int:
        return self.prompt + self.output

    @property
    def usd(self) -> float:
        return sum(getattr(self, kind) * cents for kind, cents in _CENTS_PER_MILLION.items()) / 10**8


@dataclass(frozen=True)
class Answer:
    """A reply before it is written in the form of one API."""

    say: Say
    request: dict
    number: int
    bill: Bill

    def usage(self, counted: dict) -> dict:
        return {"usage": counted if self.say.usage is True else self.say.usage} if self.say.usage else {}


def counted_bill(say: Say, prompt: int, output: int) -> Bill:
    read = min(say.cache_read, prompt)
    written = min(say.cache_write, prompt - read)
    return Bill(prompt - read - written, read, written, output, min(say.reasoning_tokens, output), say.searches, 1)


def stated_bill(usage: dict) -> Bill:
    """For a script that gives the usage itself."""
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details") or {}
    read, written = details.get("cached_tokens", 0), details.get("cache_write_tokens", 0)
    return Bill(
        input=(usage.get("prompt_tokens") or usage.get("input_tokens") or 0) - read - written,
        cache_read=read + (usage.get("cache_read_input_tokens") or 0),
        cache_write=written + (usage.get("cache_creation_input_tokens") or 0),
        output=usage.get("completion_tokens") or usage.get("output_tokens") or 0,
        calls=1,
    )
