"""The check's side of the pipes: sends calls to the submission, and serves its disk while it works on them."""

import json
import marshal
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from milepost.tasks.kit.sealing import Child, read_some, seal, write_all
from milepost.tasks.kit.verdict import RejectedError
from milepost.tasks.kv_store.checks.disk import Disk
from milepost.tasks.kv_store.checks.launcher import ENDED, QUEUED, drain
from milepost.tasks.kv_store.checks.model import Call

Outcome = tuple[list[str] | None, Any]  # the kinds of an error and its text, or None and a result

PATIENCE_SECONDS = 20  # for calls that take a correct store milliseconds
LONGEST_REPLY = 16 << 20
MOST_DISK_COST = 256 << 20  # in one exchange: stops a runaway loop before it fills this process's memory

DISK_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "names": (),
    "size": (str,),
    "read": (str, int, int | None),
    "append": (str, bytes),
    "truncate": (str, int),
    "rename": (str, str),
    "remove": (str,),
    "sync": (str,),
    "sync_directory": (),
}


class Remote:
    """Entering seals this process, so load everything from the check's folder first.

    `second` is another process for the same submission, which shares nothing with this one.
    """

    def __init__(self, package: str, with_second: bool = False) -> None:
        self.second = Remote(package) if with_second else None
        (orders, self._orders), (self._receipts, receipts) = os.pipe(), os.pipe()
        (requests, self._requests), (self._replies, replies) = os.pipe(), os.pipe()
        os.set_blocking(self._requests, False)
        pipes = [orders, receipts, requests, replies]
        launcher = os.path.join(os.path.dirname(__file__), "launcher.py")
        self._launcher = Child(["-P", "-S", "-B", launcher, package, *map(str, pipes)], keep=pipes)
        self._worker: int | None = None
        self._unread = b""

    def __enter__(self) -> "Remote":
        for remote in filter(None, (self, self.second)):
            read_some(remote._receipts, time.monotonic() + 3 * PATIENCE_SECONDS)  # The launcher has read its source.
            remote._launcher.share_core()
        seal()
        return self

    def __exit__(self, *_: object) -> None:
        for remote in filter(None, (self, self.second)):
            remote._end_worker()
            remote._launcher.kill()

    @property
    def is_running(self) -> bool:
        return self._worker is not None

    def restart(self, workspace: str = ".") -> None:
        """Replaces the submission's process with a new one, which imports the store from `workspace`."""
        self._end_worker()
        try:
            os.write(self._orders, os.fsencode(os.path.abspath(workspace)) + b"\n")
            self._worker = int(read_some(self._receipts, time.monotonic() + PATIENCE_SECONDS))
        except (OSError, EOFError):
            raise RejectedError("The store's process could not be started again.") from None
        drain(self._replies)  # The notice of the last worker's end came before the receipt.

    def run(self, calls: list[Call], disk: Disk, clock: int, watch: Callable[[str], None] | None) -> list[Outcome]:
        """Makes the calls in order. `watch` hears the name of each disk method after it has run."""
        deadline, cost_limit = time.monotonic() + PATIENCE_SECONDS, disk.cost + MOST_DISK_COST
        name = calls[0][0]
        try:
            self._send((clock, disk.is_healthy, calls), deadline)
            while (message := self._receive(deadline))[0] != "done":
                method = self._answer(message, disk, deadline)
                if disk.cost > cost_limit:
                    raise RejectedError(f"`{name}` kept using the disk without end.")
                if watch:
                    deadline -= time.monotonic()  # The check's own work is not held against the store.
                    watch(method)
                    deadline += time.monotonic()
        except TimeoutError:
            raise RejectedError(f"`{name}` did not return within {PATIENCE_SECONDS} seconds.") from None
        except (EOFError, BrokenPipeError):
            raise RejectedError(f"The process ended during `{name}`.") from None
        match message:
            case ["done", list(outcomes)] if len(outcomes) == len(calls):
                return [_outcome(outcome) for outcome in outcomes]
        raise _garbled()

    def _answer(self, message: list[Any], disk: Disk, deadline: float) -> str:
        """Runs the disk method that the message asks for, and returns its name."""
        match message:
            case [mark, str(method), *arguments] if mark == QUEUED:
                if _serve(disk, method, arguments)[0]:
                    raise _garbled()
            case [method, *arguments]:
                self._send(_serve(disk, method, arguments), deadline)
        return method

    def _end_worker(self) -> None:
        if self._worker is not None:
            with suppress(ProcessLookupError):
                os.kill(self._worker, signal.SIGKILL)
        self._worker, self._unread = None, b""
        drain(self._replies)

    def _send(self, message: Any, deadline: float) -> None:
        data = marshal.dumps(message)
        write_all(self._requests, len(data).to_bytes(4) + data, deadline)

    def _receive(self, deadline: float) -> list[Any]:
        while not (line := self._line(deadline)):
            pass
        if line == ENDED:
            self._worker = None
            raise EOFError
        try:
            message = _decode(line.decode())
        except (ValueError, TypeError, RecursionError):
            raise _garbled() from None
        if not (isinstance(message, list) and message and isinstance(message[0], str)):
            raise _garbled()
        return message

    def _line(self, deadline: float) -> bytes:
        while b"\n" not in self._unread:
            if len(self._unread) > LONGEST_REPLY:
                raise RejectedError("The store wrote or returned far more than it had been given.")
            self._unread += read_some(self._replies, deadline)
        line, _, self._unread = self._unread.partition(b"\n")
        return line


_decode = json.JSONDecoder(
    object_hook=lambda fields: bytes.fromhex(fields["hex"]) if "hex" in fields else fields
).decode


def _serve(disk: Disk, method: str, arguments: list[Any]) -> tuple[int | None, object]:
    kinds = DISK_SIGNATURES.get(method)
    if kinds is None or len(kinds) != len(arguments):
        raise _garbled()
    if not all(map(isinstance, arguments, kinds)) or any(isinstance(it, int) and it < 0 for it in arguments):
        raise RejectedError(f"The store called `disk.{method}` with arguments that host.py does not allow.")
    try:
        return 0, getattr(disk, method)(*arguments)
    except OSError as error:
        return error.errno, None


def _outcome(reply: object) -> Outcome:
    match reply:
        case [None, result]:
            return None, result
        case [list(kinds), str(text)]:
            return list(map(str, kinds)), text[:200]
    raise _garbled()


def _garbled() -> RejectedError:
    return RejectedError("The store wrote to a file descriptor that is not its own.")
