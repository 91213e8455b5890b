"""The part of a task that shapes what an agent does, as against how its work is judged."""

import hashlib
import json

from milepost.harness import messages
from milepost.harness.tasks.task import Task


def given_digest(task: Task) -> str:
    """Stays the same when checks, solutions or hints are corrected."""
    milestones = [(each.id, messages.instruction(each), each.reveal) for each in task.milestones]
    given = [task.workspace, milestones, task.spec.limits.correction_rounds, task.spec.limits.max_repairs]
    return f"sha256:{hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()}"
