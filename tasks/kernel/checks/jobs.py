"""Boot modules with the lines that each must bring about. Those here are made of bytes, and need no compiler."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from milepost.tasks.kernel.checks.abi import PAGE, WORD_MASK, Abi
from milepost.tasks.kernel.checks.executable import REGISTERS, Segment, call, copy, load, move, pack, word

UD2 = b"\x0f\x0b"
DIVIDE_BY_ZERO = b"\x31\xc9\xf7\xf1"  # xor ecx, ecx; div ecx
KERNEL = 0x100000
MODULE_PAGES = 384


class Job(NamedTuple):
    words: str
    data: bytes
    lines: list[str]
    symptom: str


class Jobs:
    """A method that is named for a milestone yields that milestone's jobs."""

    def __init__(self, abi: Abi, chance: Random, tag: str) -> None:
        self._abi = abi
        self._chance = chance
        self._tag = tag

    def name(self) -> str:
        return "".join(self._chance.choices("abcdefghijklmnopqrstuvwxyz", k=self._chance.randint(4, 16)))

    def boot(self) -> Iterator[Job]:
        for size in (1, self._chance.randint(2, 300), PAGE, self._chance.randint(9000, 12000)):
            name, data = self.name(), self._chance.randbytes(size)
            line = f"sum {name} {size} {self._abi.checksum(data):08x}"
            yield Job(f"sum {name}", data, [line], "A `sum` module was not reported as specified.")
        while self._abi.checksum(data := self._chance.randbytes(9)) >> 28:
            pass
        line = f"sum {name} 9 {self._abi.checksum(data):08x}"
        yield Job(f"sum {name} more words", data, [line], "A `sum` module was not reported as specified.")
        for kind in ("summary", "su"):
            name = self.name()
            yield Job(f"{kind} {name}", data, [f"skip {name}"], "A module of an unknown kind was mishandled.")

    def traps(self) -> Iterator[Job]:
        abi, selector = self._abi, self._chance.randrange(0x8000, 0xFFF8, 8)
        argument, addend = self._chance.getrandbits(32) | 1 << 31, self._chance.getrandbits(32)
        others = [it for it in REGISTERS if it not in ("esp", abi.diag_result)]
        compute = copy("eax", abi.diag_argument) + b"\x05" + word(addend) + copy(abi.diag_result, "eax")
        wreck = b"".join(move(it, self._chance.getrandbits(32)) for it in others) + b"\xfd"  # std
        result = f"result {argument + addend & WORD_MASK:08x}"
        pause = ["break {1}", "break {2}", result] if abi.rules["breakpoints_resume"] else ["fault 3 0 {1}"]
        cases = [
            (compute + wreck, b"\xc3", [result]),
            (wreck + DIVIDE_BY_ZERO[:2], DIVIDE_BY_ZERO[2:], ["fault 0 0 {0}"]),
            (b"\x60" * 5, UD2, ["fault 6 0 {0}"]),  # pusha
            (move("eax", selector), b"\x8e\xd8", [f"fault 13 {selector} {{0}}"]),  # mov ds, eax
            (b"\xb0\x7f\x04\x01", b"\xce", ["fault 4 0 {1}"]),  # an overflow, and into
            (b"\xfd", b"\xcc\xcc" + compute + b"\xc3", pause),
            (wreck, UD2, ["fault 6 0 {0}"]),
        ]
        for lead, rest, reports in cases:
            name, code = self.name(), b"\x90" * self._chance.randint(1, 200) + lead
            lines = [f"diag {name} {it.format(*range(len(code), len(code) + 3))}" for it in reports]
            yield Job(f"diag {name} {argument}", code + rest, lines, "A diagnostic was not run as specified.")

    def programs(self) -> Iterator[Job]:
        abi, said, code = self._abi, self.name(), self._chance.getrandbits(32) | 0x18180
        text = f"{self._tag} {said}\n".encode()
        at = abi.image_start + self._chance.randint(1030, 4000) * PAGE - 9
        program = UD2 + call(abi, "write", abi.console, at, len(text)) + call(abi, "exit", code)
        segments = [Segment(at, text, 3 * PAGE, True), Segment(abi.image_start + PAGE - 7, program, len(program))]
        symptom = "A program whose segments lie at odd addresses did not run as specified."
        job = self._run(pack(abi, segments[1].address + 2, segments), f"exit {code & abi.exit_mask}", symptom)
        yield job._replace(lines=[said, *job.lines])
        for instructions, vector in ((UD2, 6), (DIVIDE_BY_ZERO, 0), (b"\xf4", 13)):
            yield self._run(self._tiny(instructions), f"fault {vector}", "A program's fault was mishandled.")

    def protection(self) -> Iterator[Job]:
        abi = self._abi
        yield self._run(self._tiny(b"\xa2" + word(abi.image_start)), "fault 14", "A program changed read-only memory.")
        below = abi.stack_top - abi.stack_size - 4
        for address in (0, KERNEL, 0xC0000000 + KERNEL, abi.stack_top, below, abi.image_start + PAGE):
            yield self._run(self._tiny(load("eax", address)), "fault 14", "A stray access was mishandled.")
        ports = [move("edx", abi.exit_port) + b"\xee", move("edx", abi.serial_port) + b"\xec", b"\xe4\x21"]
        for instructions in (b"\xfa", b"\x0f\x20\xd8", b"\xcd\x0e", b"\xcd\x20", b"\xcc", *ports):
            yield self._run(self._tiny(instructions), "fault 13", "A forbidden instruction was mishandled.")
        nested_task = b"\x68" + word(0x4002) + b"\x9d" + move("esp", KERNEL) + call(abi, "write", abi.console, 0, 0)
        yield self._run(self._tiny(nested_task), "exit 0", "A call with an odd stack and flags went wrong.")
        yield from self._refusals()

    def ballast(self, jobs: list[Job]) -> Job:
        """A last module that takes up the rest of the RAM that modules may have."""
        size = PAGE * (MODULE_PAGES - sum(-(-len(it.data) // PAGE) for it in jobs))
        name, total = self.name(), self._abi.sum_start * pow(self._abi.sum_factor, size, 1 << 32) & WORD_MASK
        return Job(
            f"sum {name}", bytes(size), [f"sum {name} {size} {total:08x}"], "A module was damaged before its turn."
        )

    def _refusals(self) -> Iterator[Job]:
        abi = self._abi
        code = call(abi, "exit", 0)
        segments = [Segment(abi.image_start, code, 64), Segment(abi.heap_start - 16, b"data", 16, True)]
        forgeries = [
            {"address": KERNEL},
            {"address": abi.image_start + 2048},
            {"address": WORD_MASK - 7},
            {"memory_size": 17},
            {"memory_size": WORD_MASK},
            {"memory_size": 3},
            {"offset": WORD_MASK - 1},
            {"table": WORD_MASK - 15},
            {"count": 0x40000002},
            {"entry": abi.image_start + 64},
        ]
        sound = pack(abi, abi.image_start, segments)
        for file in (*(pack(abi, abi.image_start, segments, it) for it in forgeries), sound[:-1], b"?" + sound[1:]):
            yield self._run(file, "refused 0", "A malformed executable was not refused.")
        yield self._run(sound, "exit 0", "A sound executable did not run.")

    def _tiny(self, instructions: bytes) -> bytes:
        code = instructions + call(self._abi, "exit", 0)
        return pack(self._abi, self._abi.image_start, [Segment(self._abi.image_start, code, len(code))])

    def _run(self, file: bytes, ending: str, symptom: str) -> Job:
        name = self.name()
        return Job(f"run {name}", file, [f"end {name} {ending}"], symptom)
