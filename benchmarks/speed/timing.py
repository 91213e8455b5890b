"""Times a command, and watches the memory of its own process."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MILEPOST = Path(sys.executable).with_name("milepost")
GLANCE_SECONDS = 0.02
_PASSED_ON = ("PATH", "HOME", "LANG", "TMPDIR", "DOCKER_", "MILEPOST_")  # and so no provider's key


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor_seconds: float  # with its children's
    megabytes: float  # at most, without its children's


def timed(argv: Sequence[object], env: Mapping[str, str] = {}, cwd: Path | None = None) -> Timing:
    """Exits if the command fails."""
    inherited = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)}
    peak, ended = [0.0], threading.Event()
    with tempfile.TemporaryFile() as said:
        began = time.monotonic()
        process = subprocess.Popen(
            list(map(str, argv)), env={**inherited, **env}, cwd=cwd, stdin=subprocess.DEVNULL, stdout=said, stderr=said
        )
        threading.Thread(target=_watch, args=(process.pid, peak, ended)).start()
        try:
            _, process.returncode, usage = os.wait4(process.pid, 0)
        finally:
            seconds = time.monotonic() - began
            ended.set()
        if process.returncode:
            said.seek(0)
            sys.exit(f"{argv[0]} failed:\n{said.read().decode(errors='replace')[-3000:]}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, peak[0])


def _watch(pid: int, peak: list[float], ended: threading.Event) -> None:
    while not ended.wait(GLANCE_SECONDS):
        with suppress(OSError):
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                peak[0] = int(found[1]) * 1024 / 1e6
