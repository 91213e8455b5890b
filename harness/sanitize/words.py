"""Finds people's names, and the user's own terms, however they are joined and capitalised."""

import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from milepost.harness.sanitize.findings import Finding, Kind

WORD = re.compile(r"[^\W_]+")
_SHORT = 5  # a term of fewer letters is found only where it is a word of its own

_PART = r"[^\W\d_a-z](?:[^\W\d_]|['’-](?=\w)){1,30}+"
_NAME = rf"({_PART}(?: (?:[A-Z]\.|van|von|de[rnl]?|d[aiu]|l[ae]|{_PART})){{0,2}} {_PART})"
_CREDITS = re.compile(
    rf"(?i:authors?(?:__)?|maintainer|(?:signed-off|co-authored|reviewed|written|created|contributed)[ -]by)"
    rf"[\"']?[ \t:=]{{1,8}}[\"'\[]{{0,2}}{_NAME}"
    rf"|(?i:copyright|©)[ \t:]{{0,4}}(?:\([cC]\) |© )?(?:[\d, –-]{{4,60}}+(?:present )?)(?:by )?{_NAME}"
    rf"|(?<![\w'’-]){_NAME}\"?(?: [<(]|, email ?= ?\")[\w.+-]{{1,64}}@"
)
_NOT_A_PERSON = re.compile(
    r"\b(The|This|All|Inc|Ltd|LLC|GmbH|Corp|Corporation|Foundation|Software|Project|Team|Authors?|Contributors|"
    r"Developers|University|Group|Name|Rights)\b"
)


def credited_in(text: str) -> Iterator[str]:
    """The names that a text gives as an author's."""
    for found in _CREDITS.finditer(text):
        name = found[found.lastindex or 0]
        if not (name.isupper() or _NOT_A_PERSON.search(name)):
            yield name


def spellings(phrases: Iterable[str]) -> Iterator[str]:
    """Accents are stored in two ways."""
    return (normalize(form, phrase) for phrase in phrases for form in ("NFC", "NFD"))


class Words:
    def __init__(self, phrases: Iterable[str], kind: Kind) -> None:
        self._kind = kind
        self._patterns: dict[str, tuple[str, str, re.Pattern[str]]] = {}
        for phrase in spellings(phrases):
            if words := WORD.findall(phrase):
                self._patterns[phrase.lower()] = _fold(max(words, key=len)), _fold(words[0]), _pattern(words)

    def find(self, text: str) -> Iterator[Finding]:
        """A pattern is tried only where its first word is, since a list of authors may give thousands."""
        folded = _fold(text) if self._patterns else ""
        for sign, first, pattern in self._patterns.values():
            at = folded.find(first) if sign in folded else -1
            while at >= 0:
                if found := pattern.match(text, at):
                    yield Finding(*found.span(), self._kind)
                at = folded.find(first, found.end() if found else at + 1)


def _fold(text: str) -> str:
    """Without capitals, and with every character still in its place."""
    return text.replace("İ", "i").lower().replace("ı", "i").replace("ς", "σ")


def _pattern(words: list[str]) -> re.Pattern[str]:
    """Each word is a group. They may be run together, or parted as in a name, a path or an address."""
    joined = r"(?:[\W_]|%20){0,3}".join(f"((?i:{re.escape(word)}))" for word in words)
    if len("".join(words)) >= _SHORT:
        return re.compile(joined)
    return re.compile(
        rf"(?:(?<![^\W\d_])|(?<=\\[nrt])|(?<=[a-z])(?=[A-Z])){joined}(?![a-z])(?!(?<=[A-Z])[A-Z](?![a-z]))"
    )
