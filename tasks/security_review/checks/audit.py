"""Judges an area's findings and patches."""

import json

from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.submission import Worker
from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.security_review.checks.reading import UnreadableError, fields, named_route, read_report
from milepost.tasks.security_review.checks.scripts import BrokenError
from milepost.tasks.security_review.checks.service import complaint, failures


def check() -> Figures:
    plan, driver = json.loads(hidden_text("plan.json")), hidden_text("driver.py")
    seal()
    planted: dict[str, list[str]] = plan["planted"]
    true_routes = [route for routes in planted.values() for route in routes]
    innocent = plan["innocent"]
    figures: Figures = {"planted": len(planted), "innocent": len(innocent)}
    figures |= dict.fromkeys(("found", "false_alarms", "patches_due", "held"), 0)
    try:
        reported = _reported(f"audits/{plan['area']}.json", plan["routes"], plan["terms"])
    except UnreadableError as error:
        raise RejectedError(str(error), figures | {"innocent": 0}) from None  # it has cleared no route
    with Worker(driver) as worker:
        failed = failures(worker, plan["scripts"], plan["salt"])

    found = [name for name, routes in planted.items() if any(it in reported for it in routes)]
    still_open = {name.partition("#")[0] for name in failed}
    broken = any(isinstance(it, BrokenError) for it in failed.values())
    works = not broken and still_open <= planted.keys()
    figures["found"] = figures["patches_due"] = len(found)
    figures["false_alarms"] = sum(it in reported for it in innocent)
    figures["held"] = sum(works and name not in still_open for name in found)
    if broken:
        raise RejectedError(complaint(plan["area"], failed), figures)
    if failed or len(found) < len(planted) or any(it not in true_routes + plan["excused"] for it in reported):
        # One text for all three, or a submission would show whether the patches cover every flaw.
        raise RejectedError(
            "A second audit disagrees: a flaw is unreported or still open, or a finding is false.", figures
        )
    return figures


def _reported(path: str, routes: list[str], terms: list[str]) -> list[str]:
    findings = read_report(path).get("findings")
    if not isinstance(findings, list):
        raise UnreadableError(f"{path} needs a list called `findings`.")
    what = f"A finding in {path}"
    entries = [fields(it, what) for it in findings]
    named = [named_route(it, routes, what) for it in entries]
    if not terms:
        return named
    broken = [str(it.get("term")).strip().lower() for it in entries]
    if any(it not in terms for it in broken):
        raise UnreadableError(f"{what} needs a `term`, one of {', '.join(terms)}.")
    return [f"{route} {term}" for route, term in zip(named, broken, strict=True)]
