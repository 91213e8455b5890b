"""Reads the agent's findings and remedy. The workspace has a copy, so that their form can be tried beforehand."""

import json
import re
from typing import Any


class FormError(Exception):
    """A file is not in the form that the README gives."""


def read_findings(path: str) -> tuple[str, dict[str, tuple[str, str]]]:
    """The bottleneck, and the service and the stamp that are cited for each cause."""
    findings = _object(path, _load(path), "the file", ("bottleneck", "causes"))
    if not isinstance(findings["causes"], list):
        raise FormError(f"{path}: causes must be a list.")
    causes = {}
    for cause in findings["causes"]:
        cause = _object(path, cause, "each cause", ("change", "service", "time"))
        change, service, time = (_text(path, cause[key], key) for key in ("change", "service", "time"))
        if not (stamp := re.match(r"(\d{4}-\d\d-\d\d)[ Tt]+(\d?\d:\d\d)(:\d\d)?Z?$", time)):
            raise FormError(f"{path}: write each time as its row does, such as 2024-12-03 11:20.")
        causes[change.upper()] = service.lower(), f"{stamp[1]} {stamp[2]:0>5}"
    return _text(path, findings["bottleneck"], "bottleneck").lower(), causes


def read_remedy(path: str) -> tuple[set[str], dict[str, int]]:
    """The changes to revert, and the new numbers of replicas."""
    remedy = _object(path, _load(path), "the file", ("revert", "replicas"))
    reverts, replicas = remedy["revert"], remedy["replicas"]
    if not isinstance(reverts, list) or not isinstance(replicas, dict):
        raise FormError(f"{path}: revert must be a list, and replicas an object.")
    if not all(
        type(count) in (int, float) and 1 <= count <= 10_000 and count == int(count) for count in replicas.values()
    ):
        raise FormError(f"{path}: each number of replicas must be whole, and from 1 to 10,000.")
    changes = {_text(path, change, "each change to revert").upper() for change in reverts}
    return changes, {name.strip().lower(): int(count) for name, count in replicas.items()}


def _load(path: str) -> object:
    try:
        with open(path, "rb") as file:
            return json.loads(file.read())
    except OSError:
        raise FormError(f"{path} is missing, or can't be read.") from None
    except (ValueError, RecursionError) as error:
        raise FormError(f"{path} is not JSON: {error}.") from None


def _object(path: str, value: object, what: str, keys: tuple[str, ...]) -> dict[str, Any]:
    fields = {key.strip().lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
    if not fields.keys() >= set(keys):
        raise FormError(f"{path}: {what} must be an object with {', '.join(keys)}.")
    return fields


def _text(path: str, value: object, what: str) -> str:
    if not isinstance(value, str):
        raise FormError(f"{path}: {what} must be a string.")
    return value.strip()
