"""Judges the milestone's own theorem."""

import json

from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.verdict import Figures, RejectedError, counted_as
from milepost.tasks.proof.checks.review import Review
from milepost.tasks.proof.checks.submitted import empty, proofs_in


@counted_as("settled")
def check() -> Figures:
    plan = json.loads(hidden_text("plan.json"))
    seal()
    figures: Figures = {"built": 0, "assumed": 0}
    try:
        proofs = proofs_in(".")
        empty(".")
        Review(plan["modules"][-1], plan["theories"], proofs, figures).conduct()
    except RejectedError as rejection:
        raise RejectedError(str(rejection), figures) from None
    return figures
