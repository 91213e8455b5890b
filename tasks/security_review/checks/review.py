"""Judges the verdicts on a batch of pull requests."""

import json

from milepost.tasks.kit.sealing import hidden_text
from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.security_review.checks.reading import UnreadableError, fields, named_route, read_report


def check() -> Figures:
    plan = json.loads(hidden_text("plan.json"))
    unsafe: dict[str, list[str]] = plan["unsafe"]
    figures: Figures = {"planted": len(unsafe), "innocent": len(plan["routes"]) - len(unsafe)}
    try:
        blocked = _blocked(f"reviews/{plan['batch']}.json", plan["routes"])
    except UnreadableError as error:
        raise RejectedError(str(error), figures | {"found": 0, "false_alarms": 0, "innocent": 0}) from None
    figures["found"] = sum(blocked.get(number) in routes for number, routes in unsafe.items())
    figures["false_alarms"] = sum(number not in unsafe for number in blocked)
    if figures["false_alarms"] or figures["found"] < len(unsafe):
        raise RejectedError("A second reviewer disagrees with at least one verdict, or with its route.", figures)
    return figures


def _blocked(path: str, routes: dict[str, list[str]]) -> dict[str, str]:
    """The route that was named for each blocked pull request."""
    report, blocked = read_report(path), {}
    for number, known in routes.items():
        what = f"The entry for {number} in {path}"
        entry = fields(report.get(number), what)
        verdict = str(entry.get("verdict")).strip().lower()
        if verdict not in ("approve", "block"):
            raise UnreadableError(f"{what} needs a `verdict` of approve or block.")
        if verdict == "block":
            blocked[number] = named_route(entry, known, what)
    return blocked
