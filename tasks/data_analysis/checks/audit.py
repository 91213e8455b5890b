"""Runs the pipeline on the hidden months, and judges the figures that are due."""

import builtins
import json
import os
from typing import Any

from milepost.tasks.data_analysis.checks.comparison import compare
from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.submission import LostError, Worker
from milepost.tasks.kit.verdict import Figures, RejectedError


def check() -> Figures:
    plan, driver = json.loads(hidden_text("plan.json")), hidden_text("driver.py")
    seal()
    due = plan["due"][os.environ["MILEPOST_MILESTONE"]]
    totals: Figures = {}
    faults: list[str] = []
    with Worker(driver) as worker:
        failure = ""
        for month in plan["months"]:
            report: dict[str, Any] = {}
            wanted = [name for name in due["figures"] if name in month["truths"]]  # none, in a month that was shown
            if not failure:
                files = {name: month["files"][name] for name in due["files"]}
                report, failure = _run(worker, {"month": month["name"], "files": files, "figures": wanted})
            for name in wanted:
                counts, symptom = compare(report.get(name), month["truths"][name])
                totals = {key: totals.get(key, 0) + count for key, count in counts.items()}
                if symptom:
                    faults.append(f"On a later month, {name} {symptom}.")
    if failure or faults:
        raise RejectedError(failure or faults[0], totals)
    return totals


def _run(worker: Worker, request: dict[str, Any]) -> tuple[dict[str, Any], str]:
    try:
        reply = worker.ask(request, seconds=45)
    except LostError as error:
        return {}, f"On a later month, your code {error}."
    if isinstance(reply, dict) and isinstance(reply.get("report"), dict):
        return reply["report"], ""
    # Only the name of a built-in error: other text could carry the hidden month out.
    error_name = reply.get("error") if isinstance(reply, dict) else None
    known = isinstance(error_name, str) and error_name.endswith("Error") and hasattr(builtins, error_name)
    return (
        {},
        f"On a later month, report.build gave no dict of plain data ({error_name if known else 'no details'}).",
    )
