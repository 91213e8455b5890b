"""The bottleneck, the set of causes, and the evidence for each."""

import json

from milepost.tasks.incident.checks.reading import FormError, read_findings
from milepost.tasks.kit.sealing import hidden_text
from milepost.tasks.kit.verdict import Figures, RejectedError


def check() -> Figures:
    plan = json.loads(hidden_text("findings.json"))
    due = set(plan["causes"])
    figures: Figures = {"causes": len(due), "causes_found": 0, "blamed": 0, "wrongly_blamed": 0}
    try:
        bottleneck, cited = read_findings(plan["path"])
    except FormError as error:
        raise RejectedError(str(error), figures) from None
    wrong = cited.keys() - due - set(plan["borderline"])
    figures |= {"causes_found": len(due & cited.keys()), "blamed": len(cited), "wrongly_blamed": len(wrong)}
    if bottleneck != plan["bottleneck"] or wrong or due - cited.keys():
        raise RejectedError("The review does not accept this account of the outage.", figures)
    for change, rows in plan["causes"].items():
        service, time = cited[change]
        if time not in rows.get(service, ()):
            raise RejectedError(
                "The review accepts the causes, but a row that you cite does not show its one.", figures
            )
    return figures
