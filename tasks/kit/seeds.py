"""All that a generator may take from its seed."""

from hashlib import sha256
from random import Random

from milepost.records.record import Workload


def chance(family: str, workload: Workload, seed: int) -> Random:
    """For choices that the agent gets to see."""
    return Random(f"{family}/{workload}/{seed}")


def salt(family: str, workload: Workload, seed: int) -> str:
    """For what stays hidden, such as a check's inputs. Nothing drawn from `chance` tells of it."""
    return sha256(f"{family}/salt/{workload}/{seed}".encode()).hexdigest()
