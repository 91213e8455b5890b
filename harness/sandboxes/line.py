"""The harness's end of the line to an executor."""

import json
import marshal
import ssl
import sys
import threading
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from milepost.harness.sandboxes.protocol import Box, SandboxLostError

Message = dict[str, Any]

INSIDE = Path(__file__).parent / "inside"
# Each after those that it imports.
MODULES = ("wire", "processes", "output", "streams", "port", "command", "files", "owners", "executor")
PATIENCE_SECONDS = 120
BATCH_BYTES = 256 * 1024
MAX_LINE_BYTES = 8 * 1024**2
NOT_NOW = (BlockingIOError, TimeoutError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


def executor_argv(python: str) -> list[str]:
    return [python, "-I", "-S", "-X", "utf8", "-c", (INSIDE / "bootstrap.py").read_text()]


@cache
def executor_source() -> Message:
    """Each module goes compiled too, which spares a sandbox with this version of Python a sixth of its start."""
    modules = {}
    for name in MODULES:
        full_name, source = f"milepost.harness.sandboxes.inside.{name}", (INSIDE / f"{name}.py").read_text()
        modules[full_name] = source, marshal.dumps(compile(source, full_name, "exec", dont_inherit=True)).hex()
    return {"python": sys.implementation.cache_tag, "modules": modules}


class LineBrokenError(Exception):
    pass


class Line:
    """`send` and `receive` wait. `post`, `push` and `arrived` don't, and are for use with poll.

    Those three take `turn` themselves. Whoever sends or receives holds it for the whole exchange.
    """

    def __init__(self, box: Box) -> None:
        self.turn = threading.RLock()
        self._passed_over: list[Message] = []
        self.fileno = box.fileno()
        self._box = box
        self._pending = bytearray()
        self._unsent = bytearray()

    def send(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.post(message)
            if len(self._unsent) >= BATCH_BYTES:
                self._flush()
        self._flush()

    def receive(self) -> Message:
        """Waits for as long as an executor in good health might take."""
        while (message := self._take()) is None:
            if not self._read(PATIENCE_SECONDS):
                raise SandboxLostError(f"the sandbox did not answer for {PATIENCE_SECONDS} seconds")
        return message

    def cut_in(self, request: Message) -> None:
        """Sends a request whether or not a command is running. What is received next is the reply."""
        self.post(request | {"cuts_in": True})
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.push():  # the executor may itself be waiting to write
            if time.monotonic() > deadline:
                raise LineBrokenError
            self._read(0.001)
            self._passed_over += iter(self._take, None)
        while "heard" not in (message := self.receive()):
            self._passed_over.append(message)

    def post(self, message: Message) -> None:
        with self.turn:
            self._unsent += json.dumps(message).encode() + b"\n"

    def push(self) -> int:
        """Sends what the line will take of the posted messages. Gives the number of bytes left."""
        with self.turn:
            if self._unsent:
                self._write(0)
            return len(self._unsent)

    def arrived(self) -> list[Message]:
        with self.turn:
            self._read(0)
            messages = [*self._passed_over, *iter(self._take, None)]
            self._passed_over.clear()
            return messages

    def _take(self) -> Message | None:
        """The next message, if it has come whole. Bytes that are attached to it become its `data`."""
        if not (start := self._pending.find(b"\n") + 1):
            return None
        line = self._pending[:start]
        try:
            message: Message = json.loads(line)
        except ValueError:
            raise SandboxLostError(f"the sandbox sent a message that makes no sense: {bytes(line[:200])!r}") from None
        if (end := start + message.get("attached", 0)) > len(self._pending):
            return None
        if end > start:
            message["data"] = self._pending[start:end]
        del self._pending[:end]
        return message

    def _flush(self) -> None:
        while self._unsent:
            if not self._write(PATIENCE_SECONDS):
                raise LineBrokenError

    def _write(self, seconds: float) -> bool:
        try:
            del self._unsent[: self._box.send(bytes(self._unsent[:BATCH_BYTES]), seconds)]
        except NOT_NOW:
            return False
        except OSError:
            raise LineBrokenError from None
        return True

    def _read(self, seconds: float) -> bool:
        if len(self._pending) > MAX_LINE_BYTES:
            raise SandboxLostError("the sandbox sent a message that makes no sense")
        try:
            data = self._box.receive(seconds)
        except NOT_NOW:
            return False
        except OSError:
            data = b""
        if not data:
            raise LineBrokenError
        self._pending += data
        return True
