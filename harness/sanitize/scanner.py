"""Finds all that is to be replaced in a set of texts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from milepost.harness.sanitize.addresses import addresses_in
from milepost.harness.sanitize.detectors import detected_in
from milepost.harness.sanitize.findings import Finding, Kind, apart
from milepost.harness.sanitize.secrets import is_odd, secrets_in
from milepost.harness.sanitize.words import WORD, Words, credited_in, spellings
from milepost.records.errors import InputError
from milepost.records.settings_files import read_text


@dataclass(frozen=True)
class Wishes:
    terms: Sequence[str] = ()
    names: Sequence[str] = ()
    keep: Sequence[str] = ()  # values to leave as they are


def read_terms(path: Path) -> list[str]:
    lines = (re.split(r"^#|\s#(?:\s|$)", line.strip())[0].strip() for line in read_text(path).splitlines())
    if terms := [line for line in lines if line]:
        return terms
    raise InputError(f"{path}: has no terms. Write one on each line.")


class Scanner:
    """What one text shows to be a secret, a host or a name is one in all of them, so it `learn`s each first."""

    def __init__(self, wishes: Wishes) -> None:
        self._wishes = wishes
        self._keep = {value.lower() for value in wishes.keep}
        self._names = dict.fromkeys(wishes.names)
        self._values: dict[str, Kind] = {}
        self._words: list[Words] = []

    def learn(self, text: str) -> list[Finding]:
        """Gives what the text shows by itself, for `find`."""
        found = [*secrets_in(text), *detected_in(text), *addresses_in(text)]
        for it in found:
            if it.kind is Kind.HOST or (it.kind is Kind.SECRET and is_odd(text[it.start : it.end])):
                self._values.setdefault(text[it.start : it.end], it.kind)
        self._names |= dict.fromkeys(name for name in credited_in(text) if name.lower() not in self._keep)
        return found

    @property
    def known_words(self) -> set[str]:
        phrases = spellings((*self._names, *self._wishes.terms))
        return {word.lower() for phrase in phrases for word in WORD.findall(phrase)}

    def find(self, text: str, own: Iterable[Finding]) -> list[Finding]:
        self._words = self._words or [Words(self._names, Kind.NAME), Words(self._wishes.terms, Kind.TERM)]
        found = [*own, *self._repeats(text), *(it for words in self._words for it in words.find(text))]
        return apart((it for it in found if text[it.start : it.end].lower() not in self._keep), len(text))

    def _repeats(self, text: str) -> Iterator[Finding]:
        for value, kind in self._values.items():
            if value in text:
                yield from (Finding(*it.span(), kind) for it in re.finditer(re.escape(value), text))
