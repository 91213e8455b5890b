"""Finds more secrets with detect-secrets, which is never asked to verify one."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.filters import heuristic
from detect_secrets.plugins.base import BasePlugin
from detect_secrets.plugins.keyword import KeywordDetector

from milepost.harness.sanitize.findings import Finding, Kind
from milepost.harness.sanitize.secrets import is_odd

# Ours find all of the secret, where these find a part. Entropy alone would take every hash, and code needs those.
_PASSED_OVER = {
    *("Private Key", "JSON Web Token", "GitHub Token", "GitLab Token", "Basic Auth Credentials", "Public IP (ipv4)"),
    *("Base64 High Entropy String", "Hex High Entropy String", "Secret Keyword"),
}
_LONG_RUN = re.compile(r"(?=[A-Za-z_+/-]{0,80}\d)[\w+/-]{12}")
_KEYWORD = re.compile(r"pass|pwd|secret|key|token", re.IGNORECASE)
_BARE = re.compile(r"(?i)(?:password|passwd|secret|token|api_?key)(?:=|: )([\w+/@#!%=-]{8,})\s*$")
_VALUE = re.compile(r"[\w+/.:@#!%~-]+=*")
_PIECE = 2000  # of a line. Some of detect-secrets' patterns take time by the square of its length
_OVERLAP = 300


def detected_in(text: str) -> Iterator[Finding]:
    for line in re.finditer(r"[^\n]{12,}", text):
        for at in range(line.start(), line.end(), _PIECE - _OVERLAP):
            piece = text[at : min(at + _PIECE, line.end())]
            for value in _detected(piece):
                if (start := piece.find(value)) >= 0:
                    yield Finding(at + start, at + start + len(value), Kind.SECRET)


def _detected(line: str) -> Iterator[str]:
    if _LONG_RUN.search(line):
        for plugin in _plugins():
            for found in plugin.analyze_string(line):
                # A match may hold what stands around the secret.
                value = max(_VALUE.findall(found.partition("AccountKey=")[2] or found), key=len, default="")
                if len(value) >= 12 and is_odd(value):
                    yield value.lstrip(":")
    if _KEYWORD.search(line) and not heuristic.is_indirect_reference(line):
        for value in KeywordDetector().analyze_string(line):
            if is_odd(value) and not heuristic.is_templated_secret(value):
                yield value
        # In settings files, a value needs no quotes.
        if (bare := _BARE.search(line)) and is_odd(bare[1]):
            yield bare[1]


@cache
def _plugins() -> list[BasePlugin]:
    classes: Mapping[str, type[BasePlugin]] = get_mapping_from_secret_type_to_class()
    return [plugin() for name, plugin in classes.items() if name not in _PASSED_OVER]
