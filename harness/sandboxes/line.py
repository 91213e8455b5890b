"""The harness's end of the line to an executor."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from milepost.harness.sandboxes.protocol import Box, SandboxLostError

Message = dict[str, Any]

INSIDE = Path(__file__).parent / "inside"
MODULES = ("wire", "processes", "output", "command", "files", "executor")  # each after those that it imports
PATIENCE_SECONDS = 120
BATCH_BYTES = 256 * 1024
MAX_LINE_BYTES = 8 * 1024**2


def executor_argv(python: str) -> list[str]:
    return [python, "-I", "-S", "-X", "utf8", "-c", (INSIDE / "bootstrap.py").read_text()]


@cache
def executor_source() -> Message:
    return {f"milepost.harness.sandboxes.inside.{name}": (INSIDE / f"{name}.py").read_text() for name in MODULES}


class LineBrokenError(Exception):
    pass


class Line:
    def __init__(self, box: Box) -> None:
        self._box = box
        self._pending = bytearray()

    def send(self, messages: Iterable[Message]) -> None:
        batch = bytearray()
        for message in messages:
            batch += json.dumps(message).encode() + b"\n"
            if len(batch) >= BATCH_BYTES:
                self._flush(batch)
        self._flush(batch)

    def receive(self, seconds: float = 0) -> Message:
        """Waits for `seconds`, and then for as long as an executor in good health might take."""
        searched = 0
        while (end := self._pending.find(b"\n", searched)) < 0:
            searched = len(self._pending)
            if searched > MAX_LINE_BYTES:
                raise SandboxLostError("the sandbox sent a message that makes no sense")
            self._pending += self._read(seconds + PATIENCE_SECONDS)
        line = self._pending[:end]
        del self._pending[: end + 1]
        try:
            message: Message = json.loads(line)
        except ValueError:
            raise SandboxLostError(f"the sandbox sent a message that makes no sense: {bytes(line[:200])!r}") from None
        return message

    def _flush(self, batch: bytearray) -> None:
        try:
            self._box.send(bytes(batch), PATIENCE_SECONDS)
        except OSError:
            raise LineBrokenError from None
        batch.clear()

    def _read(self, seconds: float) -> bytes:
        try:
            data = self._box.receive(seconds)
        except TimeoutError:
            raise SandboxLostError(f"the sandbox did not answer for {seconds:.0f} seconds") from None
        except OSError:
            data = b""
        if not data:
            raise LineBrokenError
        return data
