"""The remedy keeps to the rules, and the estate gets through a fresh day with it."""

import json
from typing import Any

from milepost.tasks.incident.checks.fleet import Fleet, State, undone
from milepost.tasks.incident.checks.reading import FormError, read_remedy
from milepost.tasks.kit.sealing import hidden_text
from milepost.tasks.kit.verdict import Figures, RejectedError, counted_as

OBJECTIVE = 0.01  # the share of a service's requests that may fail
MOST_REVERTS = 5


@counted_as("remedy_held")
def check() -> Figures:
    plan = json.loads(hidden_text("remedy.json"))
    try:
        fleet = Fleet(plan["estate"], _remedied(plan))
    except FormError as error:
        raise RejectedError(str(error)) from None
    readings = None
    for level, hour in plan["day"]:
        readings = fleet.settle(fleet.demand(level, hour), readings)
        if any(reading.failed > OBJECTIVE for reading in readings.values()):
            raise RejectedError("On the replayed day, the objective was missed again.")
    return {}


def _remedied(plan: dict[str, Any]) -> State:
    path, state = plan["path"], plan["state"]
    reverts, replicas = read_remedy(path)
    if len(reverts) > MOST_REVERTS:
        raise FormError(f"{path} reverts more than {MOST_REVERTS} changes.")
    if barred := sorted(reverts - plan["revertible"].keys()):
        raise FormError(f"{path}: {barred[0][:40]} is needed, or is not a change that is in force.")
    if unknown := sorted(replicas.keys() - plan["estate"]["pools"].keys()):
        raise FormError(f"{path}: there is no service {unknown[0][:40]}.")
    for change in sorted(reverts):
        state = undone(state, *plan["revertible"][change])
    remedied: State = state | {f"replicas/{name}": count for name, count in replicas.items()}
    if sum(count for key, count in remedied.items() if key.startswith("replicas/")) > plan["most_replicas"]:
        raise FormError(f"{path} leaves more than {plan['most_replicas']} replicas in all.")
    return remedied
