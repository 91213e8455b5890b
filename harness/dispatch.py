"""Runs a run's trials, several at a time, and records each as it ends."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from multiprocessing.pool import ThreadPool
from threading import Thread

from milepost.harness.gateway.on_demand import LESSONS, GatewayOnDemand
from milepost.harness.limits.ledger import spent_in, total
from milepost.harness.limits.run_limits import Pause, RunLimits
from milepost.harness.planning import Slot
from milepost.harness.preparation import Prepared
from milepost.harness.settings import default_jobs
from milepost.harness.trial_runner import TrialRunner
from milepost.harness.watcher import Watcher
from milepost.harness.workspaces.store import Store
from milepost.records.costs import dollars
from milepost.records.history import in_force
from milepost.records.plan import Plan
from milepost.records.record import Record
from milepost.records.run_folder import OBJECTS, TRIALS, RunWriter, read_events

REPLY_SECONDS = 1.5
SAVING_SECONDS = 1.5


def dispatch(ready: Prepared, plan: Plan, kept: Sequence[Record] | None, watcher: Watcher) -> Pause | None:
    """Runs the trials that are not among the records `kept` from earlier sittings."""
    settings = ready.settings
    spent, earlier = [], []
    for slot in ready.slots:
        log = in_force(read_events(settings.out / TRIALS / slot.id))
        spent.append(spent_in(log, with_lost=True))
        earlier += [
            line.event for line in log if dollars(line.event, ready.rates) != 0 or isinstance(line.event, LESSONS)
        ]
    writer = RunWriter(settings.out, plan, kept)
    finished = {record.trial_id for record in kept or ()}
    watcher.on_start(plan, ready.rates, len(finished), earlier)
    store = Store(settings.out / OBJECTS, ready.stage.store)
    limits = RunLimits(settings.run_caps, total(spent))
    with closing(GatewayOnDemand(ready.rates, store, settings.requests_per_minute, watcher.note, earlier)) as gateway:
        runner = TrialRunner(settings, ready.stage, store, ready.rates, limits, gateway, watcher)
        work: Future[None] = Future()
        slots = [slot for slot in ready.slots if slot.id not in finished]
        Thread(target=_run_all, args=(runner, slots, writer, work), daemon=True).start()
        try:
            work.result()
        except BaseException:
            limits.stop("the run was interrupted")
            _wind_down(work, gateway, watcher)
            raise
    return limits.pause


def _run_all(runner: TrialRunner, slots: Sequence[Slot], writer: RunWriter, work: Future[None]) -> None:
    """All of these threads are daemons, so that stopping never has to wait for a check or a model."""
    try:
        with ThreadPool(max(1, min(runner.settings.jobs or default_jobs(), len(slots)))) as pool:
            for record in filter(None, pool.imap_unordered(runner.run, slots)):
                writer.append([record])
                runner.watcher.on_record(record)
        work.set_result(None)
    except Exception as error:
        work.set_exception(error)


def _wind_down(work: Future[None], gateway: GatewayOnDemand, watcher: Watcher) -> None:
    """Gives the trials a moment to save their work. A reply that is cut off leaves its cost unknown for good."""
    with suppress(KeyboardInterrupt):
        if wait([work], REPLY_SECONDS).not_done and watcher.is_attended:
            watcher.note("Waiting for the replies and checks under way. Ctrl-C again cuts them off.")
            wait([work])
    gateway.cut_off_calls()
    wait([work], SAVING_SECONDS)
