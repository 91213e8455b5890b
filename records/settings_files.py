"""Reads the TOML files that users write, and explains the first thing wrong with one."""

import json
import math
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import islice
from operator import getitem
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator

from milepost.records.errors import InputError, suggest
from milepost.records.secrets import mask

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
# tomllib takes time and memory by the square of a dotted key's length, so it is not given a long one.
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{2 * MAX_DEPTH}}}""")
_FAULTS_WEIGHED = 100

Place = Iterable[str | int]


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if found := _LONG_KEY.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(f"{path}, line {line}: a key is nested more than {MAX_DEPTH} deep. Flatten it.")
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}. Correct {_faulty_part(text, error)}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: a value is nested too deeply or has too many digits. Simplify it.") from None
    for place, problem in _unusable_values(data, ()):
        raise field_error(path, place, problem)
    return data


def read_settings(path: Path, schema: Path) -> dict[str, Any]:
    data = read_toml(path)
    for _ in range(2):  # once mended, `Low` may repeat `low`
        faults = (fault for fault in _validator(schema).iter_errors(data) if not _mend_letter_case(data, fault))
        if errors := list(islice(faults, _FAULTS_WEIGHED)):
            # A misspelt key also shows up as a missing one, and the misspelling says more.
            raise field_error(path, *_explain(min(errors, key=lambda it: it.validator != "additionalProperties")))
    return data


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)  # a pipe has no size
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    if max(len(text), path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 1024**2} MB. Keep data in files of its own.")
    return text


def field_error(path: Path, place: Place, problem: str) -> InputError:
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:200]}" for step in place).lstrip(".")
    return InputError(f"{path}: {field}: {problem}")


def _faulty_part(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Quoting it shows what a position does not: a code fence, a curly quote or a no-break space."""
    if not (at := re.search(r"\(at line (\d+), column \d+\)$", str(error))):
        return "its last lines"
    line = text.split("\n")[int(at[1]) - 1].strip(" \t")
    return f"the line {mask(line)[:120]!r}"


@cache
def _validator(schema: Path) -> Validator:
    kind = validators.extend(Draft202012Validator, {"uniqueItems": _unique_items})  # type: ignore[no-untyped-call]
    validator: Validator = kind(json.loads(schema.read_bytes()))
    return validator


def _unique_items(_: Validator, wanted: bool, items: object, schema: object) -> Iterator[ValidationError]:
    """jsonschema's own compares every pair where it can't sort. Ours are lists of names and numbers."""
    plain = [item for item in items if isinstance(item, str | int | float)] if isinstance(items, list) else []
    if wanted and len(set(plain)) < len(plain):
        yield ValidationError("names something twice")


def _mend_letter_case(data: Any, error: ValidationError) -> bool:
    """Every choice in the schemas is in lower case, so `Low` can only mean `low`."""
    choices: Any = error.validator_value
    if error.validator != "enum" or (lowered := str(error.instance).lower()) not in choices:
        return False
    *tables, key = error.absolute_path
    reduce(getitem, tables, data)[key] = lowered
    return True


def _unusable_values(value: object, place: tuple[str | int, ...]) -> Iterator[tuple[Place, str]]:
    """What TOML allows and JSON Schema has no words for."""
    if len(place) > MAX_DEPTH:
        yield place[:3], f"nested more than {MAX_DEPTH} deep. Flatten it."
    elif isinstance(value, float) and not math.isfinite(value):
        yield place, f"{value} is not allowed. Give a finite number."
    elif isinstance(value, int) and abs(value) > sys.float_info.max:
        yield place, "has too many digits. Give a smaller number."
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
        case "const" if given == str(rule):
            return place, f"must be a whole number, not {shown}. Remove the quotes."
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
