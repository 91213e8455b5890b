"""What was right before this milestone still is."""

import json
import os

from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.requirements.checks.comparison import Cases, faults


def check() -> Figures:
    before: dict[str, Cases] = json.loads(hidden_text("shipped.json"))  # by the milestone that follows them
    driver = hidden_text("driver.py")
    seal()
    reached = list(before)[: list(before).index(os.environ["MILEPOST_MILESTONE"]) + 1]
    if fault := next(filter(None, faults(driver, [case for name in reached for case in before[name]])), None):
        raise RejectedError(fault)
    return {}
