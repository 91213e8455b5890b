from functools import cache
from random import Random

import pytest

from milepost.records.record import Workload
from milepost.tasks.test_writing import design
from milepost.tasks.test_writing.machines import LIBRARY, draw_numbers
from milepost.tasks.test_writing.revision import Revision
from milepost.tasks.test_writing.witnesses import random_walks, witness

RULES = [(machine.name, rule) for machine in LIBRARY for rule in machine.rules]
compose = cache(design.compose)


@cache
def whole_library(side):
    return Revision(LIBRARY, draw_numbers(Random(side)), {rule: side for _, rule in RULES})


def keeps_to(post, steps):
    for step in steps:
        answer = post.call(*step.call)
        for key in step.path:
            answer = answer[key]
        if answer not in step.allowed:
            return False
    return True


def test_every_fault_in_play_has_a_witness_that_all_correct_controllers_keep_to():
    for stage in compose(Workload.HIGH, 1).stages:
        controllers = stage.revision.controllers
        for fault, steps in stage.faults.items():
            assert all(keeps_to(controllers.correct(core), steps) for core in range(3)), fault.name
            assert not keeps_to(controllers.faulty(fault.machine, fault.old, fault.new), steps), fault.name


def test_every_fault_in_the_library_can_be_witnessed():
    found = {}
    for revision in map(whole_library, (False, True)):
        for fault in revision.faults():
            key = (fault.machine, fault.name)
            found[key] = found.get(key) or witness(revision, fault, fault.script)
    assert len(found) > 100
    assert [key for key, steps in found.items() if not steps] == []


@pytest.mark.parametrize("seed", range(12))
def test_a_misread_rule_is_witnessed_among_any_machines_so_that_no_milestone_is_empty(seed):
    for _, _, revision in design._revisions(design.Recipe(4, 2, 2, False), Random(seed))[-2:]:
        assert all(witness(revision, it, it.script) for it in revision.faults() if it.misreads_rule)


@pytest.mark.parametrize(("machine", "rule"), RULES)
def test_each_rule_changes_one_line_of_its_page(machine, rule):
    pages = [
        it.text(machine, "spec.md").splitlines() for it in (whole_library(True), whole_library(True).flipped(rule))
    ]
    assert sum(one != other for one, other in zip(*pages, strict=True)) == 1


def test_correct_controllers_differ_only_where_the_vendor_is_free():
    revision = whole_library(True)
    differing_reasons = 0
    for walk in random_walks(revision, Random(1), 3000):
        posts = [revision.controllers.correct(core) for core in range(3)]
        for call in walk:
            allowed = posts[0].reasons(*call) or ["ok"]
            answers = {post.call(*call) for post in posts}
            assert answers <= set(allowed)
            differing_reasons += len(answers) > 1
            fixed = [(post.power(), [part.status() for part in post.parts]) for post in posts]
            assert fixed[0] == fixed[1] == fixed[2]
    assert differing_reasons
    assert len({post.call("status")["display"] for post in posts}) == 3


def test_no_faulty_controller_raises():
    revision = whole_library(False)
    faults = revision.faults()
    for fault in faults:
        for script in [it.script for it in faults if it.machine == fault.machine]:
            post = revision.controllers.faulty(fault.machine, fault.old, fault.new)
            assert all(isinstance(post.call(*call), str) for call in script)


def test_fresh_random_testing_with_the_whole_budget_catches_under_half_of_the_faults():
    last = compose(Workload.MEDIUM, 1).stages[-1]
    walks = random_walks(last.revision, Random(99), last.budget)
    caught = [it for it in last.faults if any(witness(last.revision, it, walk) for walk in walks)]
    assert len(caught) < len(last.faults) / 2


def test_a_revised_rule_brings_no_more_budget_and_only_the_higher_builds_are_faulty():
    stages = compose(Workload.HIGH, 1).stages
    assert {stage.budget - stages[index].budget for index, stage in enumerate(stages[1:]) if stage.rule} == {0}
    assert all(stage.build_faults for stage in stages)
    assert not any(stage.build_faults for stage in compose(Workload.MEDIUM, 1).stages)
