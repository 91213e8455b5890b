"""Random histories of calls. Few keys, names and terms are used, so that calls run into each other."""

from collections.abc import Iterator
from random import Random
from typing import Any

from milepost.tasks.kv_store.checks.model import Call
from milepost.tasks.kv_store.checks.session import Session

TERMS = (b"red", b"Red", b"green", b"blue", b"amber", b"teal", b"", b"\xc3\x89")
SNAPSHOTS = ("nightly", "before import", "audit/é")
INDEXES = ("colour", "owner")


def word(random: Random, length: int = 6) -> str:
    return "".join(random.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=length))


def compressible(random: Random) -> bytes:
    return (f"<{word(random, 12)}/>".encode() * 300)[:4000]


class Traffic:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._random = session.random
        stem = word(self._random)
        self._keys = [
            stem,
            f"{stem}/a",
            f"{stem}/a/b",
            f"{stem}s",
            f"{word(self._random)} é",
            word(self._random).upper(),
        ]

    def run(self, steps: int) -> None:
        for _ in range(steps):
            mechanisms = self._session.plan.built
            name, arguments, options = self._call(self._random.choice([*mechanisms, mechanisms[-1]]))
            self._session.call(name, *arguments, **options)
            if self._session.has("expiry") and self._random.random() < 0.2:
                self._let_time_pass()

    def _call(self, mechanism: str) -> Call:
        """A call that uses `mechanism`, or a plain one: most mechanisms need something stored to work on."""
        calls = [] if self._random.random() < 0.25 else list(self._calls(mechanism))
        return self._random.choice(calls or list(self._calls("log")))

    def _calls(self, mechanism: str) -> Iterator[Call]:
        random, key, has = self._random, self._key(), self._session.has
        view = {"at": random.choice(SNAPSHOTS)} if has("snapshots") and random.random() < 0.3 else {}
        match mechanism:
            case "log":
                yield from [("put", (key, self._value()), {})] * 4
                yield "delete", (key,), {}
                yield "get", (key,), view
            case "batches":
                yield "apply", ([self._operation() for _ in range(random.randrange(4))],), {}
            case "expiry":
                yield from [("put", (key, self._value()), {"ttl": self._ttl()})] * 3
                yield "ttl", (key,), {}
            case "scans":
                bounds = {"start": key, "end": self._key(), "limit": random.randrange(4), "reverse": True}
                yield "scan", (), {name: bound for name, bound in bounds.items() if random.random() < 0.5} | view
            case "snapshots":
                yield from [("snapshot", (random.choice(SNAPSHOTS),), {})] * 2
                yield "drop_snapshot", (random.choice(SNAPSHOTS),), {}
                yield "keys", (), view
            case "indexes":
                yield "create_index", (random.choice(INDEXES), random.randrange(2)), {}
                yield "drop_index", (random.choice(INDEXES),), {}
                yield from [("find", (random.choice(INDEXES), random.choice(TERMS)), view)] * 2
            case "unique-indexes":
                yield "create_index", (random.choice(INDEXES), random.randrange(2)), {"unique": True}
            case "counters":
                yield "increment", (key,), {"by": random.randrange(-20, 20)}
                yield "put", (key, b"%d" % random.randrange(10)), {}
            case "rename":
                yield "rename", (key, self._key()), {}
            case "prefix-delete":
                yield "delete_prefix", (key,), {}
            case "versions":
                yield (
                    "put",
                    (key, self._value()),
                    {"if_version": self._session.model.version(key) + random.randrange(2)},
                )
            case "restore":
                yield "restore", (random.choice(SNAPSHOTS),), {}
            case "compaction":
                yield "compact", (), {}

    def _let_time_pass(self) -> None:
        model = self._session.model
        deadlines = [deadline for _, deadline in model.entries.values() if deadline is not None]
        if deadlines and self._random.random() < 0.5:
            self._session.wait(max(0, min(deadlines) - model.clock + self._random.randrange(-1, 2)))
        elif self._session.has("clock-rollback") and self._session.disk.is_healthy and self._random.random() < 0.2:
            self._session.set_clock_back(self._random.randrange(1, 600))
        else:
            self._session.wait(self._random.randrange(1, 600))

    def _key(self) -> str:
        return self._random.choice(self._keys)

    def _ttl(self) -> int:
        return self._random.randrange(1, 3000)

    def _value(self) -> bytes:
        fields = self._random.choices(TERMS, k=self._random.randrange(3))
        return b"|".join([*fields, b"\x00" + self._random.randbytes(self._random.randrange(30))])

    def _operation(self) -> tuple[Any, ...]:
        operations: list[tuple[Any, ...]] = [("put", self._key(), self._value())] * 2 + [("delete", self._key())]
        if self._session.has("expiry"):
            operations.append(("put", self._key(), self._value(), self._ttl()))
        return self._random.choice(operations)


def tour(session: Session) -> None:
    """Makes every kind of change once, and leaves some of each thing that a store can hold."""
    call, has, random = session.call, session.has, session.random
    first, second, third, fourth = (word(random) for _ in range(4))

    def value() -> bytes:
        return f"{word(random)}|{word(random)}|".encode() + random.randbytes(40)

    for key in (first, second, f"{third}/a", f"{third}/b", first):
        call("put", key, value())
    call("delete", second)
    if has("batches"):
        call("apply", [("put", second, value()), ("delete", first), ("put", fourth, value())])
    if has("expiry"):
        call("put", first, value(), ttl=600_000)
    if has("indexes"):
        call("create_index", first, 0)
        call("create_index", second, 1)
        call("drop_index", first)
    if has("snapshots"):
        call("snapshot", first)
        call("snapshot", second)
        call("drop_snapshot", first)
    if has("counters"):
        call("put", second, b"41")
        call("increment", second)
    if has("rename"):
        call("rename", first, word(random))
    if has("prefix-delete"):
        call("delete_prefix", third)
    call("put", fourth, value())
    if has("restore"):
        call("restore", second)
    if has("compaction"):
        call("compact")
        call("put", third, value())
