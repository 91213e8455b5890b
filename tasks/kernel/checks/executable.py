"""The seeded executable format, and the few instructions that small hidden programs are made of."""

import struct
from typing import NamedTuple

from milepost.tasks.kernel.checks.abi import WORD_MASK, Abi

REGISTERS = ("eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi")
HEADER_SIZE = 16


class Segment(NamedTuple):
    address: int
    data: bytes
    memory_size: int
    writable: bool = False


def pack(abi: Abi, entry: int, segments: list[Segment], forged: dict[str, int] | None = None) -> bytes:
    """The table comes last. `forged` replaces fields of the header and of the last segment."""
    forged = forged or {}
    body, rows = b"", []
    for it in segments:
        rows.append(
            {
                "offset": HEADER_SIZE + len(body),
                "address": it.address,
                "file_size": len(it.data),
                "memory_size": it.memory_size,
                "flags": abi.writable_flag if it.writable else 7 ^ abi.writable_flag,
            }
        )
        body += it.data
    rows[-1] |= forged
    header = {"entry": entry, "count": len(rows), "table": HEADER_SIZE + len(body)} | forged

    def words(values: dict[str, int], names: list[str]) -> bytes:
        return b"".join(values[it].to_bytes(4, "big" if abi.rules["big_endian"] else "little") for it in names)

    table = b"".join(words(row, abi.segment_fields) for row in rows)
    return abi.magic.encode() + words(header, abi.header_fields) + body + table


def from_elf(abi: Abi, elf: bytes) -> bytes:
    entry, table, count = struct.unpack_from("<24xII12xH", elf)
    headers = (struct.unpack_from("<7I", elf, table + 32 * index) for index in range(count))
    segments = [
        Segment(address, elf[offset : offset + file_size], memory_size, bool(flags & 2))
        for kind, offset, address, _, file_size, memory_size, flags in headers
        if kind == 1
    ]
    return pack(abi, entry, segments)


def word(value: int) -> bytes:
    return (value & WORD_MASK).to_bytes(4, "little")


def move(register: str, value: int) -> bytes:
    return bytes([0xB8 + REGISTERS.index(register)]) + word(value)


def copy(target: str, source: str) -> bytes:
    return bytes([0x89, 0xC0 | REGISTERS.index(source) << 3 | REGISTERS.index(target)])


def load(register: str, address: int) -> bytes:
    return bytes([0x8B, REGISTERS.index(register) << 3 | 5]) + word(address)


def call(abi: Abi, name: str, *arguments: int) -> bytes:
    moves = b"".join(map(move, abi.argument_registers, arguments))
    return moves + move(abi.call_register, abi.calls[name]) + bytes([0xCD, abi.vector])
