"""Reads what a provider's reply says it bills. None means that it did not say, or said something impossible."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from milepost.harness.pricing import Usage
from milepost.records.record import Count, Tokens


class _Details(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    thinking_tokens: Count | None = None


class _ChatUsage(Struct):
    prompt_tokens: Count
    completion_tokens: Count
    total_tokens: Count | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _MessagesUsage(Struct):
    input_tokens: Count
    output_tokens: Count
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    output_tokens_details: _Details | None = None


def chat_usage(reply: Mapping[str, Any]) -> Usage | None:
    """Chat Completions counts cached tokens inside `prompt_tokens`."""
    try:
        said = msgspec.convert(reply.get("usage"), _ChatUsage, strict=False)
        service_tier = msgspec.convert(reply.get("service_tier"), str | None)
    except msgspec.ValidationError:
        return None
    prompt = said.prompt_tokens_details or _Details()
    tokens = Tokens(
        input=said.prompt_tokens - (prompt.cached_tokens or 0) - (prompt.cache_write_tokens or 0),
        # Some compatible servers bill reasoning but count it only in the total.
        output=max(said.completion_tokens, (said.total_tokens or 0) - said.prompt_tokens),
        cache_read=prompt.cached_tokens,
        cache_write=prompt.cache_write_tokens,
        reasoning=(said.completion_tokens_details or _Details()).reasoning_tokens,
    )
    return _if_possible(Usage(tokens, service_tier))


def messages_usage(reply: Mapping[str, Any]) -> Usage | None:
    """Messages counts cached tokens beside `input_tokens`."""
    try:
        said = msgspec.convert(reply.get("usage"), _MessagesUsage, strict=False)
    except msgspec.ValidationError:
        return None
    tokens = Tokens(
        input=said.input_tokens,
        output=said.output_tokens,
        cache_read=said.cache_read_input_tokens,
        cache_write=said.cache_creation_input_tokens,
        reasoning=(said.output_tokens_details or _Details()).thinking_tokens,
    )
    return _if_possible(Usage(tokens))


def _if_possible(usage: Usage) -> Usage | None:
    """No prompt is empty: a server that says so is not counting."""
    return usage if usage.tokens.input >= 0 and usage.prompt_tokens > 0 else None
