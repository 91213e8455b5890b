"""Loads a release's repositories, and gives their handlers the platform. It also runs in the submission's process."""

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
        module = self.load(service)
        if entry == "backfill" and not hasattr(module, entry):
            return None
        reply = getattr(module, entry)(Context(send), *arguments)
        return reply if entry == "handle" else None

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
