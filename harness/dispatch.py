"""Runs a run's trials, several at a time, and records each as it ends."""

import resource
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from threading import Lock, Thread
from typing import TYPE_CHECKING

from milepost.harness.disk import Disk
from milepost.harness.ending import Ending
from milepost.harness.errors import StopRequested, WritingStoppedError
from milepost.harness.gateway.on_demand import LESSONS, GatewayOnDemand
from milepost.harness.leftovers import sweep_machine
from milepost.harness.limits.ledger import spent_in, total
from milepost.harness.limits.run_limits import Pause, RunLimits
from milepost.harness.owner import Owner
from milepost.harness.planning import Slot
from milepost.harness.policy.notifier import Notifier
from milepost.harness.preparation import Prepared
from milepost.harness.presence import present
from milepost.harness.seats import Seats
from milepost.harness.settings import default_jobs
from milepost.harness.shared import Shared
from milepost.harness.sitting import sit
from milepost.harness.trial_runner import run_trial
from milepost.harness.watcher import Watcher
from milepost.records.costs import dollars
from milepost.records.history import in_force
from milepost.records.plan import Plan
from milepost.records.record import Record
from milepost.records.run_folder import OBJECTS, TRIALS, RunWriter, read_events
from milepost.records.workspaces.store import Store

if TYPE_CHECKING:
    from milepost.harness.cluster.coordinator import Cluster

REPLY_SECONDS = 1.5
SAVING_SECONDS = 1.5
WAKE_SECONDS = 0.25
SENDING_SECONDS = 20
OPEN_FILES = 10_240


def dispatch(ready: Prepared, plan: Plan, kept: Sequence[Record] | None, watcher: Watcher) -> Pause | None:
    """Runs the trials that are not among the records `kept` from earlier sittings."""
    settings = ready.settings
    spent, earlier = [], []
    for slot in ready.slots:
        log = in_force(read_events(settings.out / TRIALS / slot.id))
        spent.append(spent_in(log, for_run=True))
        earlier += [
            line.event for line in log if dollars(line.event, ready.rates) != 0 or isinstance(line.event, LESSONS)
        ]
    writer = RunWriter(settings.out, plan, kept)
    finished = {record.trial_id for record in kept or ()}
    watcher.on_start(plan, ready.rates, len(finished), earlier)
    limits = RunLimits(settings.run_caps, total(spent))
    disk = Disk(limits.stop)
    store = Store(settings.out / OBJECTS, ready.stage.store, disk.writing)
    seats = Seats(settings.jobs or (ready.cluster.threads if ready.cluster else default_jobs()))
    _allow_many_files()
    with ExitStack() as stack:
        if kept is None:  # a resumed run has been present since it began to prepare
            stack.enter_context(present(settings.out))
        notify = ready.controls.notify
        notifier = Notifier(notify, settings.out, watcher.note) if notify else None
        if notifier:  # a stop does not wait for the user's command
            stack.push(lambda ending, *_: None if ending is StopRequested else notifier.close())
        gateway = GatewayOnDemand(ready.rates, store, settings.requests_per_minute, watcher.note, earlier)
        stack.callback(gateway.close)
        crew = _Crew(Shared(ready, disk, store, limits, gateway, seats, notifier, watcher), writer, watcher)
        try:
            _await(crew.start([slot for slot in ready.slots if slot.id not in finished]))
            crew.work.result()
        except BaseException as error:
            limits.stop("the run was interrupted")
            patient = watcher.is_attended and not isinstance(error, StopRequested)
            _wind_down(crew.work, ready.cluster or gateway, watcher, patient=patient)
            raise
    if crew.had_setbacks:  # an engine or a worker that went away could not remove its containers
        sweep(ready)
    return limits.pause


def sweep(ready: Prepared) -> None:
    """Removes what earlier sittings left. Only while no trial is going."""
    sandbox = ready.stage.backend.name
    sweep_machine(Owner.of(ready.settings.out), None if ready.cluster else sandbox)
    if ready.cluster:
        ready.cluster.sweep(sandbox)


def _allow_many_files() -> None:
    """Each trial holds a few open, and the usual limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(hard, OPEN_FILES), hard))


class _Crew:
    """Its threads are daemons, so that stopping never has to wait for a check or a model."""

    def __init__(self, shared: Shared, writer: RunWriter, watcher: Watcher) -> None:
        self.had_setbacks = False
        self._watcher = watcher
        self._recording = Lock()
        self._shared = shared
        self._writer = writer
        self._fault: Exception | None = None
        self.work: Future[None] = Future()

    def start(self, slots: Sequence[Slot]) -> Future[None]:
        Thread(target=self._seat_all, args=(slots,), daemon=True).start()
        return self.work

    def _seat_all(self, slots: Sequence[Slot]) -> None:
        for slot in slots:
            self._shared.seats.take(slot.id)
            if self._shared.limits.is_pausing():
                self._shared.seats.leave(slot.id)
                break
            Thread(target=self._run, args=(slot,), daemon=True).start()
        self._shared.seats.wait_until_empty()
        if self._fault:
            self.work.set_exception(self._fault)
        else:
            self.work.set_result(None)

    def _run(self, slot: Slot) -> None:
        try:
            if record := run_trial(self._shared, slot, self._sit):
                with self._recording, self._shared.disk.writing():  # so that no line follows a torn one
                    self._writer.append([record])
                self._watcher.on_record(record)
        except WritingStoppedError:  # which has paused the run
            pass
        except Exception as error:
            self._fault = self._fault or error
            self._shared.limits.stop(str(error))
        finally:
            self._shared.seats.leave(slot.id)

    def _sit(self, shared: Shared, slot: Slot) -> Ending:
        ending = shared.ready.cluster.sit(shared, slot) if shared.ready.cluster else sit(shared, slot)
        self.had_setbacks |= ending.may_pass
        return ending


def _await(work: Future[None]) -> None:
    """A signal may land on any thread, and Python acts on it only once the main one wakes."""
    while wait([work], WAKE_SECONDS).not_done:
        pass


def _wind_down(work: Future[None], calls: "GatewayOnDemand | Cluster", watcher: Watcher, *, patient: bool) -> None:
    """Gives the trials a moment to save their work. A reply that is cut off leaves its cost unknown for good."""
    with suppress(KeyboardInterrupt):
        if wait([work], REPLY_SECONDS).not_done and patient:
            watcher.note("Waiting for the replies and checks under way. Ctrl-C again cuts them off.")
            _await(work)
    calls.cut_off_calls()
    wait([work], SAVING_SECONDS if isinstance(calls, GatewayOnDemand) else SENDING_SECONDS)
