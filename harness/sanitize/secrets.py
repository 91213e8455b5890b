"""Finds secrets by the shapes that Milepost masks in its own logs."""

import re
from collections.abc import Iterator

from milepost.harness.sanitize.findings import Finding, Kind
from milepost.records.secrets import find_secrets

_PLAIN = re.compile(r"[A-Z]?[a-z]*\d{0,3}(?:[_.:/ -]+[A-Z]?[a-z]*\d{0,3})*+|[A-Z\d_]+|(?:[A-Z]?[a-z]{2,})++")
_PLACEHOLDERS = re.compile(r"(?i)pass(word|wd)?|pwd?|secret|token|[x*.]+|%\(?\w*\)?s")


def secrets_in(text: str) -> Iterator[Finding]:
    """A log can afford to mask too much, but code breaks."""
    for shape, start, end in find_secrets(text):
        if not _PLACEHOLDERS.fullmatch(value := text[start:end]) and (shape != "assigned secret" or is_odd(value)):
            yield Finding(start, end, Kind.SECRET)


def is_odd(value: str) -> bool:
    """Unlike a word or a name in a program, so that to replace it everywhere breaks nothing."""
    if len(value) < 8 or re.search(r"\s", value[:200]) or re.match(r"[$<{%]|\w+://", value):
        return False
    return bool(re.search(r"[a-z]\d+[a-z]|[A-Z]\d+[A-Z]+\d|[a-z]{4}\d{2,}$", value)) or not _PLAIN.fullmatch(value)
