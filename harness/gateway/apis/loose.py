"""Reads a provider's JSON, where anything of the wrong type counts as absent."""

from typing import Any, TypeVar

import msgspec

from milepost.harness.gateway.apis.api import Json

T = TypeVar("T")


def obj(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objs(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def index(value: Any, default: int = 0) -> int:
    return value if isinstance(value, int) else default


def words(content: Any) -> str:
    """The text of a string or of a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (string(block.get("text") or block.get("refusal")) for block in objs(content))))


def written(arguments: Any) -> str:
    if isinstance(arguments, str):
        return arguments
    try:
        return msgspec.json.encode(arguments).decode()
    except (UnicodeError, RecursionError):
        return ""


def shaped(value: Any, shape: type[T]) -> T | None:
    try:
        return msgspec.convert(value, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return None


def complaint(error: Any) -> str | None:
    """An `error` field as the body of a failed request, so that its code means the same wherever it came."""
    if not error:
        return None
    return written({"error": error if isinstance(error, dict) else {"message": error}}) or "an error"
