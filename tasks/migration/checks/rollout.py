"""The release goes out beside the last one, and then meets the contracts that are due."""

from milepost.tasks.kit.verdict import Figures
from milepost.tasks.migration.checks import drills
from milepost.tasks.migration.checks.exam import examine


def check() -> Figures:
    situation = "During or after a rollout"
    return examine(
        "rollouts", dict.fromkeys([drills.ship, drills.replica_by_replica, drills.service_by_service], situation)
    )
