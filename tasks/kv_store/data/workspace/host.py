"""What a device gives the store. Owned by the platform team: do not edit."""

import errno
import os


class Disk:
    """One flat directory of files, empty on a new device. A method given a missing file raises FileNotFoundError.

    Reads see every change at once, but a change is safe from a power cut only when it has been synced:

    - Contents. `sync(name)` makes a file's appends and truncations safe. Of those made since, a power cut keeps the
      first few, in order: perhaps none, perhaps all. An append that it keeps may be cut short, and any of the bytes
      appended since the sync may come back as zeros or junk. Synced bytes are never damaged.
    - Names. `sync_directory()` makes the creation, renaming and removal of files safe. Of those made since, a power
      cut keeps the first few, in order. Each happens wholly or not at all.

    Neither kind of sync does the other's job. A new name may survive without the contents, or the other way round.
    """

    def names(self):
        """The names of all files, sorted."""
        raise NotImplementedError

    def size(self, name):
        raise NotImplementedError

    def read(self, name, offset=0, length=None):
        """The bytes from `offset`: `length` of them, or as many as there are. Neither may be negative."""
        raise NotImplementedError

    def append(self, name, data):
        """Adds bytes to the end of a file, and creates it if need be, even for no bytes."""
        raise NotImplementedError

    def truncate(self, name, size):
        """Cuts a file down to `size` bytes. A shorter one stays as it is."""
        raise NotImplementedError

    def rename(self, old, new):
        """Replaces any file called `new`."""
        raise NotImplementedError

    def remove(self, name):
        raise NotImplementedError

    def sync(self, name):
        raise NotImplementedError

    def sync_directory(self):
        raise NotImplementedError


class Clock:
    def now(self):
        """The time of day, as whole milliseconds since 1970."""
        raise NotImplementedError


class ManualClock(Clock):
    """For tests."""

    def __init__(self, milliseconds=1_800_000_000_000):
        self.milliseconds = milliseconds

    def now(self):
        return self.milliseconds


class MemoryDisk(Disk):
    """For tests. Its power cut is only the simplest that a device can have: all that was not synced is lost."""

    class File:
        data = synced = b""

    def __init__(self):
        self._files = {}
        self._synced_files = {}

    def power_cut(self):
        self._files = dict(self._synced_files)
        for file in self._files.values():
            file.data = file.synced

    def names(self):
        return sorted(self._files)

    def size(self, name):
        return len(self._find(name).data)

    def read(self, name, offset=0, length=None):
        return self._find(name).data[offset:][:length]

    def append(self, name, data):
        self._files.setdefault(name, self.File()).data += bytes(data)

    def truncate(self, name, size):
        self._find(name).data = self.read(name, 0, size)

    def rename(self, old, new):
        self._find(old)
        self._files[new] = self._files.pop(old)

    def remove(self, name):
        self._find(name)
        del self._files[name]

    def sync(self, name):
        self._find(name).synced = self.read(name)

    def sync_directory(self):
        self._synced_files = dict(self._files)

    def _find(self, name):
        if name not in self._files:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
        return self._files[name]
