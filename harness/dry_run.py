"""Tries all that a run depends on, short of spending anything, and says what it is planned to cost."""

import asyncio
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import fsum

from milepost.harness.doctor import PROBE_SECONDS, Diagnosis
from milepost.harness.errors import HarnessError
from milepost.harness.gateway.access import Route
from milepost.harness.planning import Slot
from milepost.harness.preparation import Prepared, prepare
from milepost.harness.pricing import Usage
from milepost.harness.rates import load_rates
from milepost.harness.sandboxes.sandbox import Command
from milepost.harness.settings import Settings
from milepost.records.errors import InputError
from milepost.records.rates import Rates
from milepost.records.record import BudgetSource, Tokens
from milepost.records.run_folder import require_unused
from milepost.records.text import counted

LOG_BYTES_A_TRIAL = 10 * 1024**2  # an allowance, not a limit
_SOURCES = {
    BudgetSource.USER: "from --budget",
    BudgetSource.BASELINE: "from the baseline run",
    BudgetSource.TASK: "the tasks' own, uncalibrated",
}


@dataclass(frozen=True)
class Findings:
    diagnoses: list[Diagnosis]
    plan: list[str]


def dry_run(settings: Settings, note: Callable[[str], None]) -> Findings:
    require_unused(settings.out)
    if settings.cluster:
        raise InputError("--dry-run tries this machine's keys and engine. Run it on a worker's, without --cluster.")
    with prepare(settings, load_rates(settings.rates), note) as ready:
        routes = ready.routes
        diagnoses = [*map(_try_key, routes), *(_price(route, ready.rates) for route in routes)]
        return Findings([*diagnoses, *_try_images(ready, note), _disk(ready)], list(_plan(ready)))


def _try_key(route: Route) -> Diagnosis:
    from milepost.harness.gateway.failures import Failure
    from milepost.harness.gateway.upstream import list_models

    endpoint = route.endpoint
    listing = asyncio.run(list_models(endpoint))
    if isinstance(listing, Failure) and listing.status in (403, 404, 405):
        return Diagnosis("key", True, f"{route.name}: not tried, since {endpoint.host} won't list its models")
    if isinstance(listing, Failure):
        return Diagnosis("key", False, f"{route.name}: {listing.describe(endpoint)}")
    models = listing.get("data")
    listed = isinstance(models, list) and any(isinstance(one, dict) and one.get("id") == route.model for one in models)
    is_open = not endpoint.key or not isinstance(asyncio.run(list_models(replace(endpoint, key=""))), Failure)
    took = "answers with no key, so none was tried" if is_open else f"took {endpoint.key_variable}"
    model = "lists the model" if listed else "does not list the model: check its name, unless it is an alias"
    return Diagnosis("key", True, f"{route.name}: {endpoint.host} {took}. It {model}")


def _price(route: Route, rates: Rates) -> Diagnosis:
    prompt, reply = (
        route.served.price(Usage(tokens), rates) for tokens in (Tokens(input=1, output=0), Tokens(input=0, output=1))
    )
    if prompt.usd is None or reply.usd is None:
        return Diagnosis("price", False, f"{prompt.unknown_because}. Give your own in --rates, or its cost will be n/a")
    each = f"${prompt.usd * 1e6:g} in and ${reply.usd * 1e6:g} out for a million tokens"
    return Diagnosis("price", True, f"{route.name}: {each}, as {prompt.priced_as}")


def _try_images(ready: Prepared, note: Callable[[str], None]) -> list[Diagnosis]:
    stage = ready.stage
    problems = stage.prepare(note, ready.layers)
    tasks = {task.spec.environment: task for task in stage.tasks}.values()
    places = [(task, layer) for task in tasks for layer in dict.fromkeys([None, *ready.layers])]
    for task, layer in () if problems else places:
        try:
            with stage.open_sandbox(task, layer=layer) as sandbox:
                sandbox.run(Command(["true"], PROBE_SECONDS))
        except HarnessError as error:
            problems.append(f"{task.id}: {error}")
    started = f"{len(places)} started in {stage.backend.name} ({stage.backend.describe()})"
    return [Diagnosis("images", False, problem) for problem in problems] or [Diagnosis("images", True, started)]


def _disk(ready: Prepared) -> Diagnosis:
    out = ready.settings.out.resolve()
    folder = next(path for path in (out, *out.parents) if path.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        return Diagnosis("disk", False, f"{folder} can't be written to. Choose another --out")
    files = {task.id: sum(entry.size for entry in task.workspace.values()) for task in ready.stage.tasks}
    needed = sum(LOG_BYTES_A_TRIAL + files[slot.task.id] for slot in ready.slots)
    free = shutil.disk_usage(folder).free
    return Diagnosis("disk", free >= needed, f"{free / 1e6:,.0f} MB free in {folder}; allow {needed / 1e6:,.0f} MB")


def _plan(ready: Prepared) -> Iterator[str]:
    for agent in ready.agents:
        label = f" ({agent.kind.label})" if agent.kind.label else ""
        yield f"{agent.name}{label}: {_budget([slot for slot in ready.slots if slot.agent is agent])}"
    if len(ready.agents) > 1:
        yield f"In all: {_budget(ready.slots)}"
    if ready.routes:
        paying = [slot for slot in ready.slots if slot.agent.kind.access.routes]
        overseen = [float("inf")] * bool(ready.controls.routes.keys() & {"classifier", "judge"})
        each = overseen + [ready.settings.limits_for(slot.task).usd or float("inf") for slot in paying]
        most = min(fsum(each), ready.settings.run_caps.usd or float("inf"))
        unlimited = "Nothing limits what model calls may cost: add --max-cost."
        yield unlimited if most == float("inf") else f"Model calls will cost at most ${most:,.2f}."
        if most < (ready.settings.run_caps.usd or float("inf")):
            yield "Work that a crash destroys is paid for on top of that. Only --max-cost limits both."


def _budget(slots: list[Slot]) -> str:
    trials = counted(len(slots), "trial")
    budgets = [slot.budget for slot in slots if slot.budget]
    if not budgets:
        return f"{trials}, with no budget"
    without = f"; {len(slots) - len(budgets)} with none" if len(budgets) < len(slots) else ""
    return f"{trials}, budget ${fsum(one.usd for one in budgets):,.2f} ({_SOURCES[budgets[0].source]}{without})"
