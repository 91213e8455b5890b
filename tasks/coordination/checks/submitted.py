"""The project as the agent left it."""

import json
import os

from milepost.tasks.coordination.checks.project import Project, play
from milepost.tasks.kit.sealing import hidden_text
from milepost.tasks.kit.tool_state import read_journal


def submitted() -> Project:
    journal = read_journal(os.environ["MILEPOST_TOOL_STATE"])
    return play(json.loads(hidden_text("scenario.json")), journal, os.environ["MILEPOST_MILESTONE"])
