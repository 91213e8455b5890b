"""Runs the workspace's tests and reports which lines of its package ran. Sandboxes have no coverage.py."""

import json
import os
import sys
import threading
from functools import cache
from types import FrameType
from typing import Any

import pytest


def main(package: str, orders: int, reports: int) -> None:
    folder = os.path.realpath(package) + os.sep
    real_path = cache(os.path.realpath)
    reached: set[tuple[str, int]] = set()

    def note_line(frame: FrameType, event: str, argument: object) -> Any:
        reached.add((frame.f_code.co_filename, frame.f_lineno))
        return note_line

    def enter(frame: FrameType, event: str, argument: object) -> Any:
        path = frame.f_code.co_filename
        return note_line(frame, event, argument) if package in path and real_path(path).startswith(folder) else None

    class Plugin:
        def pytest_load_initial_conftests(self) -> None:  # Tracing pytest's own start would only slow it down.
            threading.settrace(enter)
            sys.settrace(enter)

    os.write(reports, b".")
    os.read(orders, 1)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.path.insert(0, os.getcwd())
    status = pytest.main(["-qx", "--assert=plain", "--tb=no", "tests"], plugins=[Plugin()])
    sys.settrace(None)
    with os.fdopen(reports, "w") as pipe:
        print(json.dumps([status, [(real_path(path), line) for path, line in list(reached)]]), file=pipe)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
