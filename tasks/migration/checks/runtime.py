"""Loads a release's repositories, and gives their handlers the platform. It also runs in the submission's process."""

import json
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

Sources = dict[str, str]
"""The text of each Python file, by its path below `repos/`."""
Send = Callable[..., Any]
MOST_CALLS = 300
canonical = json.JSONEncoder(sort_keys=True).encode


def on_tables(rows: dict[str, str], call: Any) -> str:
    """Makes a call on `rows`, which holds JSON by "table key". Returns the answer's JSON, or "" for any other call."""
    match call:
        case ["get", str(table), str(key)]:
            return rows.get(f"{table} {key}", "null")
        case ["keys", str(table)]:
            return canonical(sorted(it[len(table) + 1 :] for it in rows if it.startswith(f"{table} ")))
        case ["put" | "swap", str(table), str(key), *expected, dict() | None as row]:
            name = f"{table} {key}"
            if expected and json.loads(rows.get(name, "null")) != expected[0]:
                return "false"
            rows.pop(name, None)
            rows.update({} if row is None else {name: canonical(row)})
            return "true"
    return ""


class Suspended(BaseException):
    """Ends a replay. It passes a handler's `except Exception`."""


class Context:
    def __init__(self, send: Send) -> None:
        self._send = send

    def get(self, table: str, key: str) -> Any:
        return self._send("get", table, key)

    def keys(self, table: str) -> Any:
        return self._send("keys", table)

    def put(self, table: str, key: str, row: Any) -> None:
        self._send("put", table, key, row)

    def delete(self, table: str, key: str) -> None:
        self._send("put", table, key, None)

    def swap(self, table: str, key: str, expected: Any, row: Any) -> Any:
        return self._send("swap", table, key, expected, row)

    def publish(self, topic: str, message: Any) -> None:
        self._send("publish", topic, message)

    def call(self, service: str, method: str, request: Any) -> Any:
        return self._send("call", service, method, request)


@cache
def _compiled(text: str, path: str) -> CodeType:
    return compile(text, path, "exec")


class Release:
    """An importer that keeps one release's modules apart from those of the others."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._root = f"release_{id(self)}"
        self._services: dict[str, ModuleType] = {}
        sys.meta_path.insert(0, self)

    def load(self, service: str) -> ModuleType:
        if service not in self._services:
            self._services[service] = import_module(f"{self._root}.{service}.service")
        return self._services[service]

    def run(self, service: str, entry: str, arguments: list[Any], send: Send) -> Any:
        if entry == "replay":
            return self._replay(service, *arguments)
        module = self.load(service)
        if entry == "backfill" and not hasattr(module, entry):
            return None
        reply = getattr(module, entry)(Context(send), *arguments)
        return reply if entry == "handle" else None

    def _replay(self, service: str, job: list[Any], answers: list[str], rows: dict[str, str]) -> list[Any]:
        """A handler's calls, given `answers` and then left alone with `rows`; the further answers; and its reply.

        It is stopped at a call that `rows` can't answer. Running on ahead saves a round trip for each call.
        """
        calls: list[str] = []
        given = list(answers)

        def send(*operation: Any) -> Any:
            if len(calls) <= len(given):
                calls.append(json.dumps(operation))
                if len(given) < len(calls) <= MOST_CALLS + 1 and (answer := on_tables(rows, json.loads(calls[-1]))):
                    given.append(answer)
            if len(calls) > len(given):
                raise Suspended
            return json.loads(given[len(calls) - 1])

        try:
            reply = self.run(service, job[0], json.loads(job[1]), send)
        except Suspended:
            reply = None
        return [calls, given[len(answers) :], reply]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        root, *parts = name.split(".")
        if root != self._root:
            return None
        stem = "/".join(parts)
        if f"{stem}.py" in self._sources:
            return ModuleSpec(name, self, origin=f"{stem}.py")  # type: ignore[arg-type]
        if not parts or any(it.startswith(f"{stem}/") for it in self._sources):
            return ModuleSpec(name, self, origin=f"{stem}/__init__.py", is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        path = module.__spec__.origin
        exec(_compiled(self._sources.get(path, ""), path), vars(module))
