"""Finds, ends and reaps the sandbox's processes."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
PATIENCE_SECONDS = 5


def take_charge() -> None:
    """Adopts every orphan, and shields this process from the commands that it runs.

    The first process of a PID namespace gets no signal from inside that it has no handler for,
    and no one can open the memory or descriptors of a process that is not dumpable.
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)


def signal_whole_sandbox(number: int) -> None:
    """Only in a PID namespace of its own does -1 mean just the sandbox."""
    for pid in [-1] if os.getpid() == 1 else _descendants(since=(0, 0)):
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def reap() -> dict[int, int]:
    """The shell's status for each child that has ended."""
    statuses = {}
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(ended[1])
            statuses[ended[0]] = code if code >= 0 else 128 - code
    return statuses


def kill_command(pid: int) -> None:
    """Kills a command and all that it started, even in new sessions. Earlier commands' daemons live on."""
    born = _parent_and_birth(pid)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    if born and not _kill_descendants(since=(born[1], pid)):
        kill_all()  # they breed faster than they can be picked out


def kill_all() -> None:
    signal_whole_sandbox(signal.SIGKILL)
    _kill_descendants(since=(0, 0))


def _kill_descendants(since: tuple[int, int]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while doomed := _descendants(since):
        if time.monotonic() > deadline:
            return False
        for pid in doomed:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.001)
        reap()
    return True


def _descendants(since: tuple[int, int]) -> list[int]:
    """This process's children born at or after `since` (clock tick, then PID), and all below them."""
    children: dict[int, list[tuple[int, int]]] = {}
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        if name.isdigit() and (facts := _parent_and_birth(int(name))):
            children.setdefault(facts[0], []).append((facts[1], int(name)))
    found = [pid for tick, pid in children.pop(os.getpid(), []) if (tick, pid) >= since]
    for parent in found:
        found.extend(pid for _, pid in children.pop(parent, []))
    return found


def _parent_and_birth(pid: int) -> tuple[int, int] | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
        return int(fields[1]), int(fields[19])
    except (OSError, IndexError):
        return None
