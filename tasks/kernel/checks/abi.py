"""All that the seed decides about the system. The specifications in data/specs/ give each field its meaning."""

from typing import NamedTuple

PAGE = 4096
WORD_MASK = 0xFFFFFFFF


class Abi(NamedTuple):
    serial_port: int
    exit_port: int
    sum_start: int
    sum_factor: int
    diag_argument: str
    diag_result: str
    vector: int
    call_register: str
    argument_registers: list[str]
    text_register: str
    calls: dict[str, int]
    errors: dict[str, int]
    endings: dict[str, int]
    console: int
    exit_mask: int
    magic: str
    header_fields: list[str]
    segment_fields: list[str]
    writable_flag: int
    image_start: int
    heap_start: int
    heap_limit: int
    stack_top: int
    stack_size: int
    process_limit: int
    descriptor_limit: int
    pipe_capacity: int
    atomic_size: int
    frame_fields: list[str]
    red_zone: int
    note_limit: int
    odd_words: int
    disk_magic: str
    anchor_fields: list[str]
    entry_fields: list[str]
    rules: dict[str, bool]

    def checksum(self, data: bytes) -> int:
        total = self.sum_start
        for byte in reversed(data) if self.rules["sum_backwards"] else data:
            total = (total ^ byte) * self.sum_factor & WORD_MASK
        return total
