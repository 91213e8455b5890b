"""Finds secrets in text by their shapes, and masks them."""

import re
from collections.abc import Iterable, Iterator

MASK = "[secret]"
SHORTEST_KNOWN = 8  # a shorter key is a placeholder, and could be any word

_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"  # a transcript holds JSON, where a line break is two characters
_NAME = r"(?i:password|passwd|secret|secret_key|access_key|token|api_?key)\\?[\"']?\s{0,3}[=:]\s{0,3}"

# Where a shape has a group, only that is the secret. Repeats are bounded or anchored, so that a search stays linear.
SHAPES = {
    "private key": (
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr])((?:[A-Za-z0-9+/=\s:,\\]|-(?!----)){16,})"
    ),
    "model provider key": _START + r"(?:sk-(?=[\w-]{0,200}\d)[\w-]{20,}|hf_[A-Za-z0-9]{30,}|gsk_[A-Za-z0-9]{40,})",
    "AWS key": _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "GitHub or GitLab token": _START + r"(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}|glpat-[\w-]{20,})",
    "Google key": _START + r"AIza[\w-]{35}",
    "Slack token": _START + r"xox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
    "Stripe key": _START + r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    "package registry token": _START + r"(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,})",
    "JSON web token": _START + r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",
    "password in a URL": r"://[^\s/:@'\"]{0,100}:([^\s/@'\"$<{][^\s/@'\"]{2,200})@",
    "authorization header": _START + r"(?i:bearer|authorization: basic) ((?=[\w.~+/-]{0,100}\d)[\w.~+/=-]{16,})",
    "assigned secret": (
        _NAME + r"(?:\\?[\"'](?![$<{])((?=[^\s\"'\\]{0,100}\d)[^\s\"'\\]{8,400}+)"
        r"|((?=[\w+/@#!%-]{0,100}\d)[\w+/@#!%=-]{8,400}+)(?![(\[]|\.\w))"
    ),
}
# No text has a shape without one of its signs, which are far quicker to look for.
_SIGNS = [
    (sign, kind)
    for kind, signs in {
        "private key": "-----begin",
        "model provider key": "sk- hf_ gsk_",
        "AWS key": "akia asia",
        "GitHub or GitLab token": "ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat-",
        "Google key": "aiza",
        "Slack token": "xox hooks.slack",
        "Stripe key": "k_live_ k_test_",
        "package registry token": "npm_ pypi-",
        "JSON web token": ".eyj",
        "password in a URL": "://",
        "authorization header": "bearer authorization:",
        "assigned secret": "passw secret token _key apikey",
    }.items()
    for sign in signs.split()
]
_WORDS = re.compile(r"[a-z_]{1,30}|[0-9a-f]{64}")  # most of an event's texts: names and digests
_PATTERNS = {kind: re.compile(shape) for kind, shape in SHAPES.items()}


def find_secrets(text: str) -> Iterator[tuple[str, int, int]]:
    """Each one's kind, start and end."""
    lowered = text.lower()
    for kind in dict.fromkeys(kind for sign, kind in _SIGNS if sign in lowered):
        for found in _PATTERNS[kind].finditer(text):
            yield kind, *found.span(found.lastindex or 0)


def mask_known(text: str, known: Iterable[str]) -> str:
    for secret in known:
        if len(secret) >= SHORTEST_KNOWN:
            text = text.replace(secret, MASK)
    return text


def mask(text: str) -> str:
    if len(text) < SHORTEST_KNOWN or _WORDS.fullmatch(text):
        return text
    pieces, done = [], 0
    for start, end in sorted((start, end) for _, start, end in find_secrets(text)):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
