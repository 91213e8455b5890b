"""Reads the JSON that other harnesses write into typed fields."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from io import StringIO
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from milepost.records.errors import InputError

Shape = TypeVar("Shape")

Name = Annotated[str, Meta(min_length=1, max_length=1000)]
Quantity = Annotated[float, Meta(ge=0, le=1e15)]
Whole = Annotated[int, Meta(ge=0, le=10**15)]

_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")


def parse(text: str | bytes, where: str | Path, **options: Any) -> object:
    """Python's own reader, since these files may hold NaN."""
    try:
        return json.loads(text, **options)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: not JSON ({error}). Check --from, and that the file is whole.") from None


def shaped(document: object, shape: type[Shape], where: str | Path, what: str) -> Shape:
    try:
        return msgspec.convert(document, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{where}: not {what}: {error}. Check --from, or correct the file.") from None


def each_line(path: Path, text: str, **options: Any) -> Iterator[tuple[int, object]]:
    if re.match(r"\s*\[", text):
        raise InputError(f"{path}: holds a JSON list, not one object a line. Convert it, as with: jq -c '.[]'")
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if line.strip():
            yield number, parse(line, f"{path}, line {number}", **options)


def files_named(path: Path, *patterns: str) -> list[Path]:
    """`path` itself, or what a folder holds at any depth."""
    if not path.is_dir():
        return [path]
    if found := sorted(file for pattern in patterns for file in path.rglob(pattern) if file.is_file()):
        return found
    raise InputError(f"{path}: holds no {' or '.join(patterns)}. Check --from, and the folder's name.")


def digest_of(*parts: object) -> str:
    return "sha256:" + sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def storable(text: str) -> str:
    """JSON can spell half of a character, which UTF-8 can't hold."""
    return _HALF_A_CHARACTER.sub("\ufffd", text)
