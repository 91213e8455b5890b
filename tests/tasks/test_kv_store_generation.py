import re
from dataclasses import replace

import pytest

from milepost.records.record import Workload
from milepost.tasks.kv_store.design import compose
from milepost.tasks.kv_store.folder import task_files
from milepost.tasks.kv_store.mechanisms import LIBRARY
from milepost.tasks.kv_store.sources import Sources

# A word that can only be about one mechanism.
TELLTALES = {
    "batches": r"batch|apply\(",
    "expiry": r"ttl|expir|deadline",
    "scans": r"scan",
    "snapshots": r"snapshot",
    "indexes": r"index",
    "counters": r"increment",
    "prefix-delete": r"prefix",
    "compaction": r"compact",
    "full-disk": r"ENOSPC|full disk",
    "read-only": r"PermissionError|read-only",
    "versions": r"if_version|versions",
    "restore": r"restore",
    "unique-indexes": r"unique",
    "format-upgrade": r"compress",
    "cold-start": r"start budget|watchdog",
    "followers": r"follower|follow=",
}


@pytest.mark.parametrize(("workload", "count"), [("low", 3), ("medium", 5), ("high", 11), ("extreme", 17)])
def test_the_workload_sets_the_number_of_milestones(task, workload, count):
    assert len(task(workload, 1).milestones) == count
    assert task(workload, 1).settings["id"] == f"kv-store-{workload}-1"


def test_seeds_between_them_use_every_mechanism_and_both_sides_of_every_rule():
    designs = [compose(Workload.EXTREME, seed) for seed in range(40)]
    for mechanism in LIBRARY:
        users = [design for design in designs if mechanism in design.mechanisms]
        assert users
        for rule in mechanism.rules:
            assert {rule in design.rules for design in users} == {True, False}


@pytest.mark.parametrize("workload", Workload)
def test_a_mechanism_comes_after_those_that_it_needs(workload):
    for seed in range(200):
        built = set()
        for mechanism in compose(workload, seed).mechanisms:
            assert built.issuperset(mechanism.needs)
            built.add(mechanism.id)


@pytest.mark.parametrize("seed", range(4))
def test_nothing_that_an_agent_can_get_speaks_of_a_later_milestone(seed):
    design = compose(Workload.EXTREME, seed)
    files = task_files(design)
    unbuilt = dict(TELLTALES)
    for mechanism in design.mechanisms:
        unbuilt.pop(mechanism.id, None)
        folder = f"milestones/{mechanism.id}/"
        seen = ("workspace/", folder + "reveal/", folder + "instruction.md", folder + "hint.md")
        for path in (path for path in files if path.startswith(seen)):
            assert [name for name, word in unbuilt.items() if re.search(rf"\b(?:{word})", files[path])] == [], path


def test_every_rule_changes_what_the_agent_is_told():
    for seed in range(6):
        design = compose(Workload.EXTREME, seed)
        for number, mechanism in enumerate(design.mechanisms, start=1):
            for rule in mechanism.rules:
                other = replace(design, rules=design.rules ^ {rule})
                assert Sources(design, number).text("instruction.md.j2") != Sources(other, number).text(
                    "instruction.md.j2"
                )
