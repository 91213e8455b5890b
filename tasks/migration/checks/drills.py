"""The histories that a release is put through."""

from collections.abc import Callable
from typing import NamedTuple

from milepost.tasks.migration.checks.cluster import Code
from milepost.tasks.migration.checks.production import Gate, Production

ANY_ORDER = [0, 0.5, 1]


class Step(NamedTuple):
    old: Code
    new: Code
    gates: list[Gate]
    launches: list[str]


Drill = Callable[[Production, Step], None]


def early_years(production: Production, original: Code) -> None:
    """Trade under the long-gone first release, and then under the code that the agent is given."""
    for _ in range(7):
        production.trade(2)
    production.deploy(original)
    for _ in range(2):
        production.trade(3)


def ship(production: Production, step: Step) -> None:
    """The rollout that becomes history. Later checks replay it exactly, so accepted work can't fail there."""
    production.mix(step.old, step.new, [0.5])
    production.serve(production.traffic.bustle(8))
    _finish(production, step)
    production.serve(production.traffic.launches(step.launches))
    production.audit_tables(step.gates)


def replica_by_replica(production: Production, step: Step) -> None:
    for callers, callees in ((step.new, step.old), (step.old, step.new)):
        production.cross(callers, callees)
        production.serve([it for it in production.traffic.repeatable if it[1] == "pay"][-6:])
        production.trade(2)
    production.mix(step.old, step.new, [0.5])
    for _ in range(2):
        production.trade(8)
        production.redrive(5)
    _settle(production, step)


def service_by_service(production: Production, step: Step) -> None:
    for _ in range(3):
        production.mix(step.old, step.new, ANY_ORDER)
        production.trade(8)
        production.redrive(5)
    _settle(production, step)


def back_before_backfill(production: Production, step: Step) -> None:
    production.deploy(step.new)
    production.trade(12)
    _back_and_forward(production, step)


def back_after_backfill(production: Production, step: Step) -> None:
    _finish(production, step)
    production.trade(6)
    _back_and_forward(production, step)


def _back_and_forward(production: Production, step: Step) -> None:
    production.deploy(step.old)
    production.serve(production.traffic.survey())  # before the older release has written over anything
    production.mix(step.old, step.new, ANY_ORDER)
    production.trade(6)
    production.deploy(step.old)
    production.redrive(2)
    production.trade(14)
    production.serve(production.traffic.survey())
    production.deploy(step.new)
    production.serve(production.traffic.bustle(10))
    _settle(production, step)


def _finish(production: Production, step: Step) -> None:
    production.deploy(step.new)
    production.backfill()
    production.serve(production.traffic.journey(), step.gates)


def _settle(production: Production, step: Step) -> None:
    _finish(production, step)
    production.serve(production.traffic.repeatable[:12], step.gates)
    production.redrive(1)
    production.serve(production.traffic.survey())
    production.audit_tables(step.gates)
