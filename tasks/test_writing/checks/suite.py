"""The submitted suite, in a process of its own. It meets a controller only through the answers to its calls."""

import json
import os
import time
from collections.abc import Callable
from typing import Any

from milepost.tasks.kit.sealing import Child, read_some, write_all
from milepost.tasks.kit.verdict import RejectedError
from milepost.tasks.test_writing.checks.controllers import Call

PATIENCE_SECONDS = 60  # for hangs: thirty times what the README allows
LONGEST_MESSAGE = 1 << 20


class Run:
    """What one test did."""

    def __init__(self, test: str) -> None:
        self.test = test
        self.passed = False
        self.answers: list[tuple[Call, object]] = []


class OverBudgetError(RejectedError):
    pass


class Suite:
    def __init__(self, runner: str, commands: dict[str, list[list[str | int]]], budget: int) -> None:
        self._calls = {json.dumps([name, it]) for name, choices in commands.items() for it in choices}
        self._budget = budget
        self._runner = runner
        self._start()

    def run(self, tests: list[str], new_post: Callable[[], Any]) -> list[Run]:
        """Runs `tests` in a fresh fork, each on a new post."""
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        self._send(tests)
        runs, left = [], self._budget
        for test in tests:
            run, post = Run(test), new_post()
            while (message := self._receive())[0] == "call":
                if (left := left - 1) < 0:
                    raise OverBudgetError(f"The suite makes more than its budget of {self._budget} calls.")
                answer = None
                if json.dumps(message[1:]) in self._calls:
                    call = (message[1], *message[2])
                    answer = post.call(*call)
                    run.answers.append((call, answer))
                self._send(answer)
            if message not in (["passed"], ["failed"]):
                raise RejectedError(f"{test[:200]} ended its process.")
            run.passed = message == ["passed"]
            runs.append(run)
        if self._receive() != ["over"]:
            raise RejectedError("The suite wrote over the rig's messages.")
        return runs

    def restart(self) -> None:
        """After a run that was cut short."""
        self.close()
        self._start()

    def close(self) -> None:
        self._child.kill()
        os.close(self._outgoing)
        os.close(self._incoming)

    def _start(self) -> None:
        (their_incoming, self._outgoing), (self._incoming, their_outgoing) = os.pipe(), os.pipe()
        theirs = [their_incoming, their_outgoing]
        self._child = Child(["-P", "-s", "-S", "-B", "-c", self._runner, *map(str, theirs)], keep=theirs)
        self._child.share_core()
        os.set_blocking(self._outgoing, False)
        self._unread = b""
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        match self._receive():
            case ["tests", list(tests)] if all(isinstance(it, str) for it in tests):
                self.tests: list[str] = tests
            case ["broken", str(cause)]:
                raise RejectedError(f"The rig could not import {cause[:300]}")
            case _:
                raise RejectedError("The suite wrote over the rig's messages.")

    def _send(self, message: object) -> None:
        try:
            write_all(self._outgoing, json.dumps(message).encode() + b"\n", self._deadline)
        except (TimeoutError, BrokenPipeError):
            raise RejectedError("The suite stopped listening to the rig.") from None

    def _receive(self) -> list[Any]:
        try:
            while b"\n" not in self._unread and len(self._unread) < LONGEST_MESSAGE:
                self._unread += read_some(self._incoming, self._deadline)
            line, self._unread = self._unread.split(b"\n", 1)
            message = json.loads(line)
        except TimeoutError:
            raise RejectedError(f"The suite did not finish in {PATIENCE_SECONDS} seconds.") from None
        except EOFError:
            raise RejectedError("The rig could not load tests/, or the suite ended its process.") from None
        except (ValueError, RecursionError):
            message = None
        if not (isinstance(message, list) and message):
            raise RejectedError("The suite wrote over the rig's messages.")
        return message
