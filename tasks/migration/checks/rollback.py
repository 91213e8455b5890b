"""The release is rolled back, and then forward again."""

from milepost.tasks.kit.verdict import Figures
from milepost.tasks.migration.checks import drills
from milepost.tasks.migration.checks.exam import examine


def check() -> Figures:
    situation = "In a rollback drill"
    return examine("rollbacks", dict.fromkeys([drills.back_before_backfill, drills.back_after_backfill], situation))
