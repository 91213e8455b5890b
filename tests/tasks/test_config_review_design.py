from datetime import timedelta

import pytest

from milepost.records.record import Workload
from milepost.tasks.config_review.design import RULES, compose
from milepost.tasks.config_review.integrations import WEEK, Estate, Lease, Use
from milepost.tasks.config_review.probes import plan
from milepost.tasks.config_review.sources import configuration, prose, workspace
from milepost.tasks.config_review.topics import TOPICS
from milepost.tasks.config_review.traffic import access_log

LIBRARY = {fault for topic in TOPICS.values() for fault in topic.faults}


@pytest.mark.parametrize(
    ("workload", "daemons", "faults"), [("low", 1, 3), ("medium", 2, 8), ("high", 3, 20), ("extreme", 4, 40)]
)
def test_the_dial_holds_and_every_audit_has_a_fault(workload, daemons, faults):
    for seed in range(50):
        design = compose(Workload(workload), seed)
        assert (len(design.daemons), len(set(design.faults))) == (daemons, faults)
        assert all(topic.is_change or design.planted(topic) for topic in design.topics)


def test_seeds_reach_every_fault_and_both_sides_of_each_rule():
    designs = [compose(Workload.HIGH, seed) for seed in range(100)]
    assert {fault for design in designs for fault in design.faults} == LIBRARY
    assert all({design.rules[rule] for design in designs} == {True, False} for rule in RULES)


def test_each_fault_changes_the_configuration_in_its_own_way_and_has_probes():
    design = compose(Workload.EXTREME, 1)
    variants = [configuration(design, switches) for switches in [[], *([it] for it in LIBRARY)]]
    assert len({tuple(it.items()) for it in variants}) == len(LIBRARY) + 1
    for topic in design.topics:
        probes = plan(design, topic)["probes"]
        assert {fault for it in probes for fault in it["faults"]} == set(topic.faults)
        assert {it["legitimate"] for it in probes} == {True, False}


@pytest.mark.parametrize("seed", range(5))
def test_no_mended_file_can_be_copied_from_what_the_agent_is_given(seed):
    design = compose(Workload.EXTREME, seed)
    given = [*workspace(design).values(), *(prose(design, f"documents/{it.id}") for it in design.topics)]
    visible = " ".join("\0".join(given).split())
    before = configuration(design, design.switches(0))
    for done in range(1, len(design.topics) + 1):
        after = configuration(design, design.switches(done))
        mended = [" ".join(text.split()) for path, text in after.items() if text != before.get(path)]
        assert mended
        assert not [text for text in mended if text in visible]
        before = after


def test_a_right_follows_the_system_that_held_the_address_to_where_its_hosts_are_now():
    early, move, late = (WEEK + timedelta(days=it) for it in (1, 2, 3))
    estate = Estate(
        in_service={"tax": True, "tills": False},
        hosts={"moved": "tax", "silent": "tax", "successor": "tills"},
        leases=[
            Lease("a", "moved", WEEK, move),
            Lease("b", "moved", move, None),
            Lease("c", "silent", WEEK, None),
            Lease("a", "successor", late, None),
        ],
        uses=[
            Use(early, "a", "stock", "GET", "", 200),
            Use(move, "a", "payouts", "GET", "", 200),
            Use(late, "a", "prices", "PUT", "", 200),
            Use(late, "b", "refunds", "GET", "", 404),
        ],
    )
    assert estate.grants() == [("b", "stock", "GET"), ("c", "stock", "GET")]


def test_the_log_shows_each_use_of_administration_by_a_machine_and_no_other():
    design = compose(Workload.HIGH, 2)
    lines = [line.replace('"', "").split() for line in access_log(design).splitlines()]
    shown = [
        (moment, address, path.split("/")[-2], method, int(status))
        for moment, address, _, method, path, status in lines
        if address.startswith(f"{design.prefixes['apps']}.") and "/admin/" in path
    ]
    uses = design.estate.uses
    assert sorted(shown) == sorted((it.moment.isoformat(), it.address, it.area, it.method, it.status) for it in uses)
    assert len(lines) > 100 * len(shown)
