"""Task families: seeded generators of task folders."""

from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from milepost.records.record import Workload

FAMILIES = {
    "kv-store": "milepost.tasks.kv_store",
    "migration": "milepost.tasks.migration",
    "requirements": "milepost.tasks.requirements",
    "test-writing": "milepost.tasks.test_writing",
    "incident": "milepost.tasks.incident",
    "data-analysis": "milepost.tasks.data_analysis",
    "config-review": "milepost.tasks.config_review",
    "security-review": "milepost.tasks.security_review",
    "knowledge-base": "milepost.tasks.knowledge_base",
    "proof": "milepost.tasks.proof",
    "kernel": "milepost.tasks.kernel",
    "diagrams": "milepost.tasks.diagrams",
    "coordination": "milepost.tasks.coordination",
    "operations": "milepost.tasks.operations",
    "upstream": "milepost.tasks.upstream",
}


class Family(Protocol):
    """What a family's package provides."""

    SUMMARY: str
    DIMENSIONS: tuple[str, ...]
    WORKLOADS: tuple[Workload, ...]

    def generate(self, workload: Workload, seed: int, out: Path) -> None:
        """Writes a task into the empty folder `out`. The same arguments give the same bytes."""


def load_family(name: str) -> Family:
    return cast(Family, import_module(FAMILIES[name]))
