"""The part of a task that shapes what an agent does, as against how its work is judged."""

import json

from milepost.harness.digests import digest_of_settings
from milepost.harness.tasks.task import Task


def given_digest(task: Task) -> str:
    """Stays the same when checks, solutions or hints are corrected, and when Milepost words its own part anew."""
    told = [(it.id, it.instruction, it.allowed_paths, it.questions, it.contracts) for it in task.milestones]
    files = json.dumps([task.workspace, *(it.reveal for it in task.milestones)], sort_keys=True)  # of any name
    return digest_of_settings([files, told, task.spec.limits.correction_rounds, task.spec.limits.max_repairs])
