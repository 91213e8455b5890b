"""Loaded as `sitecustomize` by each Python that a coverage check starts. Notes the lines that run in watched files.

A line is written when it first runs, so a process that forks or is killed loses none.
"""

from __future__ import annotations

import os
import sys
import threading
from os import close, write  # bound now, since tests may patch `os`
from os import open as open_fd
from types import FrameType
from typing import Any


def start(folder: str, report: str) -> None:
    numbers: dict[tuple[int, int], list[int]] = {}  # by inode, so that any spelling of a path is known
    with open(os.path.join(folder, "watched"), "rb") as watched:
        for number, path in enumerate(watched.read().split(b"\0")):
            if os.path.exists(path):
                numbers.setdefault((os.stat(path).st_dev, os.stat(path).st_ino), []).append(number)
    stat, flags = os.stat, os.O_WRONLY | os.O_APPEND | os.O_CREAT
    tracers: dict[str, Any] = {}

    def tracer_for(name: str) -> Any:
        try:
            found = stat(name)
            files = numbers[found.st_dev, found.st_ino]
        except (OSError, ValueError, KeyError):
            return None
        seen = set()

        def on_line(frame: FrameType, event: str, _: object) -> Any:
            if event == "line" and frame.f_lineno not in seen:
                seen.add(frame.f_lineno)
                fd = open_fd(report, flags, 0o644)
                write(fd, "".join(f"{file} {frame.f_lineno}\n" for file in files).encode())
                close(fd)
            return on_line

        return on_line

    def on_call(frame: FrameType, _event: str, _: object) -> Any:
        name = frame.f_code.co_filename
        if name not in tracers:
            tracers[name] = tracer_for(name)
        return tracers[name]

    close(open_fd(report, flags, 0o644))
    threading.settrace(on_call)
    sys.settrace(on_call)


if __name__ == "sitecustomize":
    start(os.path.dirname(__file__), os.path.join(os.path.dirname(os.path.dirname(__file__)), "report"))
