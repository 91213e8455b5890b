"""Headings, paragraphs and tables, for a terminal or as Markdown. All their text stays text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from milepost.records.text import printable
from milepost.reports.grid import Column, grid, paragraph

# Besides Markdown's own: HTML, mathematics, and what a code host turns into links, mentions and emoji.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#@!]|(?<!\w)_|_(?!\w)|:(?=\S)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?=\s)")


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Picture:
    file: str
    text: str


Block = Heading | Table | Bullets | Picture | str


def to_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_text, blocks)))


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_markdown, blocks))) + "\n"


def _text(block: Block) -> str:
    match block:
        case Heading(text) | Picture(_, text):
            return printable(text)
        case Table(headings, rows):
            first, *rest = (
                Column(printable(heading), [printable(row[at]) for row in rows]) for at, heading in enumerate(headings)
            )
            return grid([first], rest) if rows else ""
        case Bullets(items):
            return "\n".join(paragraph(f"- {printable(item)}") for item in items)
    return paragraph(printable(block)).replace("\n    ", "\n")


def _markdown(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text)}"
        case Table(headings, rows):
            head, *body = ("| " + " | ".join(map(_escaped, row)) + " |" for row in (headings, *rows))
            return "\n".join([head, "|---" * len(headings) + "|", *body]) if rows else ""
        case Bullets(items):
            return "\n".join(f"- {_escaped(item)}" for item in items)
        case Picture(file, text):
            return f"![{_escaped(text)}]({file})"
    return _escaped(block)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip())
