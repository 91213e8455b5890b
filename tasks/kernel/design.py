"""Draws a system's interface from a seed."""

from random import Random
from string import ascii_uppercase

from milepost.tasks.kernel.checks.abi import PAGE, Abi
from milepost.tasks.kernel.stages import STAGES

MIB = 1 << 20
REGISTERS = ("eax", "ebx", "ecx", "edx", "esi", "edi")


def draw_abi(chance: Random) -> Abi:
    def shuffled(*names: str) -> list[str]:
        return chance.sample(names, len(names))

    def numbered(names: list[str], numbers: range) -> dict[str, int]:
        return dict(zip(names, chance.sample(numbers, len(names)), strict=True))

    call_register, *arguments = chance.sample(REGISTERS, 5)
    image_start = chance.randrange(64, 1024, 4) * MIB
    return Abi(
        serial_port=chance.choice((0x3F8, 0x2F8, 0x3E8, 0x2E8)),
        exit_port=chance.randrange(0x520, 0x5F0, 4),
        sum_start=chance.getrandbits(32),
        sum_factor=chance.getrandbits(32) | 0x1000001,
        diag_argument=chance.choice(REGISTERS),
        diag_result=chance.choice(REGISTERS),
        vector=chance.choice([it for it in range(0x40, 0xF0) if it != 0x80]),
        call_register=call_register,
        argument_registers=arguments,
        text_register=chance.choice(REGISTERS),
        calls=numbered([name for it in STAGES for name in it.calls], range(1, 200)),
        errors=numbered([name for it in STAGES for name in it.errors], range(2, 90)),
        endings=numbered([name for it in STAGES for name in it.endings], range(1, 12)),
        console=chance.randint(0, 5),
        exit_mask=chance.choice((0x7F, 0xFF, 0xFFF)),
        magic="".join(chance.choices(ascii_uppercase, k=4)),
        header_fields=shuffled("entry", "count", "table"),
        segment_fields=shuffled("offset", "address", "file_size", "memory_size", "flags"),
        writable_flag=chance.choice((1, 2, 4)),
        image_start=image_start,
        heap_start=image_start + 16 * MIB,
        heap_limit=512 * MIB,
        stack_top=chance.randrange(1600, 3000, 4) * MIB,
        stack_size=chance.randint(4, 6) * PAGE,
        process_limit=chance.randint(18, 26),
        descriptor_limit=chance.choice((10, 12, 14)),
        pipe_capacity=chance.randrange(600, 1500, 10),
        atomic_size=chance.randrange(64, 200, 8),
        frame_fields=shuffled(*REGISTERS, "ebp", "esp", "eip", "eflags", "note"),
        red_zone=chance.choice((32, 64, 128)),
        note_limit=chance.randint(5, 8),
        odd_words=chance.randint(33, 38),
        disk_magic="".join(chance.choices(ascii_uppercase, k=4)),
        anchor_fields=shuffled("generation", "sectors", "directory"),
        entry_fields=shuffled("name", "size", "index"),
        rules={rule: chance.random() < 0.5 for it in STAGES for rule in it.rules},
    )
