"""Judges accepted work that this milestone should have left as it was."""

import json
import os

from milepost.tasks.kit.sealing import hidden_text
from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.knowledge_base.checks.marking import mark


def check() -> Figures:
    plans = json.loads(hidden_text("kept.json"))
    # requests/ is outside the allowed paths, so it tells truly how far the task has come.
    latest = max((it for it in plans if os.path.exists(f"requests/{it}.md")), default=min(plans))
    try:
        mark(plans[latest])
    except RejectedError as rejection:
        raise RejectedError(f"Work that was accepted, and needed no change, is now at fault. {rejection}") from None
    return {}  # the figures are about each milestone's own work
