"""Reads the TOML files that users write, and explains the first thing wrong with one."""

import json
import math
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from milepost.records.errors import InputError, suggest

MAX_BYTES = 4 * 1024**2
MAX_DEPTH = 20
TYPE_NAMES = {
    "string": "text in quotes",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a table",
}

Place = Iterable[str | int]


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 1024**2} MB. Keep data in files of its own.")
    try:
        data = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: a value is nested too deeply or has too many digits. Simplify it.") from None
    for place, problem in _unusable_values(data, ()):
        raise field_error(path, place, problem)
    return data


def read_settings(path: Path, schema: Path) -> dict[str, Any]:
    data = read_toml(path)
    for fault in list(_validator(schema).iter_errors(data)):
        _mend_letter_case(data, fault)
    # A misspelt key also shows up as a missing one, and the misspelling says more.
    errors = sorted(_validator(schema).iter_errors(data), key=lambda error: error.validator != "additionalProperties")
    if errors:
        raise field_error(path, *_explain(errors[0]))
    return data


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None


def field_error(path: Path, place: Place, problem: str) -> InputError:
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
    return InputError(f"{path}: {field}: {problem}")


@cache
def _validator(schema: Path) -> Draft202012Validator:
    return Draft202012Validator(json.loads(schema.read_bytes()))


def _mend_letter_case(data: Any, error: ValidationError) -> None:
    """Every choice in the schemas is in lower case, so `Low` can only mean `low`."""
    choices: Any = error.validator_value
    if error.validator == "enum" and (lowered := str(error.instance).lower()) in choices:
        *tables, key = error.absolute_path
        reduce(getitem, tables, data)[key] = lowered


def _unusable_values(value: object, place: tuple[str | int, ...]) -> Iterator[tuple[Place, str]]:
    """What TOML allows and JSON Schema has no words for."""
    if len(place) > MAX_DEPTH:
        yield place[:3], f"nested more than {MAX_DEPTH} deep. Flatten it."
    elif isinstance(value, float) and not math.isfinite(value):
        yield place, f"{value} is not allowed. Give a finite number."
    elif isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unusable_values(inner, (*place, step))


def _explain(error: ValidationError) -> tuple[Place, str]:
    place = list(error.absolute_path)
    schema: Any = error.schema
    rule: Any = error.validator_value
    given: Any = error.instance
    shown = repr(given)[:80]
    match error.validator:
        case "additionalProperties":
            key = next(key for key in given if key not in schema["properties"])
            return [*place, key], f"unknown key. {suggest(key, schema['properties'])}"
        case "required":
            key = next(key for key in rule if key not in given)
            return [*place, key], f"missing. Add it. {schema['properties'][key].get('description', '')}".strip()
        case "enum":
            return place, f"{shown} is not allowed. {suggest(str(given), rule)}"
        case "const":
            return place, f"{shown} is not supported. This Milepost reads {rule!r}; a later version needs an upgrade."
        case "type":
            return place, f"must be {TYPE_NAMES[rule]}, not {shown}."
        case "pattern":
            return place, f"{shown} is not allowed. {schema['description']}"
        case "minimum" | "maximum" if "description" in schema:
            return place, f"{error.message[:200]}. {schema['description']}"
        case "minItems" | "minLength":
            return place, "is empty. Fill it in."
        case "maxItems" | "maxLength":
            return place, f"is too long. Shorten it to {rule:,}."
        case "uniqueItems":
            return place, "names something twice. Remove the repeat."
    return place, f"{error.message[:200]}. Change it."
