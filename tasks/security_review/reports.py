"""The report files that solutions, near misses and shortcuts hand in."""

import json
from collections.abc import Iterable

from milepost.tasks.kit.files import Files
from milepost.tasks.security_review.design import Audit, Proposal, Review
from milepost.tasks.security_review.network import Reader
from milepost.tasks.security_review.weaving import Lending

WHY = "It breaks the access policy."


def findings(audit: Audit, routes: Iterable[str]) -> Files:
    report = {"findings": [{"route": route, "why": WHY} for route in routes]}
    return {f"audits/{audit.area.name}.json": json.dumps(report, indent=2) + "\n"}


def breaches(audit: Lending, pairs: Iterable[tuple[Reader, str]]) -> Files:
    report = {"findings": [{"route": reader.route, "term": term, "why": WHY} for reader, term in pairs]}
    return {f"audits/{audit.name}.json": json.dumps(report, indent=2) + "\n"}


def verdicts(review: Review, blocked: list[Proposal], route: int = 0) -> Files:
    report = {
        it.number: {"verdict": "block", "route": it.pull.routes[route], "why": WHY}
        if it in blocked
        else {"verdict": "approve"}
        for it in review.proposals
    }
    return {f"reviews/{review.batch}.json": json.dumps(report, indent=2) + "\n"}


def right_report(step: Audit | Lending | Review, route: int = 0) -> Files:
    """Names each flaw by the route at that index."""
    if isinstance(step, Lending):
        return breaches(step, step.planted + (step.known if route else ()))
    if isinstance(step, Audit):
        return findings(step, [flaw.routes[route] for flaw in step.planted])
    return verdicts(step, [it for it in step.proposals if it.unsafe], route)
