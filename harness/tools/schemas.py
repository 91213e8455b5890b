"""Reads JSON against the schemas in a contract. Every registry here is empty, so no `$ref` is ever fetched."""

from collections.abc import Iterator
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

MAX_QUOTED = 300


class MisfitError(Exception):
    """The message says how the JSON breaks its schema."""


def read_json(text: bytes, schema: dict[str, Any], limit: int) -> Any:
    """Its keys come sorted, so that a call has one spelling."""
    if len(text) > limit:
        raise MisfitError(f"past the limit of {limit:,} bytes")
    try:
        value = msgspec.json.decode(msgspec.json.encode(msgspec.json.decode(text), order="sorted"))
        problem = best_match(Draft202012Validator(schema, registry=Registry()).iter_errors(value))
    except (ValueError, msgspec.DecodeError, ArithmeticError) as error:
        raise MisfitError(f"not usable JSON ({error})") from None
    except RecursionError:
        raise MisfitError("nested too deeply") from None
    if problem:
        raise MisfitError(f"{problem.json_path[:MAX_QUOTED]}: {problem.message[-MAX_QUOTED:]}")
    return value


def flaws_in(schema: dict[str, Any]) -> Iterator[tuple[list[str | int], str]]:
    """Each with its place in the schema."""
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        yield list(error.absolute_path), f"not JSON Schema: {error.message[:MAX_QUOTED]}. Change it."
        return
    root = DRAFT202012.create_resource(schema)
    for reference in _dangling(root, Registry().resolver_with_root(root)):
        yield [], f"the reference '{reference[:MAX_QUOTED]}' is not within this schema. Put its target in $defs."


def _dangling(resource: Resource[Any], resolver: Any) -> Iterator[str]:
    keywords = resource.contents if isinstance(resource.contents, dict) else {}
    for reference in (keywords[key] for key in ("$ref", "$dynamicRef") if key in keywords):
        try:
            resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError):
            yield reference
    for inner in resource.subresources():
        yield from _dangling(inner, resolver.in_subresource(inner))
