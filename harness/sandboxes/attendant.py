"""The harness's side of a running command: answers its calls, relays its connections and stops it."""

import math
import os
import select
import socket
import time
from base64 import b64encode
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from milepost.harness.sandboxes.command import Command
from milepost.harness.sandboxes.inside.streams import WINDOW_BYTES, Streams
from milepost.harness.sandboxes.line import PATIENCE_SECONDS, Line, LineBrokenError, Message
from milepost.harness.sandboxes.protocol import SandboxLostError

TICK_SECONDS = 0.1


class Attendant:
    """It never waits to write. So the executor may, and neither can hold up the other."""

    def __init__(self, line: Line, command: Command) -> None:
        self._line = line
        self._command = command
        self._streams = Streams(self._post)
        self._calls: deque[str] = deque()
        self._result: Message | None = None
        self._killed = False
        self._next_look = time.monotonic() + TICK_SECONDS
        self._deadline = time.monotonic() + command.seconds + PATIENCE_SECONDS

    def wait(self) -> Message:
        """The executor's last word on the command."""
        with closing(self._streams):
            try:
                while self._result is None:
                    if self._calls and self._command.on_call and not self._killed:
                        self._answer(self._command.on_call, self._calls.popleft())
                    else:
                        self._turn()
            except (LineBrokenError, SandboxLostError):
                raise
            except BaseException:  # from a callback: leave the line fit for the next request
                self._kill()
                with suppress(LineBrokenError, SandboxLostError):
                    while self._result is None:
                        self._turn()
                raise
        return self._result

    def _answer(self, on_call: Callable[[str], str], call: str) -> None:
        """Another thread minds the line meanwhile."""
        asked, deadline, self._deadline = time.monotonic(), self._deadline, math.inf
        answered, wake = os.pipe()
        with open(answered, "rb"), ThreadPoolExecutor(1) as pool:
            with open(wake, "wb"):
                minding = pool.submit(self._mind, answered)
                reply = on_call(call)
            minding.result()
        self._deadline = min(self._deadline, deadline + time.monotonic() - asked)
        self._line.post({"reply": reply})

    def _mind(self, answered: int) -> None:
        while self._result is None and answered not in self._turn(answered):
            pass

    def _turn(self, *also: int) -> dict[int, int]:
        """Waits for something to do, for a tick at most, and does it. Gives the descriptors that were ready."""
        self._look()
        backlog = self._line.push()
        poll = select.poll()
        poll.register(self._line.fileno, select.POLLIN | select.POLLOUT * bool(backlog))
        numbers = {}
        for number, fd, events in self._streams.interests(reading=backlog < WINDOW_BYTES):
            numbers[fd] = number
            poll.register(fd, events)
        for fd in also:
            poll.register(fd, select.POLLIN)
        ready = dict(poll.poll(max(self._next_look - time.monotonic(), 0) * 1000))
        for fd in ready.keys() & numbers.keys():
            self._streams.move(numbers[fd])
        if self._line.fileno in ready or not ready:  # a line that another thread has closed wakes nobody
            for message in self._line.arrived():
                self._hear(message)
        return ready

    def _look(self) -> None:
        if (now := time.monotonic()) < self._next_look:
            return
        self._next_look = now + TICK_SECONDS
        if now > self._deadline:
            raise SandboxLostError(f"the sandbox did not answer within {PATIENCE_SECONDS} seconds of a command's end")
        if not self._killed and self._command.stop and self._command.stop():
            self._kill()

    def _kill(self) -> None:
        self._killed = True
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        self._line.post({"kill": True})

    def _post(self, message: Message) -> None:
        self._line.post(message | {"data": b64encode(message["data"]).decode()} if "data" in message else message)

    def _hear(self, message: Message) -> None:
        if "stream" in message:
            self._streams.hear(message)
        elif "open" in message:
            if connection := self._connect():
                self._streams.add(message["open"], connection)
            else:
                self._streams.refuse(message["open"])
        elif "call" in message:
            self._calls.append(message["call"])
        else:
            self._result = message
            self._streams.close()

    def _connect(self) -> socket.socket | None:
        if self._command.connect and not self._killed:
            with suppress(OSError):
                return self._command.connect()
        return None
