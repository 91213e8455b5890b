"""What a reader of a Markdown file sees: its headings, text and links."""

import html
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

MAX_BYTES = 256 * 1024
MAX_TOKENS = 100_000  # past it a table is read as text, since short rows are padded to any width
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
TAG = re.compile(r"<[^<>]*>")
ATTRIBUTE = re.compile(r"""\s(href|src|id|name)=["']([^"'<>]*)["']""")
FRONT_MATTER = re.compile(r"\A---[ \t]*\n\w+:.*?\n---[ \t]*\n", re.DOTALL)
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where each character counts as a word
MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){100}")
WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


@dataclass
class Document:
    headings: list[tuple[int, str]] = field(default_factory=list)  # level and text
    blocks: list[tuple[int, str]] = field(default_factory=list)  # first line and text
    links: list[tuple[int, str]] = field(default_factory=list)  # the block's first line, and the target
    anchors: set[str] = field(default_factory=set)

    @property
    def words(self) -> int:
        return sum(any(map(str.isalnum, word)) for _, text in self.blocks for word in WORD.findall(text))


def plain(text: str) -> str:
    """Text as it is compared: whatever its case, spacing and style of quotes."""
    text = MARKS.sub("\\g<0>\u200b", text)  # to normalise a run of accents takes time by the square of its length
    folded = unicodedata.normalize("NFKC", text).casefold().translate(str.maketrans("‘’“”", "''\"\"", "\u200b\u00ad"))
    return " ".join(folded.split())


def read_markdown(text: str) -> Document:
    from markdown_it import MarkdownIt  # slow to import, and most tasks have no prose
    from markdown_it.rules_block import table

    parser = MarkdownIt("commonmark").enable("table")
    parser.block.ruler.at(
        "table",
        lambda state, start, end, silent: len(state.tokens) < MAX_TOKENS and table(state, start, end, silent),
        {"alt": ["paragraph", "reference"]},
    )
    document, level, line = Document(), 0, 1
    body = FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    for block in parser.parse(body):
        line = block.map[0] + 1 if block.map else line
        seen = ""
        for token in block.children or [block]:
            if token.type in ("html_block", "html_inline"):
                seen += _read_html(token.content, line, document)
            elif token.type in ("link_open", "image"):
                document.links.append((line, str(token.attrs.get("href", token.attrs.get("src")))))
            else:
                seen += " " if token.type.endswith("break") else token.content
        if seen:
            document.blocks.append((line, plain(seen)))
        if level:
            document.headings.append((level, plain(seen)))
        level = int(block.tag[1]) if block.type == "heading_open" else 0
    slugs = Counter(re.sub(r"[^\w -]", "", heading).replace(" ", "-") for _, heading in document.headings)
    document.anchors |= {f"{slug}-{repeat}" if repeat else slug for slug in slugs for repeat in range(slugs[slug])}
    return document


def _read_html(source: str, line: int, document: Document) -> str:
    source = COMMENT.sub("", source)
    for attribute, value in ATTRIBUTE.findall(source):
        if attribute in ("href", "src"):
            document.links.append((line, value))
        else:
            document.anchors.add(plain(value))
    try:
        return html.unescape(TAG.sub("", source))
    except ValueError:  # a character reference of thousands of digits
        return TAG.sub("", source)
