"""Guards the platform and the areas that earlier milestones patched."""

import json
import os

from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.submission import Worker
from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.security_review.checks.service import complaint, failures


def check() -> Figures:
    plan, driver = json.loads(hidden_text("accepted.json")), hidden_text("driver.py")
    seal()
    with Worker(driver) as worker:
        for area in plan["before"][os.environ["MILEPOST_MILESTONE"]]:
            if failed := failures(worker, plan["scripts"][area], plan["salt"]):
                raise RejectedError(complaint(area, failed))
    return {}
