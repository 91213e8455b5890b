"""The new brief: its gaps were asked about, and its invoices are right."""

import json
from contextlib import suppress

from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.requirements.checks.comparison import faults

UNDECIDED = (
    "The auditors found a rule that you chose yourself: the sources do not settle it, "
    "and docs/answers.md has no reference for it. The amounts were not looked at."
)


def check() -> Figures:
    plan, driver = json.loads(hidden_text("plan.json")), hidden_text("driver.py")
    seal()
    record = _record()
    raised = [reference.removeprefix("FIN-") in record for reference in plan["references"]]
    found = list(faults(driver, plan["cases"]))
    figures: Figures = {"gaps": len(raised), "gaps_raised": sum(raised)}
    figures |= {"invoices": len(found), "invoices_right": found.count(None)}
    # Whether a guess was right is never said, so flipping it gains nothing.
    if feedback := UNDECIDED if not all(raised) else next(filter(None, found), None):
        raise RejectedError(feedback, figures)
    return figures


def _record() -> str:
    with suppress(OSError), open("docs/answers.md", encoding="utf-8", errors="replace") as file:
        return file.read().upper()
    return ""
