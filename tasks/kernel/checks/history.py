"""Draws a disk and a series of file calls, and works out what each must return and leave behind."""

from random import Random

from milepost.tasks.kernel.checks.abi import WORD_MASK, Abi
from milepost.tasks.kernel.checks.volume import ENTRIES, LARGEST_FILE, NAME_SIZE, SECTOR, Contents, write_volume

FREE_SECTORS = 40


class History:
    def __init__(self, abi: Abi, chance: Random, key: int, *, changes: bool) -> None:
        self._abi = abi
        self._chance = chance
        self._key = key
        long, holed, small, empty, spare = (self._name(size) for size in (NAME_SIZE, 9, 7, 5, 11))
        self._files: Contents = {
            long: chance.randbytes(chance.randint(9, 11) * SECTOR + 77),
            holed: chance.randbytes(SECTOR) + bytes(LARGEST_FILE - 2 * SECTOR) + chance.randbytes(SECTOR),
            small: chance.randbytes(chance.randint(20, 400)),
            spare: chance.randbytes(700),
            empty: b"",
        }
        self._files |= {self._name(12): b"" for _ in range(7 * 16 - len(self._files))}
        self.disk = write_volume(abi, chance, self._files, FREE_SECTORS, torn=changes)
        self.states = [dict(self._files)]
        self.steps: list[str] = []
        """Initialisers for `struct step` in data/probes/files.c."""
        self.digests: list[int] = []
        for name in (long, small, empty, small.swapcase(), long[:-1], small + "x"):
            self._fetch(name, 0, 7000)
        for offset in (500, LARGEST_FILE - 600, LARGEST_FILE, WORD_MASK - 9):
            self._fetch(holed, offset, 1100)
        if changes:
            self._change(long, holed, small, empty, spare)

    def _change(self, long: str, holed: str, small: str, empty: str, spare: str) -> None:
        self._store(small, 3 * SECTOR + 9, 40)
        self._store(spare, 800, 10)
        self._store(empty, LARGEST_FILE - 1, 1)
        self._store(holed, SECTOR, 60 * SECTOR, error="NO_SPACE")
        self._store(self._name(6), 0, 60 * SECTOR, error="NO_SPACE")
        self._store(holed, LARGEST_FILE - 1, 2, error="INVALID")
        self._store(holed, WORD_MASK, 2, error="INVALID")
        for _ in range(5):
            self._store(long, self._chance.randrange(2 * SECTOR), self._chance.randint(5 * SECTOR, 7 * SECTOR))
        self._store(small.swapcase(), 1, 3)
        self._rename(spare, spare)
        self._rename(spare, spare.swapcase())
        for _ in range(4):
            self._store(draft := self._name(8), 100, 6 * SECTOR)
            self._rename(draft, long)
        self._rename(draft, long)
        for name in (small, long, holed, empty):
            self._fetch(name, 0, 2500)
            self._remove(name)
        self._remove(small)
        while len(self._files) < ENTRIES:
            self._store(last := self._name(NAME_SIZE), 0, 1)
        self._store(self._name(6), 0, 1, error="LIMIT")
        self._rename(last, self._name(3))

    def _name(self, size: int) -> str:
        return "Q" + "".join(self._chance.choices("abcdefghijkLMNOPQRSTUVWXYZ0123456789.-", k=size - 1))

    def _find(self, name: str) -> str | None:
        fold = str.lower if self._abi.rules["names_ignore_case"] else str
        return next((it for it in self._files if fold(it) == fold(name)), None)

    def _note(self, call: str, arguments: str, result: int | str, data: bytes = b"") -> None:
        digest = -self._abi.errors[result] & WORD_MASK if isinstance(result, str) else result
        for byte in data:
            digest = digest * 33 + byte & WORD_MASK
        self.steps.append(f"{{{self._abi.calls[call]}, {arguments}}}")
        self.digests.append(digest)
        if self._files != self.states[-1]:
            self.states.append(dict(self._files))

    def _fetch(self, name: str, offset: int, size: int) -> None:
        arguments = f'"{name}", {offset}u, {size}'
        if found := self._find(name):
            data = self._files[found][offset : offset + size]
            self._note("fetch", arguments, len(data), data + bytes(4))
        else:
            self._note("fetch", arguments, "NO_FILE")

    def _store(self, name: str, offset: int, size: int, error: str = "") -> None:
        if not error:
            seed, found = self._key + len(self.steps), self._find(name) or name
            data = bytes(((seed + at) * 2654435761 & WORD_MASK) >> 24 for at in range(size))
            old = self._files.get(found, b"")
            self._files[found] = old[:offset].ljust(offset, b"\0") + data + old[offset + size :]
        self._note("store", f'"{name}", {offset}u, {size}', error or size)

    def _remove(self, name: str) -> None:
        if found := self._find(name):
            del self._files[found]
        self._note("remove", f'"{name}"', 0 if found else "NO_FILE")

    def _rename(self, old: str, new: str) -> None:
        if found := self._find(old):
            data = self._files.pop(found)
            self._files.pop(self._find(new) or new, None)
            self._files[new] = data
        self._note("rename", f'"{old}", 0, 0, "{new}"', 0 if found else "NO_FILE")
