"""A cluster as a run sees it: somewhere to send its trials."""

import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from distributed import Client

from milepost.harness.cluster import worker
from milepost.harness.cluster.desk import Desk, TrialDesk
from milepost.harness.cluster.errands import SCHEDULER_LOST, Errands, WorkerLostError
from milepost.harness.cluster.outpost import Order
from milepost.harness.cluster.packing import pack
from milepost.harness.ending import Ending
from milepost.harness.errors import HarnessError, RunPausedError
from milepost.harness.leftovers import Swept
from milepost.harness.owner import Owner
from milepost.harness.planning import Slot
from milepost.harness.sandboxes.protocol import Box, Environment, Layer
from milepost.harness.shared import Shared
from milepost.harness.tasks.task import Task
from milepost.harness.vetting import Brief
from milepost.records.errors import InputError
from milepost.records.events import TrialEnded, TrialPaused
from milepost.records.history import events_of, in_force
from milepost.records.record import Outcome

PACED_APART = "A limit on requests a minute holds for each worker, not for all together."


class Cluster:
    def __init__(self, client: Client, errands: Errands, owner: Owner, note: Callable[[str], None]) -> None:
        self.warnings: list[str] = []
        self._client = client
        self._errands = errands
        self._owner = owner
        self._note = note
        self._brief = b""
        self._cutting_off = threading.Event()
        self._failed_on: defaultdict[str, set[str]] = defaultdict(set)  # the workers, by trial

    @property
    def threads(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def survey(self, brief: Brief, tasks: Sequence[Task]) -> "WorkersBackend":
        """One worker checks the run against its machine and its keys. The others do so before their first trial."""
        self._brief = pack(brief, tasks)
        self.sweep(None)  # the trials of a coordinator that was killed may still hold the workers
        try:
            work = partial(worker.survey, self._owner, brief.settings.sandbox)
            found = self._errands.send(work, Desk(self._brief, self._note))
        except (WorkerLostError, RunPausedError) as error:
            raise InputError(
                f"--cluster {brief.settings.cluster}: the run could not start, since {error}. "
                "Check that the scheduler and its workers are up, and have Milepost installed."
            ) from None
        is_paced = brief.settings.requests_per_minute or any(it.endpoint.requests_per_minute for it in brief.routes)
        self.warnings = found.warnings + [PACED_APART] * bool(is_paced)
        return WorkersBackend(found)

    def sit(self, shared: Shared, slot: Slot) -> Ending:
        task, lessons = slot.task, shared.gateway.lessons
        order = Order(slot.id, task.id, task.digest, slot.agent.name, slot.attempt, slot.budget, lessons)
        work = partial(worker.sit, self._owner, shared.ready.stage.backend.name, order)
        with closing(TrialDesk(self._brief, shared, slot, self._cutting_off)) as desk:
            try:
                ending = self._errands.send(work, desk, self._failed_on[slot.id])
            except (RunPausedError, InputError) as error:
                shared.limits.stop(str(error))
                ending = Ending(TrialPaused(reason=str(error)))
                if desk.has_begun:
                    ending = _write_down(ending, desk)
            except WorkerLostError as error:
                self._note(f"Warning: the worker {desk.worker or 'of a trial'} dropped out.")
                ending = _write_down(Ending.by(error), desk)
        if ending.may_pass and desk.worker:
            self._failed_on[slot.id].add(desk.worker)
        return replace(ending, stops_the_run=False)  # the other workers have engines of their own

    def cut_off_calls(self) -> None:
        self._cutting_off.set()

    def sweep(self, sandbox: str | None) -> Swept:
        """Has every worker remove what earlier coordinators, and workers that died, left of the run."""
        return self._on_every_worker(worker.sweep, self._owner, sandbox, self._errands.inbox)

    def close(self) -> None:
        self._on_every_worker(worker.leave, self._errands.inbox)

    def _on_every_worker(self, work: Callable[..., Awaitable[Swept]], *arguments: object) -> Swept:
        if not self._errands.is_connected:
            return Swept(doubts=(f"{SCHEDULER_LOST}.",))
        try:
            answers = self._client.run(work, *arguments, on_error="return")
        except OSError as error:
            return Swept(doubts=(f"{SCHEDULER_LOST} ({error}).",))
        each = (it if isinstance(it, Swept) else Swept(doubts=(f"{name}: {it}",)) for name, it in answers.items())
        return sum(each, Swept())


class WorkersBackend:
    """Describes the workers' sandboxes to the coordinator, which starts none."""

    def __init__(self, survey: worker.Survey) -> None:
        self.name, self.isolated, self._description = survey.sandbox, survey.isolated, survey.description

    def describe(self) -> str:
        return self._description

    def lacks(self, environment: Environment, layer: Layer | None = None) -> str | None:
        return None

    def prepare(self, environment: Environment, note: Callable[[str], None], layer: Layer | None = None) -> None:
        pass

    def start(self, environment: Environment, layer: Layer | None = None) -> Box:
        raise HarnessError("a cluster's coordinator has no sandboxes")

    def close(self) -> None:
        pass


def _write_down(ending: Ending, desk: TrialDesk) -> Ending:
    """Unless the trial's outcome had arrived before its worker went."""
    journal = desk.open_journal()
    for ended in events_of(in_force(journal.events), TrialEnded):
        if ended.outcome is not Outcome.ERROR:
            return Ending(ended)
    journal.close_calls()
    journal.log(ending.event)
    return ending
