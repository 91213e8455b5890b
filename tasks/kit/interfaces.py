"""What hidden tests need of a real project's code, which an agent could not guess and so must be told."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from textwrap import indent

from milepost.tasks.kit.definitions import CODE, WORD, Definition, definitions, is_private, is_special, split_code
from milepost.tasks.kit.files import Files

# An attribute, a keyword or a key: what a test can't name as it likes.
_REACHED = re.compile(r"\.([A-Za-z_]\w*)|[(,{]\s*([A-Za-z_]\w*)\s*[=:](?!=)")
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%[-\d.]*[sdrf]|\\.")
_BUILT_IN = {
    "__doc__",
    "__name__",
    "append",
    "extend",
    "format",
    "get",
    "items",
    "join",
    "keys",
    "pop",
    "split",
    "values",
}
HEADING = "## What the tests use"
SHORTEST_PHRASE = 10
MAX_TEXT = 200


@dataclass(frozen=True)
class Needs:
    definitions: list[Definition]
    names: list[str]
    texts: list[str]

    @property
    def words(self) -> set[str]:
        return {*(it.called for it in self.definitions), *self.names}

    @property
    def private(self) -> list[str]:
        modules = (part.partition(".")[0] for it in self.definitions for part in it.path.split("/"))
        return sorted({*filter(is_private, self.words), *(it for it in modules if is_private(it) and it in self.names)})

    def to_markdown(self, *, docs: bool = False) -> str:
        parts = []
        for path, own in groupby(self.definitions, key=lambda it: it.path):
            lines = [_entry(it, docs) for it in own]
            parts.append(f"In `{path}`:\n\n" + indent("\n".join(lines).rstrip(), "    "))
        parts += [f"Other new names: {_listed(self.names)}."] * bool(self.names)
        parts += [f"Texts that the tests expect: {_listed(self.texts)}."] * bool(self.texts)
        return "\n\n".join([HEADING, *parts]) if parts else ""


class Announcer:
    """Goes through a project's versions in order. It tells each thing once, when a test first needs it."""

    def __init__(self, source: Files) -> None:
        source = _code_in(source)
        self._signatures = {_key(it) for path, text in source.items() for it in definitions(path, text)}
        self._known, self._texts = _words_and_texts(source)
        self._known |= _other_names(source, self._texts)

    def needs(self, source: Files, tests: Files) -> Needs:
        source, tests = _code_in(source), _code_in(tests)
        used, quoted = _words_and_texts(tests)
        used |= {part for text in quoted if re.fullmatch(r"[\w.]+", text) for part in text.split(".")}
        found = [it for path in sorted(source) for it in definitions(path, source[path])]
        told = [it for it in found if _key(it) not in self._signatures and _is_needed(it, used)]
        self._signatures |= set(map(_key, told))
        self._known |= {word for it in told for word in WORD.findall(f"{it.owner} {it.signature}")}
        words, texts = _words_and_texts(source)
        words |= _other_names(source, texts)
        code = "\n".join(split_code(path, text)[0] for path, text in tests.items())
        reached = {name for pair in _REACHED.findall(code) for name in pair} | set(filter(is_private, used))
        names = sorted((reached & words) - self._known - _BUILT_IN)
        expected = sorted(set(_expected(texts - self._texts, quoted, "\n".join(tests.values()))) - self._texts)
        self._known |= set(names)
        self._texts |= set(expected)
        return Needs(told, names, expected)


def _other_names(source: Files, texts: set[str]) -> set[str]:
    """Modules, and keys that the code has only in quotes."""
    return {word for path in source for word in WORD.findall(path)} | set(filter(str.isidentifier, texts))


def _is_needed(definition: Definition, used: set[str]) -> bool:
    is_setting = is_special(definition.name) and definition.signature.endswith("= ...")
    return definition.called in used and not (
        is_setting or (is_private(definition.owner) and definition.owner not in used)
    )


def _expected(texts: Iterable[str], quoted: set[str], tests: str) -> Iterator[str]:
    for text in (it for it in texts if WORD.search(it) and len(it) <= MAX_TEXT):
        phrases = (phrase.strip() for phrase in _PLACEHOLDER.split(text))
        if text in quoted or any(
            len(phrase) >= SHORTEST_PHRASE and " " in phrase and phrase in tests for phrase in phrases
        ):
            yield text


def _key(definition: Definition) -> tuple[str, str, str]:
    return definition.path, definition.owner, definition.signature


def _code_in(files: Files) -> Files:
    return {path: text for path, text in files.items() if path.lower().endswith(CODE)}


def _words_and_texts(files: Files) -> tuple[set[str], set[str]]:
    pieces = [split_code(path, text) for path, text in files.items()]
    return {word for code, _ in pieces for word in WORD.findall(code)}, {it for _, texts in pieces for it in texts}


def _entry(definition: Definition, docs: bool) -> str:
    line = definition.signature + (f"    # in class {definition.owner}" if definition.owner else "")
    return f"{line}\n{indent(definition.doc, '    ')}\n" if docs and definition.doc else line


def _listed(items: list[str]) -> str:
    return ", ".join(f"`{item}`" for item in items)
