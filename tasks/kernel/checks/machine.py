"""The compiler and the emulator. The workspace's Makefile and tools/boot.py give the agent the same commands."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

from milepost.tasks.kit.sealing import read_some

COMPILER = "i686-linux-gnu-gcc"
FLAGS = (
    "-std=gnu11 -O0 -pipe -ffreestanding -fno-pie -no-pie -fno-stack-protector -fno-asynchronous-unwind-tables "
    "-nostdlib -static -Wl,--build-id=none,-z,noexecstack,--no-warn-rwx-segments"
)
EMULATOR = "qemu-system-i386"
MACHINE = (
    "-machine pc,acpi=off,smm=off -accel tcg,tb-size=16 -m 8 -icount shift=6,sleep=off "
    "-nodefaults -display none -no-reboot -chardev stdio,id=console"
)
HANG_SECONDS = 120
MOST_OUTPUT = 1 << 20


class Outcome(NamedTuple):
    output: str
    status: int | None
    """None if the program had to be stopped."""


def run(command: list[str], folder: str) -> Outcome:
    """With no variables of the check's, and limits on time, output, memory and the size of files."""
    limited = ["sh", "-c", 'ulimit -f 65536; ulimit -d 2000000; exec "$@"', "sh", *command]
    deadline, output, ended = time.monotonic() + HANG_SECONDS, b"", False
    with subprocess.Popen(
        limited,
        cwd=folder,
        env={"PATH": os.environ["PATH"], "LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,
    ) as process:
        assert process.stdout
        try:
            while len(output) < MOST_OUTPUT:
                output += read_some(process.stdout.fileno(), deadline)
        except EOFError:
            ended = True
        except TimeoutError:
            pass
        if not ended:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return Outcome(output.decode(errors="replace"), process.returncode if ended else None)


def compile_to(target: str, script: str, sources: list[str], folder: str) -> Outcome:
    return run([COMPILER, *FLAGS.split(), "-T", script, "-o", target, *sources, "-lgcc"], folder)


def devices(serial_port: int, exit_port: int) -> str:
    return f"-device isa-serial,chardev=console,iobase={serial_port:#x} -device isa-debug-exit,iobase={exit_port:#x}"
