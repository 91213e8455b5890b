"""Goes through a request once, for the size of its parts and for what it asks of the provider."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec

from milepost.harness.gateway.apis.api import Json, MalformedRequestError, Part

Positive = Annotated[int, msgspec.Meta(ge=1, le=2**31)]

# The provider writes out the definition of a tool that is given by its type alone.
BUILT_IN_TOOL_TOKENS = 10_000

_VERSION = re.compile(r"(_preview)?(_\d{8}|_\d{4}_\d\d_\d\d)?$")
_encode = msgspec.json.Encoder().encode


class Prompt:
    """Each API's reader notes what it finds in a piece of the request, and then closes that part."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.hosted: dict[str, None] = {}  # in order, without repeats
        self.tools: dict[str, Json | None] = {}
        self.cache_ttl: str | None = None
        self._beyond_bytes: int | None = 0

    def close(self, content: Any) -> None:
        encoded = _encode(content)
        most = None if self._beyond_bytes is None else len(encoded) + self._beyond_bytes
        self.parts.append(Part(hash(encoded), most))
        self._beyond_bytes = 0

    def allow(self, tokens: int, in_place_of: str = "") -> None:
        if self._beyond_bytes is not None:
            self._beyond_bytes += tokens - len(in_place_of)

    def unbounded(self) -> None:
        self._beyond_bytes = None

    def host(self, name: str) -> None:
        self.hosted[name] = None

    def brings_in(self, name: str) -> None:
        """The provider would add content of its own to this part."""
        self.host(name)
        self.unbounded()

    def host_fields(self, body: Json, names: Mapping[str, str]) -> None:
        for field, name in names.items():
            if body.get(field) not in (None, False, []):
                self.host(name)


@contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except msgspec.ValidationError as error:
        raise MalformedRequestError(str(error).replace("`$.", "`")) from None
    except UnicodeError:
        raise MalformedRequestError("the request holds text that is not valid Unicode") from None
    except RecursionError:
        raise MalformedRequestError("the request is nested too deeply") from None


def objects(value: Any, field: str) -> list[Json]:
    """Any other shape is refused, since a lenient server might find in it what was not counted."""
    if value is None:
        return []
    if isinstance(value, list):
        for each in value:
            if not isinstance(each, dict):
                break
        else:
            return value
    raise MalformedRequestError(f"`{field}` must be a list of objects")


def kind_of(block: Json, default: str = "") -> str:
    kind = block.get("type")
    if kind is None:
        return default
    if not isinstance(kind, str):
        raise MalformedRequestError("`type` must be a string")
    return kind


def without(body: Json, fields: Collection[str]) -> Json:
    return {field: value for field, value in body.items() if field not in fields}


def unversioned(kind: str) -> str:
    return _VERSION.sub("", kind[:64], count=1) or "unknown"


def lowered(cap: Any, most: int) -> int:
    return min(cap, most) if isinstance(cap, int) else most
