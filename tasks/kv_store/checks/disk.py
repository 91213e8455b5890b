"""A simulated disk that keeps exactly the promises in the workspace's `host.py`, and no more."""

import errno
import os
from random import Random

from milepost.tasks.kv_store.checks.plan import COST_PER_DISK_CALL

# What a power cut does to a file's unsynced changes.
LOST, KEPT, TORN, ZEROED, SCRAMBLED = FATES = ("lost", "kept", "torn", "zeroed", "scrambled")

CHANGES = {"append", "truncate", "rename", "remove", "sync", "sync_directory"}


class File:
    def __init__(self, synced: bytes = b"", unsynced: tuple[bytes | int, ...] = (), data: bytes | None = None) -> None:
        self.synced = synced
        self.unsynced = unsynced  # bytes that were appended, and sizes that it was truncated to
        self.data = synced if data is None else data

    def remains(self, fate: str, random: Random) -> bytes:
        if fate == LOST or not self.unsynced:
            return self.synced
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
        data = self.synced
        for change in changes:
            data = data + change if isinstance(change, bytes) else data[:change]
        return data


class Disk:
    def __init__(self, contents: dict[str, bytes] | None = None) -> None:
        self._files = {name: File(data) for name, data in (contents or {}).items()}
        self._directories = [dict(self._files)]  # as last synced, then after each change since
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
        data = self._find(name).data[offset : None if length is None else offset + length]
        self.cost += len(data)
        return data

    def append(self, name: str, data: bytes) -> None:
        self._begin_change()
        if name not in self._files:
            self._files[name] = File()
            self._directories.append(dict(self._files))
        fitting = data if self.capacity is None else data[: max(0, self.capacity - self.used())]
        file = self._files[name]
        file.data += fitting
        file.unsynced += (fitting,)
        self.cost += len(fitting)
        if len(fitting) < len(data):
            raise _error(errno.ENOSPC)

    def truncate(self, name: str, size: int) -> None:
        self._begin_change()
        file = self._find(name)
        file.data = file.data[:size]
        file.unsynced += (size,)

    def rename(self, old: str, new: str) -> None:
        self._begin_change()
        self._find(old)
        self._files[new] = self._files.pop(old)
        self._directories.append(dict(self._files))

    def remove(self, name: str) -> None:
        self._begin_change()
        self._find(name)
        del self._files[name]
        self._directories.append(dict(self._files))

    def sync(self, name: str) -> None:
        self._begin_change()
        file = self._find(name)
        file.synced, file.unsynced = file.data, ()

    def sync_directory(self) -> None:
        self._begin_change()
        self._directories = [dict(self._files)]

    def used(self) -> int:
        return sum(len(file.data) for file in self._files.values())

    def after_power_cut(self) -> "Disk":
        """A disk with only what was synced, as full and as writable as this one."""
        disk = Disk({name: file.synced for name, file in self._directories[0].items()})
        disk.capacity, disk.read_only = self.capacity, self.read_only
        return disk

    def possible_remains(self, random: Random) -> list[dict[str, bytes]]:
        """Different contents that a power cut could leave now. The first is the least."""
        outcomes: list[dict[str, bytes]] = []
        for directory in (self._directories[0], random.choice(self._directories), self._directories[-1]):
            mixed = {name: file.remains(random.choice(FATES), random) for name, file in directory.items()}
            alike = [{name: file.remains(fate, random) for name, file in directory.items()} for fate in FATES]
            for contents in [*alike, mixed] if sum(bool(file.unsynced) for file in directory.values()) > 1 else alike:
                if contents not in outcomes:
                    outcomes.append(contents)
            if len(self._directories) == 1:
                break
        return outcomes

    def _find(self, name: str) -> File:
        if name not in self._files:
            raise _error(errno.ENOENT)
        return self._files[name]

    def _begin_change(self) -> None:
        self.cost += COST_PER_DISK_CALL
        if self.read_only:
            raise _error(errno.EACCES)


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
