"""A module's functions, as ranges of its lines."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from milepost.tasks.kit import definitions
from milepost.tasks.kit.files import Files


@dataclass(frozen=True)
class Function:
    path: str
    name: str  # with its class
    lines: slice  # decorators included
    body: int  # the index of its first line
    text: str
    meaning: str  # the same however it is formatted


def functions(files: Files) -> dict[str, Function]:
    """By `PATH:NAME`."""
    found = {}
    for path, text in files.items():
        module, lines = definitions.parsed(text), text.split("\n")
        for name, node in _nodes(module.body if module else [], ""):
            span = slice(min(it.lineno for it in (node, *node.decorator_list)) - 1, node.end_lineno)
            found[f"{path}:{name}"] = Function(
                path, name, span, node.body[0].lineno - 1, "\n".join(lines[span]), ast.dump(node)
            )
    return found


def changed(old: Files, new: Files) -> dict[str, Function]:
    """Those that are new or mean something else. One that only moved to another file is neither."""
    before = {(it.name, it.meaning) for it in functions(old).values()}
    return {key: it for key, it in functions(new).items() if (it.name, it.meaning) not in before}


def _nodes(body: list[ast.stmt], owner: str) -> Iterator[tuple[str, definitions.Function]]:
    for node in body:
        if isinstance(node, definitions.Function):
            yield owner + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _nodes(node.body, f"{owner}{node.name}.")
