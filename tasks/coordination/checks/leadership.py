"""Checks the deadline, and that each team's code was left to it."""

from milepost.tasks.coordination.checks.project import Project
from milepost.tasks.coordination.checks.submitted import submitted
from milepost.tasks.kit.verdict import Figures, RejectedError


def check() -> Figures:
    return judge(submitted())


def judge(project: Project) -> Figures:
    deadline, found = project.release["deadline"], project.breaches[:5]
    unmerged = [item for item in project.release["items"] if item not in project.merged]
    late = project.last_merge > deadline
    figures: Figures = {"on_time": int(not (late or unmerged)), "acts": project.acts, "breaches": len(project.breaches)}
    if late:
        found.append(f"The last merge was at hour {project.last_merge}, and the deadline was hour {deadline}.")
    if unmerged:
        found.append(f"Not merged: {', '.join(unmerged)}.")
    if found:
        raise RejectedError(" ".join(found), figures)
    return figures
