"""The seeded disk format: writes a used-looking volume, and reads any volume from outside."""

import struct
from collections.abc import Mapping
from random import Random

from milepost.tasks.kernel.checks.abi import Abi
from milepost.tasks.kernel.checks.executable import word

SECTOR = 512
NAME_SIZE = 24
ENTRIES = 128
LARGEST_FILE = 128 * SECTOR
GENERATIONS = 1 << 16

Contents = dict[str, bytes]
Disk = Mapping[int, bytes]


class DamagedError(Exception):
    """The disk does not hold a volume."""


def write_volume(abi: Abi, chance: Random, files: Contents, free: int, *, torn: bool) -> dict[int, bytes]:
    """The newer anchor has just wrapped round, or is about to. With `torn`, the one after it was cut short."""
    blocks = {name: [data[at : at + SECTOR] for at in range(0, len(data), SECTOR)] for name, data in files.items()}
    stored = sum(any(block) for each in blocks.values() for block in each) + sum(map(bool, files.values()))
    size = 2 + 7 + stored + free
    disk = {number: chance.randbytes(SECTOR) for number in range(size)}
    unused = chance.sample(range(2, size), size - 2)

    def place(data: bytes) -> int:
        number = unused.pop()
        disk[number] = data + disk[number][len(data) :]
        return number

    entries = [bytes(32)] * (7 * 16 - len(files))
    for name, each in blocks.items():
        index = b"".join(word(place(block) if any(block) else 0) for block in each)
        fields = {
            "name": name.encode().ljust(NAME_SIZE, b"\0"),
            "size": word(len(files[name])),
            "index": word(place(index.ljust(SECTOR, b"\0")) if each else 0),
        }
        entries.append(b"".join(fields[it] for it in abi.entry_fields))
    chance.shuffle(entries)
    directory = [place(b"".join(entries[at : at + 16])) for at in range(0, len(entries), 16)]
    directory.insert(chance.randrange(7), 0)

    def anchor(generation: int, sectors: list[int]) -> bytes:
        fields = {"generation": word(generation), "sectors": word(size), "directory": b"".join(map(word, sectors))}
        body = (abi.disk_magic.encode() + b"".join(fields[it] for it in abi.anchor_fields)).ljust(SECTOR - 4, b"\0")
        return body + word(abi.checksum(body))

    slot = chance.randrange(2)
    disk[slot] = anchor(GENERATIONS - 5 if torn else 0, directory)
    disk[1 - slot] = anchor(GENERATIONS - 4, [0] * 8)[:-4] + bytes(4) if torn else anchor(GENERATIONS - 1, [0] * 8)
    return disk


class Reader:
    """Reads many states of one disk."""

    def __init__(self, abi: Abi) -> None:
        self._abi = abi
        self._anchors: dict[bytes, dict[str, bytes] | None] = {}

    def read(self, disk: Disk) -> tuple[Contents, set[int]]:
        """The files, and the sectors that they depend on."""
        seen = {0, 1}

        def follow(pointer: int) -> bytes:
            if not pointer:
                return bytes(SECTOR)
            if pointer in seen or pointer not in disk:
                raise DamagedError
            seen.add(pointer)
            return disk[pointer]

        files: Contents = {}
        directory = b"".join(map(follow, struct.unpack("<8I", self._current(disk)["directory"])))
        for at in range(0, len(directory), 32):
            entry = _split(directory[at : at + 32], self._abi.entry_fields)
            if name := entry["name"].partition(b"\0")[0].decode("latin-1"):
                size, index = _number(entry["size"]), struct.unpack("<128I", follow(_number(entry["index"])))
                count = -(-size // SECTOR)
                if name in files or size > LARGEST_FILE or any(index[count:]):
                    raise DamagedError
                files[name] = b"".join(map(follow, index[:count]))[:size]
        return files, seen

    def _current(self, disk: Disk) -> dict[str, bytes]:
        sound = [it for it in (self._anchor(disk[0]), self._anchor(disk[1])) if it]
        if len(sound) > 1:
            step = (_number(sound[1]["generation"]) - _number(sound[0]["generation"])) % GENERATIONS
            sound = {1: sound[1:], GENERATIONS - 1: sound[:1]}.get(step, [])
        if not sound or _number(sound[0]["sectors"]) != len(disk) or _number(sound[0]["generation"]) >= GENERATIONS:
            raise DamagedError
        return sound[0]

    def _anchor(self, sector: bytes) -> dict[str, bytes] | None:
        if sector not in self._anchors:
            abi = self._abi
            is_sound = sector[:4] == abi.disk_magic.encode() and sector[-4:] == word(abi.checksum(sector[:-4]))
            self._anchors[sector] = _split(sector[4:], abi.anchor_fields) if is_sound else None
        return self._anchors[sector]


def _split(data: bytes, names: list[str]) -> dict[str, bytes]:
    fields = {}
    for name in names:
        size = {"name": NAME_SIZE, "directory": 32}.get(name, 4)
        fields[name], data = data[:size], data[size:]
    return fields


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")
