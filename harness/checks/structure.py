"""The shape of a Markdown or plain-text document. Feedback never quotes what is required, which may be the answer."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from urllib.parse import unquote

from milepost.harness.checks.files import Files
from milepost.harness.checks.formats.markdown import MAX_BYTES, UNSPACED, Document, plain, read_markdown
from milepost.harness.checks.hearing import Hearing
from milepost.harness.checks.protocol import CheckKind, Finding, Misuses, listed
from milepost.harness.tasks.spec import CheckSpec

EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
LETTER = rf"[^\W_{UNSPACED}]"
NUMBERING = re.compile(r"^\d+(\.\d+)*[.)]? ")


class StructureCheck(CheckKind):
    layer, concern = "static", "function"
    required = ("paths",)
    optional = ("headings", "ordered", "min_words", "max_words", "required_phrases", "forbidden_phrases", "links")

    def misuses(self, spec: CheckSpec) -> Misuses:
        if spec.max_words is not None and (spec.min_words or 0) > spec.max_words:
            yield "min_words", "is above 'max_words', so nothing could pass. Lower it."
        if spec.ordered is not None and not spec.headings:
            yield "ordered", "has no 'headings' to apply to. Add them, or remove it."
        for phrase in spec.forbidden_phrases:
            if any(_pattern(phrase).search(plain(text)) for text in (*spec.required_phrases, *spec.headings)):
                yield "forbidden_phrases", f"{phrase!r} is also required, so nothing could pass. Remove one."

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        files = hearing.submitted()
        parse = cache(lambda path: read_markdown(files.text(path, MAX_BYTES)))
        faults, words = [], 0
        for path in files.documents(spec.paths, MAX_BYTES):
            document = parse(path)
            words += document.words
            found = [*_heading_faults(spec, document), *_text_faults(spec, document)]
            found += _link_faults(path, files, parse) if spec.links is not False else ()
            faults += [f"{path} {fault}" for fault in found]
        figures = {"words": words, "faults": len(faults)}
        return Finding(not faults, feedback=listed("Faults", faults) or None, figures=figures)


def _heading_faults(spec: CheckSpec, document: Document) -> Iterator[str]:
    if missing := [wanted for wanted in spec.headings if not _in_order([wanted], document)]:
        yield f"lacks {len(missing)} of the required headings"
    elif spec.ordered is not False and not _in_order(spec.headings, document):
        yield "does not have the required headings in the required order"


def _in_order(headings: Sequence[str], document: Document) -> bool:
    ahead = iter(document.headings)
    for heading in headings:
        marks, title = marked.groups() if (marked := re.match(r"(#{1,6}) (.*)", heading)) else ("", heading)
        wanted = plain(title)
        if not any(wanted in (text, NUMBERING.sub("", text)) and len(marks) in (0, level) for level, text in ahead):
            return False
    return True


def _text_faults(spec: CheckSpec, document: Document) -> Iterator[str]:
    if spec.min_words is not None and document.words < spec.min_words:
        yield "is too short"
    if spec.max_words is not None and document.words > spec.max_words:
        yield "is too long"
    whole = "\n".join(text for _, text in document.blocks)
    if missing := [phrase for phrase in spec.required_phrases if not _pattern(phrase).search(whole)]:
        yield f"lacks {len(missing)} of the required phrases"
    forbidden = [_pattern(phrase) for phrase in spec.forbidden_phrases]
    for line, text in document.blocks:
        if any(pattern.search(text) for pattern in forbidden):
            yield f"has a forbidden phrase in the passage at line {line}"


def _pattern(phrase: str) -> re.Pattern[str]:
    """Whole words only, and whole numbers: `5` is not in `15`, `5.2` or `1,5`."""
    text = plain(phrase)
    before = rf"(?<!{LETTER})" * bool(re.match(LETTER, text)) + r"(?<!\d[.,])" * text[:1].isdigit()
    after = rf"(?!{LETTER})" * bool(re.match(LETTER, text[-1:])) + r"(?![.,]\d)" * text[-1:].isdigit()
    return re.compile(before + re.escape(text) + after)


def _link_faults(path: str, files: Files, parse: Callable[[str], Document]) -> Iterator[str]:
    for line, link in parse(path).links:
        if EXTERNAL.match(link):
            continue
        address, _, anchor = link.partition("#")
        name = unquote(address.partition("?")[0])
        target = files.resolve(posixpath.join(posixpath.dirname(path), name)) if name else path
        anchored = target and anchor and target.lower().endswith((".md", ".markdown"))
        if not link or target is None or (anchored and plain(unquote(anchor)) not in parse(target).anchors):
            yield f"has a link that leads nowhere in the passage at line {line} ({unquote(link)})"
