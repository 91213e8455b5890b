"""Calls the submitted package, and marks what it returns."""

import json
import os
from collections.abc import Iterator
from itertools import groupby
from random import Random
from typing import Any

from milepost.tasks.diagrams.checks.answers import COUNTS, is_doubt, mark
from milepost.tasks.diagrams.checks.probes import FUNCTIONS
from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.submission import LostError, Worker
from milepost.tasks.kit.verdict import Figures, RejectedError

DRIVER = """
import json, os, sys
sys.path.insert(0, os.getcwd())

def call(function, arguments):
    try:
        import station
        return [json.loads(json.dumps(getattr(station, function)(*arguments))), None]
    except BaseException as error:
        return [None, type(error).__name__]

def handle(request):
    return [call(request["function"], it) for it in request["calls"]]
"""


def check() -> Figures:
    plan = json.loads(hidden_text(f"{os.environ['MILEPOST_MILESTONE']}.json"))
    seal()
    figures: Figures = dict.fromkeys(COUNTS, 0)
    faults, lost = [], None
    with Worker(DRIVER) as worker:
        for drawing, table in plan["tables"].items():
            function = FUNCTIONS[drawing[0]]
            probes = list(function(table, plan["instruments"], Random(plan["salt"] + drawing)))
            replies: list[Any] = [[None, None]] * len(probes)
            try:
                replies = replies if lost else _ask(worker, function.__name__, [[drawing, *it] for it, _ in probes])
            except LostError as error:
                lost = f"Your code {error}."
            if fault := _mark([it for _, it in probes], replies, figures):
                faults.append(f"{function.__name__}({drawing!r}, ...) {fault}.")
    if faults:
        raise RejectedError(lost or " ".join(faults), figures)
    return figures


def _ask(worker: Worker, function: str, calls: list[list[Any]]) -> list[Any]:
    replies = worker.ask({"function": function, "calls": calls})
    pairs = isinstance(replies, list) and all(isinstance(it, list) and len(it) == 2 for it in replies)
    if not pairs or len(replies) != len(calls):
        raise LostError("wrote over the reply")
    return list(replies)


def _mark(results: list[Any], replies: list[Any], figures: Figures) -> str | None:
    """Adds to `figures`, and names the fault without saying where in the drawing it is."""
    fault = None
    for result, (given, error) in zip(results, replies, strict=True):
        for expected, answer in _answers(result, given):
            marks = mark(expected, answer)
            for name, counts in marks.items():
                figures[name] += counts
            if not marks["right"]:
                fault = fault or "does not do what the sheets say"
        if error:
            fault = f"raises {str(error)[:60]}"
        elif isinstance(result, dict) and not (isinstance(given, dict) and given.keys() == result.keys()):
            fault = "does not return a dict with exactly the names on the drawing"
    return fault


def _answers(expected: Any, given: Any) -> Iterator[tuple[Any, Any]]:
    """One answer for each receiver, and for each stretch of a bus line that is all legible or all in doubt."""
    if not isinstance(expected, dict):
        yield expected, given
        return
    for name, value in expected.items():
        answer = given.get(name) if isinstance(given, dict) else None
        if "CLK" not in expected:
            yield value, answer
            continue
        fits = isinstance(answer, str) and len(answer) == len(value)
        start = 0
        for _, ticks in groupby(value, is_doubt):
            end = start + len(list(ticks))
            yield value[start:end], str(answer)[start:end] if fits else None
            start = end
