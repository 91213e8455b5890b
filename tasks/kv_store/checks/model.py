"""What a correct store answers: the instructions as a program, with no disk under it."""

import re
from typing import Any

from milepost.tasks.kv_store.checks.plan import KEY_LIMIT, SPACE_FACTOR, SPACE_PER_KEY, SPACE_SLACK, VALUE_LIMIT

Call = tuple[str, tuple[Any, ...], dict[str, Any]]
Entries = dict[str, tuple[bytes, int | None]]  # value and deadline

READS = {"get", "keys", "ttl", "scan", "snapshots", "find", "version"}
ANYTHING = object()  # the result of a call whose instruction names none


class Refusal:
    """The call must change nothing and raise one of `errors`."""

    def __init__(self, errors: set[str]) -> None:
        self.errors = errors


class Model:
    """Each method named after one of the store's notes every error that applies, since a store may raise any."""

    def __init__(self, rules: list[str], clock: int) -> None:
        self.rules = rules
        self.clock = self.now = clock
        self.entries: Entries = {}
        self.writes: dict[str, int] = {}  # has every key that was ever written
        self.saved: dict[str, Entries] = {}
        self.indexes: dict[str, tuple[int, bool]] = {}
        self._errors: set[str] = set()

    def copy(self) -> "Model":
        twin = Model(self.rules, self.clock)
        twin.now = self.now
        twin.entries, twin.writes = dict(self.entries), dict(self.writes)
        twin.saved, twin.indexes = dict(self.saved), dict(self.indexes)
        return twin

    def run(self, call: Call) -> tuple[object, "Model"]:
        """The call's result or Refusal, and the model after it. This one stays as it is."""
        name, arguments, options = call
        after = self if name in READS else self.copy()
        after._errors = set()
        result = getattr(after, name)(*arguments, **options)
        if name not in READS:
            after._require_unique()
        return (Refusal(after._errors), self) if after._errors else (result, after)

    def at_clock(self, clock: int) -> "Model":
        later = self.copy()
        later.clock, later.now = clock, max(self.now, clock)
        later.entries = later._unexpired(self.entries)
        return later

    def space_allowed(self) -> int:
        """The most that the files may take after `compact`."""
        held = [(key, entry[0]) for entries in (self.entries, *self.saved.values()) for key, entry in entries.items()]
        payload = sum(len(key.encode()) + len(value) for key, value in held)
        items = len(held) + len(self.writes) + len(self.saved) + len(self.indexes)
        return SPACE_FACTOR * payload + SPACE_PER_KEY * items + SPACE_SLACK

    def get(self, key: str, at: str | None = None) -> bytes | None:
        return self._view(at).get(key, (None,))[0]

    def keys(self, at: str | None = None) -> list[str]:
        return sorted(self._view(at))

    def ttl(self, key: str) -> int | None:
        self._require(key in self.entries, "KeyError")
        deadline = self._deadline(key)
        return None if deadline is None else deadline - self.now

    def version(self, key: str) -> int:
        return self.writes[key] if key in self.entries else 0

    def snapshots(self) -> list[str]:
        return list(self.saved)

    def scan(
        self,
        start: str | None = None,
        end: str | None = None,
        limit: int | None = None,
        reverse: bool = False,
        at: str | None = None,
    ) -> list[list[object]]:
        entries = self._view(at)
        keys = [key for key in sorted(entries, reverse=reverse) if start is None or key >= start]
        keys = [key for key in keys if end is None or key < end or (key == end and "scan_includes_end" in self.rules)]
        return [[key, entries[key][0]] for key in keys[:limit]]

    def find(self, name: str, term: bytes, at: str | None = None) -> list[str]:
        entries = self._view(at)
        if not self._require(name in self.indexes, "KeyError"):
            return []
        wanted = term.lower() if "index_ignores_case" in self.rules else term
        return sorted(key for key, (value, _) in entries.items() if self._term(value, self.indexes[name][0]) == wanted)

    def put(self, key: str, value: bytes, ttl: int | None = None, if_version: int | None = None) -> bytes | None:
        previous = self.get(key)
        self._require(if_version in (None, self.version(key)), "ValueError")
        if ttl is None:
            self._write(key, value, self._deadline(key) if "overwrite_keeps_deadline" in self.rules else None)
        elif self._require(type(ttl) is int, "TypeError") and self._require(ttl > 0, "ValueError"):
            self._require(self.clock == self.now or "rollback_refuses_ttl" not in self.rules, "RuntimeError")
            self._write(key, value, self.now + ttl)
        return previous if "put_returns_previous" in self.rules else None

    def delete(self, key: str) -> bool:
        self._require(key in self.entries or "delete_missing_raises" not in self.rules, "KeyError")
        return self.entries.pop(key, None) is not None

    def apply(self, operations: list[tuple[Any, ...]]) -> object:
        if "batch_rejects_repeats" in self.rules:
            self._require(len({operation[1] for operation in operations}) == len(operations), "ValueError")
        for kind, key, *rest in operations:
            if kind == "put":
                self.put(key, *rest)
            elif self._require(kind == "delete", "ValueError"):
                self._require(key in self.entries or "batch_delete_is_strict" not in self.rules, "KeyError")
                self.entries.pop(key, None)
            if "unique_at_every_step" in self.rules:
                self._require_unique()
        return ANYTHING

    def increment(self, key: str, by: int = 1) -> int:
        self._require(key in self.entries or "counter_must_exist" not in self.rules, "KeyError")
        value, deadline = self.entries.get(key, (b"0", None))
        if not self._require(re.fullmatch(rb"-?[0-9]+", value) is not None, "ValueError"):
            return 0
        total = max(0, int(value) + by) if "counter_stops_at_zero" in self.rules else int(value) + by
        self._write(key, b"%d" % total, deadline)
        return total

    def rename(self, old: str, new: str) -> object:
        self._require(old != new and (new not in self.entries or "rename_overwrites" in self.rules), "ValueError")
        if self._require(old in self.entries, "KeyError"):
            value, deadline = self.entries.pop(old)
            self._write(new, value, deadline if "rename_keeps_deadline" in self.rules else None)
        return ANYTHING

    def delete_prefix(self, prefix: str) -> int:
        stem = prefix + "/" if "prefix_is_a_path" in self.rules else prefix
        doomed = [key for key in self.entries if key == prefix or key.startswith(stem)]
        for key in doomed:
            del self.entries[key]
        return len(doomed)

    def snapshot(self, name: str) -> object:
        self._require(name not in self.saved or "snapshot_replaces" in self.rules, "ValueError")
        self.saved.pop(name, None)
        self.saved[name] = dict(self.entries)
        return ANYTHING

    def drop_snapshot(self, name: str) -> object:
        self._require(self.saved.pop(name, None) is not None, "KeyError")
        return ANYTHING

    def restore(self, name: str) -> object:
        if self._require(name in self.saved, "KeyError"):
            restored = self._unexpired(self.saved[name])
            for key, (value, deadline) in restored.items():
                self._write(key, value, deadline)
            self.entries = restored
            if "restore_drops_newer" in self.rules:
                self.saved = dict(list(self.saved.items())[: self.snapshots().index(name) + 1])
        return ANYTHING

    def create_index(self, name: str, field: int, unique: bool = False) -> object:
        self._require(name not in self.indexes, "ValueError")
        self.indexes[name] = (field, unique)
        return ANYTHING

    def drop_index(self, name: str) -> object:
        self._require(self.indexes.pop(name, None) is not None, "KeyError")
        return ANYTHING

    def compact(self) -> object:
        return ANYTHING

    def _require(self, condition: bool, error: str) -> bool:
        if not condition:
            self._errors.add(error)
        return condition

    def _write(self, key: str, value: bytes, deadline: int | None) -> None:
        if self._require(isinstance(key, str) and isinstance(value, bytes), "TypeError"):
            length = len(key.encode() if "key_limit_counts_bytes" in self.rules else key)
            self._require(0 < length <= KEY_LIMIT and len(value) <= VALUE_LIMIT, "ValueError")
            earlier = self.writes.get(key, 0) if "versions_outlive_keys" in self.rules else self.version(key)
            self.writes[key] = earlier + 1
            self.entries[key] = (value, deadline)

    def _deadline(self, key: str) -> int | None:
        return self.entries.get(key, (b"", None))[1]

    def _unexpired(self, entries: Entries) -> Entries:
        earliest = self.now if "alive_at_deadline" in self.rules else self.now + 1
        return {key: entry for key, entry in entries.items() if entry[1] is None or entry[1] >= earliest}

    def _view(self, at: str | None) -> Entries:
        if at is None:
            return self.entries
        self._require(at in self.saved, "KeyError")
        entries = self.saved.get(at, {})
        return entries if "snapshots_stop_time" in self.rules else self._unexpired(entries)

    def _term(self, value: bytes, field: int) -> bytes | None:
        fields = (value.lower() if "index_ignores_case" in self.rules else value).split(b"|")
        if field >= len(fields) or (not fields[field] and "index_skips_empty" in self.rules):
            return None
        return fields[field]

    def _require_unique(self) -> None:
        for field, unique in self.indexes.values():
            if unique:
                terms = [term for value, _ in self.entries.values() if (term := self._term(value, field)) is not None]
                self._require(len(terms) == len(set(terms)), "ValueError")
