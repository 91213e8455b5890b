"""The simulated platform: tables, calls and an at-least-once queue."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol
from zlib import crc32

from milepost.tasks.migration.checks.runtime import Send

PARKED = 1 << 40
MOST_OPERATIONS = 20_000
DEEPEST_CALL = 12
# When a message is delivered, in requests from now.
FATES: list[tuple[int, ...]] = [*[(0,)] * 6, (3,), (11,), (0, 7), (0, 30), (0, PARKED), (PARKED,)]


class OutageError(Exception):
    """Something that a customer or on-call would see. The text is a symptom, and names no place or value."""


class Code(Protocol):
    def run(self, service: str, entry: str, arguments: list[Any], send: Send) -> Any: ...


class Delivery(NamedTuple):
    due: int
    cause: int
    service: str
    topic: str
    message: str


class Cluster:
    """A message's fate depends only on the request that caused it, so two clusters keep in step."""

    def __init__(self, subscriptions: dict[str, list[str]], salt: str, route: Callable[[str], Code]) -> None:
        self.subscriptions, self._salt, self.route = subscriptions, salt, route
        self.tables: dict[str, dict[str, str]] = {}
        self.queue: list[Delivery] = []
        self.fates: list[tuple[int, ...]] = FATES
        self.sent: list[tuple[str, Any]] = []  # the messages and calls since the last request began
        self._now = self._cause = self._operations = self.depth = 0

    def copy(self) -> "Cluster":
        twin = Cluster(self.subscriptions, self._salt, self.route)
        twin.tables = {name: dict(rows) for name, rows in self.tables.items()}
        twin.queue, twin._now = list(self.queue), self._now
        return twin

    def rows(self, table: str) -> dict[str, Any]:
        return {key: json.loads(text) for key, text in self.tables.get(table, {}).items()}

    def request(self, service: str, method: str, body: Any) -> Any:
        self._now += 1
        self._cause, self._operations, self.sent = self._now, 0, []
        reply = self._run(service, "handle", [method, _copy(body)])
        self.deliver(lambda it: it.due <= self._now)
        return reply

    def deliver(self, wanted: Callable[[Delivery], bool]) -> None:
        while ready := [it for it in self.queue if wanted(it)]:
            self.queue = [it for it in self.queue if not wanted(it)]
            for it in sorted(ready, key=lambda it: it[:4]):
                self._cause = it.cause
                self._run(it.service, "consume", [it.topic, json.loads(it.message)])

    def backfill(self, service: str, before_write: Callable[[str, str], None]) -> None:
        def send(*operation: Any) -> Any:
            match operation:
                case ["put" | "swap", str(table), str(key), *_]:
                    spent = self._operations
                    before_write(table, key)
                    self._operations = spent
            return self._operate(service, *operation)

        self._operations = 0
        self.route(service).run(service, "backfill", [], send)

    def _run(self, service: str, entry: str, arguments: list[Any]) -> Any:
        if self.depth > DEEPEST_CALL:
            raise OutageError("services called each other without end")
        self.depth += 1
        try:
            return _copy(self.route(service).run(service, entry, arguments, partial(self._operate, service)))
        finally:
            self.depth -= 1

    def _operate(self, caller: str, *operation: Any) -> Any:
        self._operations += 1
        if self._operations > MOST_OPERATIONS:
            raise OutageError("a service used the platform without end")
        match operation:
            case ["get", str(table), str(key)]:
                return self._get(table, key)
            case ["keys", str(table)]:
                return sorted(self.tables.get(table, {}))
            case ["put", str(table), str(key), dict() | None as row] if table.startswith(f"{caller}."):
                return self._put(table, key, row)
            case ["swap", str(table), str(key), expected, dict() | None as row] if table.startswith(f"{caller}."):
                if unchanged := self._get(table, key) == expected:
                    self._put(table, key, row)
                return unchanged
            case ["publish", str(topic), dict(message)]:
                return self._publish(topic, _copy(message))
            case ["call", str(service), str(method), dict(request)] if service in self.subscriptions:
                self.sent.append((f"{service}.{method}", _copy(request)))
                return self._run(service, "handle", [method, _copy(request)])
        raise OutageError("a service asked the platform for something that it does not allow")

    def _get(self, table: str, key: str) -> Any:
        text = self.tables.get(table, {}).get(key)
        return text and json.loads(text)

    def _put(self, table: str, key: str, row: Any) -> None:
        if row is None:
            self.tables.get(table, {}).pop(key, None)
        else:
            self.tables.setdefault(table, {})[key] = json.dumps(row)

    def _publish(self, topic: str, message: Any) -> None:
        self.sent.append((topic, message))
        for service, topics in self.subscriptions.items():
            if topic in topics:
                fate = self.fates[crc32(f"{self._salt}{self._cause}{topic}{service}".encode()) % len(self.fates)]
                self.queue += [
                    Delivery(self._now + it, self._cause, service, topic, json.dumps(message)) for it in fate
                ]


def _copy(value: Any) -> Any:
    return json.loads(json.dumps(value))
