"""Keeps submitted code away from a check's files, memory and verdict. docs/checks.md gives the reasons."""

import ctypes
import os
import select
import signal
import sys
import time
from contextlib import suppress

PR_SET_DUMPABLE = 4


def hidden_text(name: str) -> str:
    """A file in the check's folder. Read all that is needed before `seal`."""
    with open(os.path.join(os.environ["MILEPOST_CHECKS"], name), encoding="utf-8") as file:
        return file.read()


def seal() -> None:
    """Deletes the check's folder and closes this process to others. Call it before any submitted code runs."""
    _delete(os.environ["MILEPOST_CHECKS"])
    if sys.platform == "linux" and ctypes.CDLL(None, use_errno=True).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "prctl(PR_SET_DUMPABLE) failed")


def _delete(folder: str) -> None:
    for entry in list(os.scandir(folder)):  # shutil takes longer to import than this takes to run
        if entry.is_dir(follow_symlinks=False):
            _delete(entry.path)
        else:
            os.unlink(entry.path)
    os.rmdir(folder)


class Child:
    """A Python process that inherits only the descriptors in `keep`, and none of Milepost's variables.

    The kept descriptors are closed in this process, so that the child's end shows as the end of its pipes.
    """

    def __init__(self, arguments: list[str], keep: list[int]) -> None:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("MILEPOST_")}
        environment["PYTHONHASHSEED"] = "0"  # so that the order of a set can't make a verdict waver
        for descriptor in map(int, os.listdir("/proc/self/fd")):
            if descriptor > 2 and os.path.lexists(f"/proc/self/fd/{descriptor}"):  # one was the listing's own
                os.set_inheritable(descriptor, descriptor in keep)
        silence = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in (0, 1, 2)]
        command = [sys.executable, *arguments]
        self._pid = os.posix_spawn(sys.executable, command, environment, file_actions=silence, setpgroup=0)
        for descriptor in keep:
            os.close(descriptor)

    def share_core(self) -> None:
        """Keeps this process, the child and its later children on the present core, if the system allows it.

        For processes that only take turns, that saves waking another core at each turn.
        """
        with suppress(AttributeError, OSError, ValueError):
            core = ctypes.CDLL(None).sched_getcpu()
            for process in (0, self._pid):
                os.sched_setaffinity(process, {core})

    def kill(self) -> None:
        """Ends the child and its process group."""
        os.killpg(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)


def read_some(descriptor: int, deadline: float) -> bytes:
    """What a child has sent. Raises TimeoutError at `deadline`, in monotonic time, and EOFError at the pipe's end."""
    remaining = deadline - time.monotonic()
    if remaining <= 0 or not select.select([descriptor], [], [], remaining)[0]:
        raise TimeoutError
    if not (data := os.read(descriptor, 1 << 16)):
        raise EOFError
    return data


def write_all(descriptor: int, data: bytes, deadline: float) -> None:
    """Writes to a non-blocking pipe. Raises TimeoutError if the child has not taken it all by `deadline`."""
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            if not select.select([], [descriptor], [], max(0, deadline - time.monotonic()))[1]:
                raise TimeoutError from None
