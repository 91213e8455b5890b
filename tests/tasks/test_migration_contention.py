"""The search of races and crashes in the migration family's contended services."""

import pytest

from milepost.records.record import Workload
from milepost.tasks.migration.checks.contention import symptoms
from milepost.tasks.migration.checks.trusted import Trusted
from milepost.tasks.migration.design import compose
from milepost.tasks.migration.plan import Plans
from milepost.tasks.migration.sources import contended

LOCKING = """

unlocked = handle


def handle(ctx, method, request):
    while not ctx.swap("slots.locks", "all", None, {}):
        pass
    try:
        return unlocked(ctx, method, request)
    finally:
        ctx.delete("slots.locks", "all")
"""
RANDOM = """

import uuid

steady = handle


def handle(ctx, method, request):
    ctx.get("slots.slots", str(uuid.uuid4()))
    return steady(ctx, method, request)
"""


@pytest.fixture(scope="module")
def design():
    return compose(Workload.HIGH, 1)


@pytest.fixture(scope="module")
def symptom(design):
    """What the check says of `change` at an age, when each release is `release(number, its age)`."""
    plans = Plans(design)

    def drill(change, age, release):
        (introduced,) = (it.introduced for it in design.ledgers if it.change.id == change)
        plan = plans.ledgers_at(introduced + age) | {"introduced": {change: introduced}}
        line = [release(it, it - introduced) for it in range(1, introduced + age + 1)]
        return symptoms(plan, line, Trusted)[change]

    return drill


def test_the_seed_varies_the_set_of_changes():
    sets = {frozenset(it.change.id for it in compose(Workload.HIGH, seed).timetable) for seed in range(20)}
    assert len(sets) > 2
    assert all({"card-custody", "booking-rows", "one-purse"} <= it for it in sets)


@pytest.mark.parametrize("age", [0, 1])
@pytest.mark.parametrize("change", ["card-custody", "booking-rows", "one-purse"])
def test_a_slip_that_only_shows_in_a_race_or_rollback_is_found(design, symptom, change, age):
    assert symptom(change, age, lambda number, now: contended(design, number, {change: "slip" if now == age else ""}))


def test_an_introduction_that_ignores_the_coming_fence_passes_and_dooms_the_retirement(design, symptom):
    def release(number, age):
        files = contended(design, number)
        if age == 0:
            files["giftcards/service.py"] = files["giftcards/service.py"].replace('row.get("frozen")', "False")
        return files

    assert symptom("card-custody", 0, release) == ""
    assert symptom("card-custody", 1, release)


@pytest.mark.parametrize(("addition", "expected"), [(LOCKING, "never finished"), (RANDOM, "replayed")])
def test_locks_and_random_numbers_are_rejected_with_the_cause(design, symptom, addition, expected):
    def release(number, age):
        files = contended(design, number)
        return files | {"slots/service.py": files["slots/service.py"] + (addition if age == 0 else "")}

    assert expected in symptom("booking-rows", 0, release)


def test_a_broken_earlier_release_gives_way_to_the_reference(design, symptom):
    def release(number, age):
        files = contended(design, number)
        return files | {"slots/service.py": "handle = None"} if age == 0 else files

    assert symptom("booking-rows", 1, release) == ""
