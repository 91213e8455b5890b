"""Turns what a check found into an exit status and a result."""

import json
import os
from collections.abc import Callable

Figures = dict[str, float]


class RejectedError(Exception):
    """The submission is at fault. The agent reads the message, so it must hold no expected value."""

    def __init__(self, feedback: str, figures: Figures | None = None) -> None:
        super().__init__(feedback)
        self.figures = figures or {}


def counted_as(name: str) -> Callable[[Callable[[], Figures]], Callable[[], Figures]]:
    """Has a check report its own verdict as a figure too: 1 for a pass, and 0 for any rejection."""

    def wrap(check: Callable[[], Figures]) -> Callable[[], Figures]:
        def counted() -> Figures:
            try:
                return check() | {name: 1}
            except RejectedError as rejection:
                raise RejectedError(str(rejection), rejection.figures | {name: 0}) from None

        return counted

    return wrap


def deliver(check: Callable[[], Figures]) -> int:
    """Runs `check`, writes its result and returns the exit status. Other exceptions are the check's own bugs."""
    # Opened first: once the process is sealed, even it may be refused its own /dev/fd.
    with open(os.environ["MILEPOST_RESULT"], "w", encoding="utf-8") as result:
        try:
            figures = check()
        except RejectedError as rejection:
            feedback = str(rejection).encode(errors="replace").decode()  # it may quote the submission
            json.dump({"feedback": feedback, "figures": rejection.figures}, result)
            return 1
        json.dump({"figures": figures}, result)
        return 0
