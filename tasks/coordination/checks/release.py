"""Checks that main works, with all that is due by this release."""

from milepost.tasks.coordination.checks.integration import failures, wrong_quantities
from milepost.tasks.coordination.checks.project import Project
from milepost.tasks.coordination.checks.submitted import submitted
from milepost.tasks.kit.verdict import Figures, RejectedError


def check() -> Figures:
    return judge(submitted())


def judge(project: Project) -> Figures:
    wrong, items = wrong_quantities(project), project.release["items"].values()
    figures: Figures = {"items": len(items), "items_working": sum(item["quantity"] not in wrong for item in items)}
    if found := failures(project, wrong):
        raise RejectedError(" ".join(found), figures)
    return figures
