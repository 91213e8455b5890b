"""A simulated disk that keeps exactly the promises in the workspace's `host.py`, and no more."""

import errno
import os
from random import Random

from milepost.tasks.kv_store.checks.plan import COST_PER_DISK_CALL

# What a power cut does to a file's unsynced changes.
LOST, KEPT, TORN, ZEROED, SCRAMBLED = FATES = ("lost", "kept", "torn", "zeroed", "scrambled")

CHANGES = {"append", "truncate", "rename", "remove", "sync", "sync_directory"}


class File:
    """Appending and syncing take no longer as it grows, so that no design is slowed by the simulation."""

    def __init__(self, synced: bytes = b"") -> None:
        self.data = bytearray(synced)
        self.unsynced: list[bytes | int] = []  # bytes that were appended, and sizes that it was truncated to
        self._synced: bytes | int = synced  # an int stands for that much of `data`

    def append(self, added: bytes) -> None:
        self.data += added
        self.unsynced.append(added)

    def truncate(self, size: int) -> None:
        if isinstance(self._synced, int) and size < self._synced:
            self._synced = self.synced()
        del self.data[size:]
        self.unsynced.append(size)

    def sync(self) -> None:
        self._synced, self.unsynced = len(self.data), []

    def synced(self) -> bytes:
        if isinstance(self._synced, int):
            self._synced = bytes(self.data[: self._synced])
        return self._synced

    def remains(self, fate: str, random: Random) -> bytes:
        if fate == LOST or not self.unsynced:
            return self.synced()
        changes = list(self.unsynced)
        appends = [(place, change) for place, change in enumerate(changes) if isinstance(change, bytes) and change]
        if fate != KEPT and appends:
            place, added = random.choice(appends)
            cut = random.randrange(len(added) // 2, len(added))
            if fate == TORN:
                changes[place:] = [added[: random.choice([cut, min(cut, 3)])]]
            elif fate == ZEROED:
                changes[place] = bytes(len(added))
            else:
                junk = bytes(byte ^ random.randrange(1, 256) for byte in added[cut : cut + 8])
                changes[place] = added[:cut] + junk + added[cut + len(junk) :]
        data = bytearray(self.synced())
        for change in changes:
            if isinstance(change, bytes):
                data += change
            else:
                del data[change:]
        return bytes(data)


class Disk:
    def __init__(self, contents: dict[str, bytes] | None = None) -> None:
        self._files = {name: File(data) for name, data in (contents or {}).items()}
        self._synced_files = dict(self._files)
        self._name_changes: list[dict[str, File | None]] = []  # since then; None takes a name away
        self.capacity: int | None = None
        self.read_only = False
        self.cost = 0

    @property
    def is_healthy(self) -> bool:
        return self.capacity is None and not self.read_only

    def names(self) -> list[str]:
        self.cost += COST_PER_DISK_CALL + sum(map(len, self._files))
        return sorted(self._files)

    def size(self, name: str) -> int:
        self.cost += COST_PER_DISK_CALL
        return len(self._find(name).data)

    def read(self, name: str, offset: int, length: int | None) -> bytes:
        self.cost += COST_PER_DISK_CALL
        data = bytes(self._find(name).data[offset : None if length is None else offset + length])
        self.cost += len(data)
        return data

    def append(self, name: str, data: bytes) -> None:
        self._begin_change()
        if name not in self._files:
            self._change_names({name: File()})
        fitting = data if self.capacity is None else data[: max(0, self.capacity - self.used())]
        self._files[name].append(fitting)
        self.cost += len(fitting)
        if len(fitting) < len(data):
            raise _error(errno.ENOSPC)

    def truncate(self, name: str, size: int) -> None:
        self._begin_change()
        self._find(name).truncate(size)

    def rename(self, old: str, new: str) -> None:
        self._begin_change()
        self._change_names({old: None, new: self._find(old)})

    def remove(self, name: str) -> None:
        self._begin_change()
        self._find(name)
        self._change_names({name: None})

    def sync(self, name: str) -> None:
        self._begin_change()
        self._find(name).sync()

    def sync_directory(self) -> None:
        self._begin_change()
        _apply(self._name_changes, self._synced_files)
        self._name_changes = []

    def used(self) -> int:
        return sum(len(file.data) for file in self._files.values())

    def after_power_cut(self) -> "Disk":
        """A disk with only what was synced, as full and as writable as this one."""
        disk = Disk({name: file.synced() for name, file in self._synced_files.items()})
        disk.capacity, disk.read_only = self.capacity, self.read_only
        return disk

    def possible_remains(self, random: Random) -> list[dict[str, bytes]]:
        """Different contents that a power cut could leave now. The first is the least."""
        outcomes: list[dict[str, bytes]] = []
        count = len(self._name_changes)
        for kept in (0, random.randrange(count + 1), count):
            directory = dict(self._synced_files)
            _apply(self._name_changes[:kept], directory)
            mixed = {name: file.remains(random.choice(FATES), random) for name, file in directory.items()}
            alike = [{name: file.remains(fate, random) for name, file in directory.items()} for fate in FATES]
            for contents in [*alike, mixed] if sum(bool(file.unsynced) for file in directory.values()) > 1 else alike:
                if contents not in outcomes:
                    outcomes.append(contents)
            if not count:
                break
        return outcomes

    def _find(self, name: str) -> File:
        if name not in self._files:
            raise _error(errno.ENOENT)
        return self._files[name]

    def _change_names(self, change: dict[str, File | None]) -> None:
        self._name_changes.append(change)
        _apply([change], self._files)

    def _begin_change(self) -> None:
        self.cost += COST_PER_DISK_CALL
        if self.read_only:
            raise _error(errno.EACCES)


def _apply(changes: list[dict[str, File | None]], files: dict[str, File]) -> None:
    for change in changes:
        for name, file in change.items():
            if file is None:
                del files[name]
            else:
                files[name] = file


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
