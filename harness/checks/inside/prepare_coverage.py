"""Before any submitted code runs: finds the lines that count in each file, and disarms coverage pragmas."""

from __future__ import annotations

import ast
import dis
import io
import json
import os
import re
import sys
import tokenize
from types import CodeType

PRAGMAS = re.compile(
    rb"(?i)pragma[:\s]?\s{0,20}no\s{0,20}cover|\b(?:istanbul|[cv]8)\s{1,20}ignore|node:coverage|(?:L|G|GR)COVR?_EXCL_"
    rb"|:nocov:|@codeCoverageIgnore|coverage:ignore"
)
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
UNSEEN = (tokenize.ENCODING, tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


def statements(source: bytes) -> list[tuple[int, int]]:
    """The first and last line of each statement that compiles to something, docstrings aside."""
    compiled: set[int | None] = set()
    ahead = [compile(source, "source", "exec", dont_inherit=True)]
    while ahead:
        code = ahead.pop()
        compiled.update(line for _, line in dis.findlinestarts(code))
        ahead += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            head, docstring = getattr(node, "lineno", 0), node.body[0]
            compiled -= set(range(max(docstring.lineno, head + 1), (docstring.end_lineno or 0) + 1))
    spans, first = [], 0
    for token in tokenize.tokenize(io.BytesIO(b"\n".join(source.splitlines()) + b"\n").readline):
        if token.type == tokenize.NEWLINE:
            spans.append((first, token.start[0]))
            first = 0
        elif token.type not in UNSEEN:
            first = first or token.start[0]
    return [(first, last) for first, last in spans if first and not compiled.isdisjoint(range(first, last + 1))]


def countable(path: str, source: bytes) -> list[tuple[int, int]]:
    if path.endswith(".py"):
        try:
            return statements(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
            pass
    return [(number, number) for number, line in enumerate(source.splitlines(), 1) if line.strip()]


def main() -> None:
    request = json.load(sys.stdin)
    spans = []
    for path in request["paths"]:
        with open(path, "rb") as file:
            source = file.read()
        spans.append(countable(path, source))
        if not request["tracer"] and PRAGMAS.search(source):
            os.chmod(path, os.stat(path).st_mode | 0o200)
            with open(path, "wb") as rewritten:
                rewritten.write(PRAGMAS.sub(b"counted", source))
    if request["tracer"]:
        os.mkdir(request["folder"])
        watched = "\0".join(map(os.path.realpath, request["paths"]))
        for name, text in (("sitecustomize.py", request["tracer"]), ("watched", watched)):
            with open(os.path.join(request["folder"], name), "wb") as written:
                written.write(os.fsencode(text))
    with open(os.environ["MILEPOST_REPORT"], "w") as report:
        json.dump(spans, report)


if __name__ == "__main__":
    main()
