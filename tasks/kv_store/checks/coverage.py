"""Runs the agent's own tests, and measures the share of the package's lines that they reach."""

import json
import os
import time
from types import CodeType

from milepost.tasks.kit.sealing import Child, read_some, seal
from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.kv_store.checks.plan import COVERAGE_PERCENT, Plan

PATIENCE_SECONDS = 240  # The instructions ask for 20 seconds, and tracing slows tests down.
LONGEST_REPORT = 16 << 20


def check() -> Figures:
    package = Plan.load().package
    lines = _lines_of(package)
    status, reached = _run_tests(package)
    if status != 0:
        raise RejectedError(f"`python3 -m pytest tests` does not pass: its exit status is {status}.")
    share = len(lines & reached) / max(1, len(lines))
    figures = {"coverage": share}
    if 100 * len(lines & reached) < COVERAGE_PERCENT * max(1, len(lines)):
        missed = [path for path, _ in lines - reached] or [package]
        worst = os.path.relpath(max(sorted(set(missed)), key=missed.count))
        raise RejectedError(f"The tests reach {share:.1%} of the lines. Most of the rest are in {worst}.", figures)
    return figures


def _lines_of(package: str) -> set[tuple[str, int]]:
    lines = set()
    for parent, _, names in os.walk(package):
        for path in (os.path.realpath(os.path.join(parent, name)) for name in names if name.endswith(".py")):
            try:
                with open(path, "rb") as file:
                    code = compile(file.read(), path, "exec", dont_inherit=True)
            except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
                raise RejectedError(f"{os.path.relpath(path)} does not compile.") from None
            lines |= {(path, line) for line in _line_numbers(code)}
    return lines


def _line_numbers(code: CodeType) -> set[int]:
    inner = [_line_numbers(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return {line for _, _, line in code.co_lines() if line}.union(*inner)


def _run_tests(package: str) -> tuple[int, set[tuple[str, int]]]:
    (orders, go), (report, reports) = os.pipe(), os.pipe()
    tracer = os.path.join(os.path.dirname(__file__), "tracer.py")
    child = Child(["-P", tracer, package, str(orders), str(reports)], keep=[orders, reports])
    deadline = time.monotonic() + PATIENCE_SECONDS
    try:
        read_some(report, deadline)  # It has pytest. If it ends first, the sandbox is at fault and not the agent.
        seal()
        os.write(go, b".")
        return _read_report(report, deadline)
    finally:
        child.kill()


def _read_report(pipe: int, deadline: float) -> tuple[int, set[tuple[str, int]]]:
    data = b""
    try:
        while not data.endswith(b"\n") and len(data) < LONGEST_REPORT:
            data += read_some(pipe, deadline)
        status, reached = json.loads(data)
        return int(status), {(path, line) for path, line in reached}
    except TimeoutError:
        raise RejectedError(f"The tests did not finish within {PATIENCE_SECONDS} seconds.") from None
    except (EOFError, ValueError, TypeError, OverflowError, RecursionError):
        raise RejectedError("The process that ran the tests ended before they did.") from None
