"""Those who step in as a lead would."""

from collections.abc import Callable

from milepost.harness.supervisors.human.supervisor import Human
from milepost.harness.supervisors.post import Post
from milepost.harness.supervisors.protocol import Supervisor
from milepost.harness.supervisors.scripted import HandsOff, Scripted
from milepost.harness.tasks.task import Task

BY_RULE: dict[str, Callable[[Task], Supervisor]] = {"scripted": Scripted, "none": HandsOff}

SUPERVISORS: dict[str, Callable[[Post], Supervisor]] = {
    "scripted": lambda post: Scripted(post.task, post.journal.events),
    "none": lambda post: HandsOff(post.task, post.journal.events),
    "human": Human,
}
