"""The submission's side of the pipes. It holds no secret, and the check trusts nothing that it sends.

The launcher itself never runs submitted code. For each restart the check kills the worker and the launcher forks a
new one, which is much faster than starting Python and leaves as little behind.

Requests are marshalled, which is fast and keeps tuples. Replies are lines of JSON, which is safe to read from an
untrusted process.

Waiting on the pipes is most of a check's time. So a disk method that can't fail and returns nothing is only queued,
and travels with the next message that needs an answer. The check still sees each one, in order.
"""

from __future__ import annotations

import gc
import json
import marshal
import os
import resource
import sys
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False  # importing typing would slow every check down
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

ENDED = b"ended"  # the launcher's line among the replies, when a worker has died
QUEUED = "queued"  # starts a message that wants no answer

# Imported once, before forking, if the submission names them.
SLOW_IMPORTS = ("base64", "binascii", "contextlib", "dataclasses", "hashlib", "pickle", "struct", "typing", "zlib")

# Audit events by which data could outlive the worker without going through the simulated disk.
OUTSIDE_EVENTS = (
    *("os.link", "os.mkdir", "os.rename", "os.setxattr", "os.symlink"),
    *("os.exec", "os.fork", "os.posix_spawn", "os.system", "subprocess."),
    *("ctypes.", "socket.bind", "socket.connect"),
)


class Link:
    def __init__(self, requests: int, replies: int) -> None:
        self._requests = os.fdopen(requests, "rb")
        self._replies = os.fdopen(replies, "wb")
        self._encode = json.JSONEncoder(default=_plain, skipkeys=True).encode

    def receive(self) -> Any:
        return marshal.loads(self._requests.read(int.from_bytes(self._requests.read(4))))

    def queue(self, *message: object) -> None:
        self._replies.write(self._encode(message).encode() + b"\n")

    def send(self, *message: object) -> None:
        self.queue(*message)
        self._replies.flush()


def _plain(value: object) -> object:
    if isinstance(value, bytes | bytearray | memoryview):
        return {"hex": value.hex()}
    return {"object": type(value).__name__}


class RemoteDisk:
    """The `Disk` of the workspace's `host.py`, served by the check."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._is_healthy = False
        self._existing: list[str] = []  # the names of some files that are known to be there

    def begin(self, is_healthy: bool) -> None:
        """Starts an exchange. A healthy disk is neither full nor read-only."""
        self._is_healthy, self._existing = is_healthy, []

    def names(self) -> Any:
        return self._ask("names")

    def size(self, name: str) -> Any:
        return self._ask("size", name)

    def read(self, name: str, offset: int = 0, length: int | None = None) -> Any:
        return self._ask("read", name, offset, length)

    def append(self, name: str, data: bytes) -> None:
        self._change(True, "append", name, data)
        self._existing = [name]

    def truncate(self, name: str, size: int) -> None:
        self._change(name in self._existing, "truncate", name, size)

    def rename(self, old: str, new: str) -> None:
        self._change(old in self._existing, "rename", old, new)
        self._existing = [new]

    def remove(self, name: str) -> None:
        self._change(name in self._existing, "remove", name)
        self._existing = []

    def sync(self, name: str) -> None:
        self._change(name in self._existing, "sync", name)

    def sync_directory(self) -> None:
        self._change(True, "sync_directory")

    def _change(self, has_its_file: bool, *request: object) -> None:
        if has_its_file and self._is_healthy:
            self._link.queue(QUEUED, *request)
        else:
            self._ask(*request)

    def _ask(self, *request: object) -> Any:
        self._link.send(*request)
        errno, result = self._link.receive()
        if errno:
            raise OSError(errno, os.strerror(errno))
        return result


class Clock:
    milliseconds = 0

    def now(self) -> int:
        return self.milliseconds


def serve(link: Link, package: str) -> None:
    stores: list[Any] = []  # Earlier ones are kept, so that no finaliser of theirs writes to a later disk.
    clock, disk = Clock(), RemoteDisk(link)
    while True:
        clock.milliseconds, is_healthy, calls = link.receive()
        disk.begin(is_healthy)
        outcomes: list[list[object]] = []
        for name, arguments, options in calls:
            try:
                if name == "Store":
                    disk = RemoteDisk(link)
                    disk.begin(is_healthy)
                    stores.append(__import__(package).Store(disk, clock, **options))
                    outcomes.append([None, None])
                else:
                    outcomes.append([None, getattr(stores[-1], name)(*arguments, **options)])
            except Exception as error:
                outcomes.append([_kinds(error), f"{type(error).__name__}: {error}"])
        link.send("done", outcomes)


def _kinds(error: Exception) -> list[str]:
    kinds = [kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"]
    return [*kinds, f"errno {error.errno}"] if isinstance(error, OSError) else kinds


def forbid_outside_storage(event: str, arguments: tuple[Any, ...]) -> None:
    writes_file = event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_ACCMODE | os.O_CREAT)
    if writes_file or event.startswith(OUTSIDE_EVENTS):
        raise RuntimeError(f"the store may use only the disk that it is given (it tried {event})")


def precompile(folder: str, compiled: dict[str, CodeType | None]) -> None:
    """Saves each worker from compiling the submission and importing what it needs. It runs none of the code."""
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names if name.endswith(".py")):
            if path not in compiled:
                try:
                    with open(path, "rb") as file:
                        code = compiled[path] = compile(file.read(), path, "exec", dont_inherit=True)
                except Exception:  # The worker meets the same error if it imports the file, and reports it.
                    continue
                for module in SLOW_IMPORTS:
                    if module in code.co_names:
                        __import__(module)


def work(link: Link, root: str, package: str, compiled: dict[str, CodeType | None]) -> None:
    load = SourceFileLoader.get_code

    def get_code(self: Any, fullname: str) -> CodeType | None:
        return compiled.get(self.path) or load(self, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign]
    sys.path.insert(0, root)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.addaudithook(forbid_outside_storage)
    serve(link, package)


def drain(pipe: int) -> None:
    """Throws away what one worker left in a pipe, so that the next is not blamed for it."""
    os.set_blocking(pipe, False)
    try:
        os.read(pipe, 1 << 20)
    except BlockingIOError:
        return
    finally:
        os.set_blocking(pipe, True)


def main(package: str, orders: int, receipts: int, requests: int, replies: int) -> None:
    """Each line on `orders` names a workspace to start a worker in. Its receipt is the worker's process id."""
    compiled: dict[str, CodeType | None] = {}
    os.write(receipts, b".")
    with os.fdopen(orders) as roots:
        for line in roots:
            root = line.removesuffix("\n")
            precompile(os.path.join(root, package), compiled)
            drain(requests)
            gc.freeze()  # or a worker's first collection copies every page that it shares with the launcher
            if (worker := os.fork()) == 0:
                try:
                    os.close(orders)
                    os.close(receipts)
                    work(Link(requests, replies), root, package, compiled)
                finally:
                    os._exit(1)
            os.write(receipts, b"%d" % worker)
            os.waitpid(worker, 0)
            os.write(replies, b"\n" + ENDED + b"\n")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
