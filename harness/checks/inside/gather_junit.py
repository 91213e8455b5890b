"""Reads the JUnit reports that a command wrote, and leaves how each test went at $MILEPOST_REPORT.

They are the file at that path, and the workspace's XML files that are newer than the mark.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from xml.etree import ElementTree


def written_since(mark: str) -> Iterator[str]:
    began = os.stat(mark).st_mtime_ns
    for folder, _, names in os.walk("."):
        for path in (os.path.join(folder, name) for name in names if name.lower().endswith(".xml")):
            if os.path.isfile(path) and os.stat(path).st_ctime_ns > began:
                yield path


def cases(element: ElementTree.Element, suites: tuple[str, ...]) -> Iterator[tuple[str, bool]]:
    """Some runners tell tests apart by their class, and some by the suites around them."""
    if element.tag == "testcase":
        parts = (*suites, element.get("classname"), element.get("name"))
        spoiled = any(child.tag in ("failure", "error", "skipped") for child in element)
        yield "::".join(dict.fromkeys(part for part in parts if part and part != "pytest")), not spoiled
    elif element.tag in ("testsuites", "testsuite"):
        inner = (*suites, element.get("name", "")) if element.tag == "testsuite" else suites
        for child in element:
            yield from cases(child, inner)


def main() -> None:
    report = os.environ["MILEPOST_REPORT"]
    passed: dict[str, bool] = {}
    for path in [report] * os.path.isfile(report) + list(written_since(json.load(sys.stdin))):
        try:
            for name, well in cases(ElementTree.parse(path).getroot(), ()):
                passed[name] = well and passed.get(name, True)
        except (ElementTree.ParseError, RecursionError, OSError):
            print(f"{path} is not XML that can be read.")
    with open(report, "w") as file:
        json.dump(passed, file)


if __name__ == "__main__":
    main()
