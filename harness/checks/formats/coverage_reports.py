"""Which lines ran, from Cobertura XML or LCOV."""

import posixpath
from collections.abc import Container
from dataclasses import dataclass, field
from xml.parsers import expat

MAX_DEPTH = 50
MAX_ROOTS = 20
MAX_FILES = 100_000

Lines = dict[int, bool]  # whether each line ran


@dataclass
class Report:
    files: dict[str, Lines] = field(default_factory=dict)
    roots: list[str] = field(default_factory=list)  # folders that the names may be relative to

    def add(self, name: str, line: int, ran: bool) -> None:
        lines = self.files.setdefault(name, {})
        lines[line] = lines.get(line, False) or ran
        if len(self.files) > MAX_FILES:
            raise ValueError(f"it names more than {MAX_FILES:,} files")

    def within(self, workspace: str, paths: Container[str]) -> dict[str, Lines]:
        """By path in the workspace. A name that fits no file there, or several, is dropped."""
        placed = Report()
        for name, lines in self.files.items():
            under = [posixpath.join(workspace, root.strip(), name) for root in self.roots[:MAX_ROOTS]]
            for spellings in (under, [posixpath.join(workspace, name)]):
                relative = {posixpath.normpath(each).removeprefix(f"{workspace}/") for each in spellings}
                if fits := [path for path in relative if path in paths]:
                    break
            for line, ran in lines.items() if len(fits) == 1 else ():
                placed.add(fits[0], line, ran)
        return placed.files


def read_lcov(data: bytes) -> Report:
    report, name = Report(), None
    for row in data.decode("utf-8-sig", "replace").splitlines():
        tag, _, value = row.strip().partition(":")
        if tag == "SF":
            name = value
        elif tag == "end_of_record":
            name = None
        elif tag == "DA":
            if name is None:
                raise ValueError("a DA line is outside any file's record")
            line, hits, *_ = value.split(",")
            report.add(name, int(line), float(hits) > 0)
    if name is not None:
        raise ValueError("it is cut off")
    if not report.files:
        raise ValueError("it has no lines")
    return report


def read_cobertura(data: bytes) -> Report:
    report = Report()
    open_tags: list[tuple[str, str]] = []  # each with the file that it is about

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_tags) > MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        name = attributes["filename"] if tag == "class" else open_tags[-1][1] if open_tags else ""
        open_tags.append((tag, name))
        if tag == "source":
            report.roots.append("")
        elif tag == "line" and name:
            report.add(name, int(attributes["number"]), float(attributes["hits"]) > 0)

    def text(piece: str) -> None:
        if open_tags[-1][0] == "source":
            report.roots[-1] = (report.roots[-1] + piece)[:4096]

    def refuse(*_: object) -> None:
        raise ValueError("it declares entities or default attributes")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_tags.pop()
    parser.CharacterDataHandler = text
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"{type(error).__name__}: {error}") from None
    if not report.files:
        raise ValueError("it has no lines")
    return report
