"""Reads the reports, however an editor saved them."""

import json
import os
import re
from typing import Any

LARGEST = 1 << 20


class UnreadableError(Exception):
    """The report is not as docs/reports.md describes."""


def read_report(path: str) -> dict[str, Any]:
    if not os.path.isfile(path):
        raise UnreadableError(f"{path} is missing.")
    try:
        with open(path, "rb") as file:
            report = json.loads(file.read(LARGEST))  # from bytes, it finds the encoding and skips a BOM
    except (OSError, ValueError, RecursionError) as error:
        raise UnreadableError(f"{path} can't be read as JSON: {error}") from None
    return fields(report, path)


def fields(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UnreadableError(f"{what} must be a JSON object.")
    return {name.strip().lower(): it for name, it in value.items()}


def route_key(route: str) -> str:
    """Case, spacing and the names of parameters don't matter."""
    return re.sub(r"\{[^}]*\}", "{}", "".join(route.lower().split())).rstrip("/")


def named_route(entry: dict[str, Any], known: list[str], what: str) -> str:
    route, why = entry.get("route"), entry.get("why")
    if not isinstance(route, str) or not isinstance(why, str) or not why.strip():
        raise UnreadableError(f"{what} needs a `route` and a `why`, both as text.")
    for each in known:
        if route_key(each) == route_key(route):
            return each
    raise UnreadableError(f"{what} names {route[:80]!r}, which is not one of the routes under review.")
