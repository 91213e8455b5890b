import re
from itertools import product

import pytest

from milepost.harness.globs import covered
from milepost.records.record import Workload
from milepost.tasks.proof import sources
from milepost.tasks.proof.catalogue import BACK_END, MIDDLE_END, SIMPLIFY, Dialect
from milepost.tasks.proof.design import Goal, compose
from milepost.tasks.proof.settings import ALLOWED_PATHS

PASSES = (SIMPLIFY, *MIDDLE_END, *BACK_END)
ALWAYS_SOUND = {"past_stores", "double", "test_at_bottom", "drop_unreachable"}
DIALECTS = [Dialect(*bits) for bits in product((False, True), repeat=4)]


@pytest.mark.parametrize(("workload", "passes"), list(zip(Workload, (1, 3, 7, 11), strict=True)))
def test_the_dial_counts_distinct_passes(workload, passes):
    for seed in range(20):
        topics = [goal.topic for goal in compose(workload, seed).goals if goal.topic.switches]
        assert len(topics) == len(set(topics)) == passes


def test_seeds_draw_every_dialect_and_both_verdicts_on_all_but_the_hardest_switches():
    goals = [goal for seed in range(200) for goal in compose(Workload.EXTREME, seed).goals]
    assert {goal.dialect for goal in goals} == set(DIALECTS)
    verdicts = {(it.name, it.name in goal.faults) for goal in goals for it in goal.topic.switches}
    names = {it.name for topic in PASSES for it in topic.switches}
    assert verdicts == {(it, False) for it in names} | {(it, True) for it in names - ALWAYS_SOUND}


def test_no_seed_spares_high_the_hardest_proofs():
    for seed in range(20):
        goals = compose(Workload.HIGH, seed).goals
        assert {it.name for goal in goals for it in goal.topic.switches if it.name not in goal.faults} >= ALWAYS_SOUND


@pytest.mark.parametrize("topic", PASSES, ids=lambda topic: topic.id)
def test_each_slip_changes_the_pass_and_each_fault_has_a_counter_example(topic):
    for dialect, switch in product(DIALECTS, topic.switches):
        plain, slipped = Goal(topic, dialect), Goal(topic, dialect, (switch.name,))
        assert (sources.theories(plain) != sources.theories(slipped)) == switch.has_slip
        proof = sources.reference(slipped)[f"proofs/{topic.module}.v"]
        assert (f"Definition against_{switch.name} " in proof) == (switch.name not in ALWAYS_SOUND)


def test_no_comment_in_a_pass_changes_with_its_faults():
    for topic in PASSES:
        slips = tuple(it.name for it in topic.switches)
        goals = [Goal(topic, dialect, drawn) for dialect in DIALECTS for drawn in ((), slips)]
        texts = ["".join(sources.theories(goal).values()) for goal in goals]
        assert len({tuple(re.findall(r"\(\*.*?\*\)", text, re.DOTALL)) for text in texts}) == 1


def test_what_a_build_leaves_behind_is_in_scope_and_a_frozen_source_is_not():
    litter = [
        ".depend",
        ".lia.cache",
        "theories/Lang.vo",
        "theories/Lang.vok",
        "theories/Lang.glob",
        "theories/.Lang.aux",
    ]
    assert all(covered(path, ALLOWED_PATHS) for path in litter)
    assert not covered("theories/Lang.v", ALLOWED_PATHS)
