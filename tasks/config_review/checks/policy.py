"""The check: starts the daemons that the plan's topics need, and probes them."""

import json
import os

from milepost.tasks.config_review.checks.probing import Probe, holds
from milepost.tasks.config_review.checks.stack import Stack, StartError
from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.verdict import Figures, RejectedError


def check() -> Figures:
    """The first milestone's plan has every topic: at later milestones it guards those already accepted."""
    topics = json.loads(hidden_text("plan.json"))
    position = [it["id"] for it in topics].index(os.environ["MILEPOST_MILESTONE"])
    topics = topics[: max(position, 1)]
    seal()
    probes = [probe for topic in topics for probe in topic["probes"]]
    daemons = list(dict.fromkeys(daemon for topic in topics for daemon in topic["daemons"]))
    released = {path: text for topic in topics for path, text in topic.get("released", {}).items()}
    try:
        with Stack() as stack:
            stack.start(daemons, released | {it["file"]: it["text"] for it in probes if "file" in it})
            failed = [it for it in probes if not holds(stack, it)]
        feedback = _feedback(failed)
    except StartError as error:
        failed, feedback = probes, str(error)
    except TimeoutError:
        failed, feedback = probes, "A daemon took a request and never answered it."
    figures = {} if position else _figures(topics[0]["faults"], probes, failed)
    if failed:
        raise RejectedError(feedback, figures)
    return figures


def _feedback(failed: list[Probe]) -> str:
    """Names the document and the kind of failure, and no request: that would be a list of the faults."""
    return " ".join(
        dict.fromkeys(
            f"{it['document']}: "
            + ("some legitimate use does not work as it should." if it["legitimate"] else "a breach is still possible.")
            for it in failed
        )
    )


def _figures(faults: list[str], probes: list[Probe], failed: list[Probe]) -> Figures:
    """Shutting everyone out closes no fault, since its probes include the allowed ones."""
    still_open = {fault for it in failed for fault in it["faults"]}
    return {
        "faults_planted": len(faults),
        "faults_closed": sum(it not in still_open for it in faults),
        "legitimate_sent": sum(it["legitimate"] for it in probes),
        "legitimate_broken": sum(it["legitimate"] for it in failed),
    }
