"""What OpenAI's two APIs have in common."""

from typing import Any

from msgspec import Struct

from milepost.harness.gateway.apis.api import Json
from milepost.harness.gateway.apis.loose import obj, string
from milepost.harness.gateway.apis.prompt import Prompt, kind_of, objects
from milepost.harness.pricing import Terms, Usage
from milepost.records.record import Count, Tokens

# 30,000 patches, past which an image is refused, at 1.62 tokens each. It covers the dearest tiled image too (48,169).
IMAGE_TOKENS = 48_600

NOT_PROMPT = frozenset(
    {"stream", "stream_options", "metadata", "user", "safety_identifier", "prompt_cache_key", "service_tier", "store"}
)
# Besides OpenAI's own fields, those by which compatible servers search the web or turn to another model.
HOSTED_FIELDS = {
    "web_search_options": "web_search",
    "search_parameters": "web_search",
    "enable_search": "web_search",
    "plugins": "plugins",
    "mcp_servers": "mcp",
    "models": "fallback",
    "fallbacks": "fallback",
    "preset": "stored_prompt",
    "moderation": "moderation",
}
_TEXT = frozenset({"text", "input_text", "output_text", "refusal", "summary_text", "reasoning_text"})
_USUAL_TTL = "30m"
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def read_content(prompt: Prompt, content: Any, field: str) -> None:
    if content is None or isinstance(content, str):
        return
    for block in objects(content, field):
        if "prompt_cache_breakpoint" in block:
            read_cache_options(prompt, block["prompt_cache_breakpoint"])
        kind = kind_of(block)
        if kind not in _TEXT:
            _read_attachment(prompt, kind, block)


def read_cache_options(prompt: Prompt, options: Any) -> None:
    if (ttl := string(obj(options).get("ttl"))) not in ("", _USUAL_TTL):
        prompt.cache_ttl = ttl


def _read_attachment(prompt: Prompt, kind: str, block: Json) -> None:
    # Chat Completions nests what Responses keeps flat.
    fields = [*block.items(), *obj(block.get(kind)).items()]
    links = [link for field, link in fields if field.endswith("url") and isinstance(link, str)]
    # Some servers take an address in place of a file's base64, which has no colon.
    links += [data for field, data in fields if field == "file_data" and ":" in string(data)[:64]]
    if any(field == "file_id" and value for field, value in fields):
        prompt.brings_in("stored_file")
    if not all(link.startswith("data:") for link in links):
        prompt.brings_in("remote_url")
    is_image = kind in ("image_url", "input_image", "computer_screenshot")
    if is_image and len(links) == 1 and links[0].startswith("data:image/"):
        prompt.allow(IMAGE_TOKENS, in_place_of=links[0])
    else:
        prompt.unbounded()


class _Lifetimes(Struct):
    ttl_12h_tokens: Count | None = None


class Details(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_write_tokens_details: _Lifetimes | None = None
    reasoning_tokens: Count | None = None
    audio_tokens: Count | None = None


def usage_from(
    prompt: int, output: int, total: int | None, details: tuple[Details | None, Details | None], service_tier: Any
) -> Usage | None:
    """Cached tokens are counted inside the prompt's. No prompt is empty: a server that says so is not counting."""
    read, written = (each or Details() for each in details)
    uncached = prompt - (read.cached_tokens or 0) - (read.cache_write_tokens or 0)
    if uncached < 0 or prompt == 0:
        return None
    tokens = Tokens(
        input=uncached,
        # Some compatible servers bill reasoning but count it only in the total.
        output=max(output, (total or 0) - prompt),
        cache_read=read.cached_tokens,
        cache_write=read.cache_write_tokens,
        reasoning=written.reasoning_tokens,
    )
    kept_long = read.cache_write_tokens_details and read.cache_write_tokens_details.ttl_12h_tokens
    terms = Terms(string(service_tier) or None, cache_ttl="12h" if kept_long else None)
    return Usage(tokens, terms, unpriced="audio tokens" if read.audio_tokens or written.audio_tokens else None)


def error_body(status: int, message: str) -> Json:
    kind = _ERROR_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}
