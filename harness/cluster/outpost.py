"""What a worker keeps for one run between its trials: the agents, a backend, the gateway and the tasks."""

import pickle
import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from weakref import WeakSet

from milepost.harness.cluster.courier import Courier, fetched, unpack
from milepost.harness.cluster.desk import Desk
from milepost.harness.cluster.line import GIVEN_UP, Line
from milepost.harness.cluster.remote_limits import RemoteLimits
from milepost.harness.ending import Ending
from milepost.harness.gateway.on_demand import GatewayOnDemand
from milepost.harness.owner import Owner
from milepost.harness.planning import Slot
from milepost.harness.preparation import Prepared
from milepost.harness.sandboxes import Site, choose_backend
from milepost.harness.seats import Seats
from milepost.harness.shared import Shared
from milepost.harness.sitting import play_out
from milepost.harness.stage import NO_ISOLATION, Stage, require_fit
from milepost.harness.tasks.load import load_task
from milepost.harness.tasks.targets import Loaded
from milepost.harness.vetting import Brief, vet
from milepost.records.errors import InputError
from milepost.records.events import Event
from milepost.records.record import Budget
from milepost.records.run_folder import OBJECTS, TRIALS
from milepost.records.workspaces.store import Store


@dataclass(frozen=True)
class Order:
    """For one sitting of a trial."""

    trial_id: str
    task_id: str
    task_digest: str
    agent: str
    attempt: int
    budget: Budget | None
    lessons: Sequence[Event]  # for the gateway


class Outpost:
    """Threads may share one."""

    def __init__(self, line: Line, owner: Owner, sandbox: str) -> None:
        self.owner = owner
        self._lock = threading.Lock()
        self._loading: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._stages: dict[str, Stage] = {}
        self._lines: WeakSet[Line] = WeakSet()
        self._gateway: GatewayOnDemand | None = None
        self._notes: SimpleQueue[str] = SimpleQueue()
        with fetched(line, "brief") as file:
            try:
                brief, outlines = pickle.load(file)  # which finds each provider's key here
            except ImportError as error:
                raise InputError(f"a plug-in can't be loaded ({error}). Install what it needs there.") from None
        self._brief: Brief = brief
        with ExitStack() as stack:
            self._scratch = Path(stack.enter_context(owner.temporary_folder()))
            (self._scratch / OBJECTS).mkdir()
            site = Site(owner, [self._scratch, brief.settings.out, *(task.folder for task in outlines)])
            self.backend = stack.enter_context(closing(choose_backend(sandbox, site, trusted=brief.is_trusted)))
            require_fit(outlines, self.backend)
            self.warnings = vet(brief, outlines, self.backend)
            self._stack = stack.pop_all()

    def sit(self, line: Line, order: Order) -> Ending:
        with self._lock:
            self._lines.add(line)
        brief, stage = self._brief, self._stage_for(line, order)
        with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
            ready = Prepared(
                replace(brief.settings, out=Path(folder)), brief.rates, brief.controls, brief.agents, stage, []
            )
            stage.prepare(lambda text: None if text == NO_ISOLATION else line.call(Desk.note, text), ready.layers)
            store = Store(self._scratch / OBJECTS, stage.store, line.disk.writing)
            _fetch_trial(line, Path(folder), store)
            (Path(folder) / OBJECTS).symlink_to(self._scratch / OBJECTS)
            courier, gateway = Courier(line, Path(folder, TRIALS, order.trial_id)), self._gateway_for(order)
            line.on_notice = lambda: gateway.cut_off_calls() if line.notice.cuts_off_calls else None
            limits = RemoteLimits(brief.settings.run_caps, line)
            shared = Shared(ready, line.disk, store, limits, gateway, Seats(1), None, courier)
            agent = next(agent for agent in brief.agents if agent.name == order.agent)
            slot = Slot(order.trial_id, stage.tasks[0], agent, order.attempt, order.budget)
            ending = play_out(shared, slot, shared.open_journal(slot))
            with self._lock:
                notes = [self._notes.get() for _ in range(self._notes.qsize())]
            for text in notes:
                courier.note(text)
            courier.send(everything=True)
            return ending

    def close(self) -> None:
        with self._lock:
            for line in self._lines:
                line.disk.fail(GIVEN_UP)
            self._stack.close()

    def _gateway_for(self, order: Order) -> GatewayOnDemand:
        with self._lock:
            if not self._gateway:
                rates, pace = self._brief.rates, self._brief.settings.requests_per_minute
                self._gateway = GatewayOnDemand(
                    rates, Store(self._scratch / OBJECTS), pace, self._notes.put, order.lessons
                )
                self._stack.callback(self._gateway.close)
            return self._gateway

    def _stage_for(self, line: Line, order: Order) -> Stage:
        with self._lock:
            loading = self._loading[order.task_id]
        with loading:
            if order.task_id not in self._stages:
                unpack(line, "task", home := Path(tempfile.mkdtemp(dir=self._scratch)))
                store = Store(self._scratch / "task-objects")
                task = load_task(next(home.iterdir()), store, self._brief.settings.selection.network)
                if task.digest != order.task_digest:
                    raise InputError(
                        f"the task '{order.task_id}' is not the one that the run began with. "
                        "Undo any edit to it, and put copies in place of links that lead out of its folder."
                    )
                with self._lock:
                    stage = Stage(Loaded([task], [], []), store, self.backend)
                    self._stages[order.task_id] = self._stack.enter_context(closing(stage))
            return self._stages[order.task_id]


def _fetch_trial(line: Line, folder: Path, store: Store) -> None:
    """Its objects join those of the worker's other trials, each all at once."""
    unpack(line, "trial", folder)
    theirs = Store(folder / OBJECTS)
    for file in (folder / OBJECTS).glob("*"):
        store.add(theirs.chunks(file.name))
    shutil.rmtree(folder / OBJECTS, ignore_errors=True)
