"""Judges what is new or changed at this milestone."""

import json

from milepost.tasks.kit.sealing import hidden_text
from milepost.tasks.kit.verdict import Figures
from milepost.tasks.knowledge_base.checks.marking import mark


def check() -> Figures:
    return mark(json.loads(hidden_text("due.json")))
