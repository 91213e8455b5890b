"""Applies the built-in static rules to Python files. It parses them, and never runs them."""

from __future__ import annotations

import ast
import json
import os
import sys
from collections.abc import Iterator
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
BRANCHES = {"If", "IfExp", "For", "AsyncFor", "While", "ExceptHandler", "match_case"}
IMPORTERS = ("__import__", "importlib.import_module", "importlib.__import__")


def breaches(module: ast.Module, rules: dict[str, Any]) -> Iterator[tuple[int, str, str]]:
    """Each one's line, rule and subject."""
    nodes = list(ast.walk(module))
    aliases: dict[str, set[str]] = {}
    for node in nodes:
        for bound, meaning in _bindings(node):
            aliases.setdefault(bound, set()).add(meaning)
    for node in nodes:
        called = _meanings(node.func, aliases) if isinstance(node, ast.Call) else []
        for rule, names in (("banned_imports", _imported(node, called)), ("banned_calls", called)):
            for banned in rules[rule]:
                if any(f"{name}.".startswith(f"{banned}.") for name in names):
                    yield getattr(node, "lineno", 1), rule, banned
        if isinstance(node, FUNCTIONS):
            length = (node.end_lineno or node.lineno) - node.lineno + 1
            for rule, size in (("max_function_lines", length), ("max_complexity", _complexity(node))):
                if rules[rule] and size > rules[rule]:
                    yield node.lineno, rule, node.name


def _bindings(node: ast.AST) -> list[tuple[str, str]]:
    if isinstance(node, ast.Import):
        return [(alias.asname, alias.name) for alias in node.names if alias.asname]
    if isinstance(node, ast.ImportFrom):
        origin = "." * node.level + (node.module or "")
        return [(a.asname or a.name, origin if a.name == "*" else f"{origin}.{a.name}") for a in node.names]
    return []


def _meanings(callee: ast.expr, aliases: dict[str, set[str]]) -> list[str]:
    """The dotted names that a callee may stand for, by the file's imports."""
    tail = ""
    while isinstance(callee, ast.Attribute):
        tail = f".{callee.attr}{tail}"
        callee = callee.value
    if not isinstance(callee, ast.Name):
        return []
    heads = {*aliases.get(callee.id, [callee.id]), *(f"{star}.{callee.id}" for star in aliases.get("*", ()))}
    return [f"{head}{tail}".removeprefix("builtins.") for head in heads]


def _imported(node: ast.AST, called: list[str]) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.Call) and any(name in IMPORTERS for name in called):
        return [str(first.value) for first in node.args[:1] if isinstance(first, ast.Constant)]
    return [meaning for _, meaning in _bindings(node)]


def _complexity(function: ast.AST) -> int:
    total, ahead = 1, list(ast.iter_child_nodes(function))
    while ahead:
        node = ahead.pop()
        if isinstance(node, FUNCTIONS):
            continue
        total += type(node).__name__ in BRANCHES
        total += len(node.values) - 1 if isinstance(node, ast.BoolOp) else 0
        total += len(node.ifs) + 1 if isinstance(node, ast.comprehension) else 0
        ahead += ast.iter_child_nodes(node)
    return total


def main() -> None:
    request = json.load(sys.stdin)
    found = []
    for number, path in enumerate(request["paths"]):
        with open(path, "rb") as file:
            source = file.read()
        try:
            compile(source, path, "exec", dont_inherit=True)  # the parser alone lets `return` stand outside a function
            module = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            found.append((number, getattr(error, "lineno", None) or 1, "syntax", ""))
        else:
            found += [(number, *breach) for breach in breaches(module, request["rules"])]
    with open(os.environ["MILEPOST_REPORT"], "w") as report:
        json.dump(sorted(found), report)


if __name__ == "__main__":
    main()
