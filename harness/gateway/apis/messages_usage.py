"""What a Messages reply says that it bills."""

from typing import Any

from msgspec import Struct

from milepost.harness.gateway.apis.loose import shaped
from milepost.harness.pricing import Terms, Usage
from milepost.records.record import Count, Tokens


class _Lifetimes(Struct):
    ephemeral_1h_input_tokens: Count | None = None


class _OutputDetails(Struct):
    thinking_tokens: Count | None = None


class _Counts(Struct):
    """Cached tokens are counted beside `input_tokens`."""

    input_tokens: Count
    output_tokens: Count
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: _Lifetimes | None = None
    type: str = "message"

    def usage(self, terms: Terms, reasoning: int | None = None) -> Usage:
        tokens = Tokens(
            input=self.input_tokens,
            output=self.output_tokens,
            cache_read=self.cache_read_input_tokens,
            cache_write=self.cache_creation_input_tokens,
            reasoning=reasoning,
        )
        for_an_hour = (self.cache_creation or _Lifetimes()).ephemeral_1h_input_tokens or 0
        return Usage(tokens, terms, cache_write_1h=for_an_hour)


class _Said(_Counts):
    output_tokens_details: _OutputDetails | None = None
    iterations: list[_Counts] | None = None
    service_tier: str | None = None
    speed: str | None = None
    inference_geo: str | None = None


def read_usage(reported: Any) -> Usage | None:
    """None if it did not say, or said something impossible."""
    if (said := shaped(reported, _Said)) is None:
        return None
    terms = Terms(said.service_tier, said.speed, said.inference_geo)
    usage = said.usage(terms, (said.output_tokens_details or _OutputDetails()).thinking_tokens)
    if said.iterations:
        usage = _with_iterations(usage, said.iterations)
    possible = usage.prompt_tokens > 0 and usage.cache_write_1h <= (usage.tokens.cache_write or 0)
    return usage if possible else None


def _with_iterations(top: Usage, iterations: list[_Counts]) -> Usage:
    """The top-level counts leave out compaction, advisors and the attempts before a fallback."""
    turns = [each.usage(top.terms) for each in iterations if each.type in ("message", "fallback_message")]
    besides = [each.usage(top.terms) for each in iterations if each.type not in ("message", "fallback_message")]
    if sum(turn.tokens.total for turn in turns) < top.tokens.total:
        turns = [top]
    passes = (*turns, *besides)
    tokens = Tokens(
        input=sum(each.tokens.input for each in passes),
        output=sum(each.tokens.output for each in passes),
        cache_read=sum(each.tokens.cache_read or 0 for each in passes),
        cache_write=sum(each.tokens.cache_write or 0 for each in passes),
        reasoning=top.tokens.reasoning,
    )
    for_an_hour = sum(each.cache_write_1h for each in passes)
    unpriced = (
        "another model's tokens" if any(each.type not in ("message", "compaction") for each in iterations) else None
    )
    if len(passes) == 1:
        return Usage(tokens, top.terms, max(for_an_hour, top.cache_write_1h), unpriced=unpriced)
    return Usage(tokens, top.terms, for_an_hour, passes, unpriced)
