"""The contended services stay right through overlapping requests, crashes and rollbacks."""

import gc
import os
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.migration.checks.cluster import Code, OutageError
from milepost.tasks.migration.checks.races import Rollout
from milepost.tasks.migration.checks.remote import Submitted, of_services, prepare, read_release
from milepost.tasks.migration.checks.runtime import Sources
from milepost.tasks.migration.checks.scripts import script
from milepost.tasks.migration.checks.stepping import Replica
from milepost.tasks.migration.checks.trusted import Trusted
from milepost.tasks.migration.checks.world import World


def check() -> Figures:
    plan, host = prepare("ledgers.json")
    gc.disable()  # the search keeps all that it makes
    folders = [os.path.join(os.environ["MILEPOST_CHECKPOINTS"], it) for it in plan["accepted"]]

    def load(sources: Sources) -> Code:
        """Files that are the family's own, to the letter, need no second process."""
        own = any(sources.items() <= it.items() for it in plan["reference"])
        return Trusted(sources) if own else Submitted(host, sources)

    try:
        faults = symptoms(plan, [read_release(it) for it in [*folders, "."]], load)
    finally:
        host.close()
    figures: Figures = {"races_run": len(faults), "races_held": sum(not it for it in faults.values())}
    for change, fault in faults.items():
        if fault:
            raise RejectedError(f"In a drill of `{change}` under docs/contention.md, {fault}.", figures)
    return figures


def symptoms(plan: dict[str, Any], releases: list[Sources], load: Callable[[Sources], Code]) -> dict[str, str]:
    """The symptom, or "", of each change that has a step due or whose services this release alters."""
    faults = {}
    for change, introduced in plan["introduced"].items():
        services = script(change, plan["salt"]).services
        line, reference = (
            [of_services(it, services) for it in sources]
            for sources in ([plan["reference"][0], *releases], plan["reference"])
        )
        if line[-1] != line[-2] or len(releases) - introduced in (0, 1):
            try:
                _drill(change, plan, [load(it) for it in line], [load(it) for it in reference])
                faults[change] = ""
            except OutageError as outage:
                faults[change] = str(outage)
    return faults


def _drill(change: str, plan: dict[str, Any], line: list[Code], stand_ins: list[Code]) -> None:
    """Where a repair has broken the line of accepted releases, the reference's stand in for the oldest."""
    requests, introduced = script(change, plan["salt"]), plan["introduced"][change]
    replicas = [Replica(code, number - introduced) for number, code in enumerate(line)]
    for replaced in range(1, len(line)):
        *past, present = (Rollout(change, requests, *pair) for pair in pairwise(replicas))
        world = World().run(replicas[0], requests.opening)
        try:
            for rollout in past:
                world = rollout.ship(world)
            break
        except OutageError:
            if replaced == len(line) - 1:
                raise
            replicas[replaced] = Replica(stand_ins[replaced], replaced - introduced)
    present.ship(world)
    present.race(world)
