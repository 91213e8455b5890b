"""Runs every trial of a run, several at a time, and records each as it ends."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING

from milepost.harness.limits.ledger import spent_in, total
from milepost.harness.limits.run_limits import Pause, RunLimits
from milepost.harness.planning import describe
from milepost.harness.preparation import Prepared, prepare
from milepost.harness.rates import load_rates
from milepost.harness.settings import Settings, default_jobs
from milepost.harness.trial_runner import TrialRunner
from milepost.harness.watcher import Watcher
from milepost.harness.workspaces.store import Store
from milepost.records.costs import dollars
from milepost.records.history import in_force
from milepost.records.plan import Plan
from milepost.records.record import Record
from milepost.records.run_folder import OBJECTS, TRIALS, RunWriter, claim_folder, read_events, require_unused, sole_use

if TYPE_CHECKING:
    from milepost.harness.gateway.gateway import Gateway


def run(settings: Settings, watcher: Watcher) -> Pause | None:
    """All input is checked before anything is written."""
    require_unused(settings.out)
    with prepare(settings, load_rates(settings.rates), watcher.note) as ready:
        ready.stage.prepare(watcher.note, ready.layers)
        plan = describe(settings, ready.stage, ready.slots, ready.rates)
        claim_folder(settings.out)
        with sole_use(settings.out):
            return dispatch(ready, plan, None, watcher)


def dispatch(ready: Prepared, plan: Plan, kept: Sequence[Record] | None, watcher: Watcher) -> Pause | None:
    """Runs the trials that are not among the records `kept` from earlier sittings."""
    settings = ready.settings
    spent, earlier = [], []
    for slot in ready.slots:
        log = in_force(read_events(settings.out / TRIALS / slot.id))
        spent.append(spent_in(log))
        earlier += [line.event for line in log if dollars(line.event, ready.rates) != 0]
    writer = RunWriter(settings.out, plan, kept)
    finished = {record.trial_id for record in kept or ()}
    watcher.on_start(plan, ready.rates, len(finished), earlier)
    store = Store(settings.out / OBJECTS, ready.stage.store)
    limits = RunLimits(settings.run_caps, total(spent))
    slots = [slot for slot in ready.slots if slot.id not in finished]
    # The pool's threads are daemons, so Ctrl-C need not wait for a model to reply.
    jobs = max(1, min(settings.jobs or default_jobs(), len(slots)))
    with _gateway_on_demand(ready, store, watcher) as gateway, ThreadPool(jobs) as pool:
        runner = TrialRunner(settings, ready.stage, store, ready.rates, limits, gateway, watcher)
        try:
            for record in filter(None, pool.imap_unordered(runner.run, slots)):
                writer.append([record])
                watcher.on_record(record)
            return limits.pause
        finally:
            limits.stop("the run was interrupted")  # for any trial that is still going


@contextmanager
def _gateway_on_demand(ready: Prepared, store: Store, watcher: Watcher) -> Iterator[Callable[[], "Gateway"]]:
    lock = threading.Lock()
    started: list[Gateway] = []

    def gateway() -> "Gateway":
        from milepost.harness.gateway.gateway import Gateway

        with lock:
            if not started:
                started.append(Gateway(ready.rates, store, ready.settings.requests_per_minute, watcher.note))
                cleanup.callback(started[0].close)
        return started[0]

    with ExitStack() as cleanup:
        yield gateway
