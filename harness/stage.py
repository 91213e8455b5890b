"""What `run` and `task validate` both need around them: loaded tasks and a place to run them."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import product
from pathlib import Path

from milepost.harness.errors import HarnessError
from milepost.harness.owner import Owner
from milepost.harness.sandboxes import Site, choose_backend
from milepost.harness.sandboxes.protocol import Backend, Environment, Layer
from milepost.harness.sandboxes.sandbox import Sandbox
from milepost.harness.sandboxes.whole import WholeSandbox
from milepost.harness.tasks.reference import Reference
from milepost.harness.tasks.targets import Loaded, Selection, load_tasks
from milepost.harness.tasks.task import Task
from milepost.records.errors import InputError
from milepost.records.workspaces.store import Store

NO_ISOLATION = (
    "Warning: the process sandbox has no isolation: agents and checks run with your rights, and can see hidden files. "
    "`milepost doctor` says how to get a real one."
)


class Stage:
    def __init__(self, loaded: Loaded, store: Store, backend: Backend) -> None:
        self.tasks, self.suites, self.warnings = loaded.tasks, loaded.suites, loaded.warnings
        self.store = store
        self.backend = backend
        self.references = {task.id: Reference(task, partial(self.open_sandbox, task)) for task in self.tasks}
        self._open: set[Sandbox] = set()
        self._changed = threading.Condition()
        self._starting = 0
        self.closed = False

    def prepare(self, note: Callable[[str], None], layers: Sequence[Layer] = ()) -> list[str]:
        """Gives what went wrong. Whatever needs a broken image will meet its error again, and report it."""
        if not self.backend.isolated:
            note(NO_ISOLATION)
        problems = []
        for_agents = product((task.spec.environment for task in self.tasks), (None, *layers))
        for_checks = ((environment, None) for task in self.tasks for environment in task.verifier_environments)
        for environment, layer in dict.fromkeys([*for_agents, *for_checks]):
            try:
                self.backend.prepare(environment, note, layer)
            except HarnessError as error:
                problems.append(str(error))
        return list(dict.fromkeys(problems))

    @contextmanager
    def open_sandbox(
        self, task: Task, store: Store | None = None, layer: Layer | None = None, environment: Environment | None = None
    ) -> Iterator[Sandbox]:
        with self._start(environment or task.spec.environment, store or self.store, layer) as sandbox:
            try:
                yield sandbox
            finally:
                with self._changed:
                    self._open.discard(sandbox)

    def close(self) -> None:
        """Ends any sandbox that is still open, as after Ctrl-C."""
        with self._changed:
            self.closed = True
            self._changed.wait_for(lambda: not self._starting, timeout=30)
            left_over = list(self._open)
        with ThreadPoolExecutor(32) as pool:  # in turn, many containers would make a stop slow
            list(pool.map(Sandbox.close, left_over))

    def _start(self, environment: Environment, store: Store, layer: Layer | None) -> Sandbox:
        with self._changed:
            if self.closed:
                raise HarnessError("the run was interrupted")
            self._starting += 1
        sandbox = None
        try:
            sandbox = (WholeSandbox if environment.container else Sandbox)(self.backend, environment, store, layer)
            return sandbox
        finally:
            with self._changed:
                self._open.update([sandbox] if sandbox else [])
                self._starting -= 1
                self._changed.notify_all()


@contextmanager
def set_stage(
    selection: Selection,
    sandbox: str | Callable[[Sequence[Task]], Backend],
    *,
    trusted: bool,
    out: Path | None = None,
    note: Callable[[str], None] = lambda text: None,
    store: Store | None = None,
) -> Iterator[Stage]:
    """`sandbox` is a backend's name, or finds one for the tasks. `out` is the run folder, if there is one."""
    owner = Owner.of(out) if out else Owner()
    with owner.temporary_folder() as scratch:
        store = store or Store(Path(scratch, "objects"))
        loaded = load_tasks(selection, Path(scratch), store, note)
        site = Site(owner, [Path(scratch), *([out] if out else []), *(task.folder for task in loaded.tasks)])
        backend = choose_backend(sandbox, site, trusted=trusted) if isinstance(sandbox, str) else sandbox(loaded.tasks)
        with closing(backend):
            require_fit(loaded.tasks, backend)
            with closing(Stage(loaded, store, backend)) as stage:
                yield stage


def require_fit(tasks: Sequence[Task], backend: Backend) -> None:
    """Names one task for each reason, so that all can be put right at once."""
    unfit = {why: task for task in reversed(tasks) if (why := backend.lacks(task.spec.environment))}
    if said := [f"task {task.id} can't run in the {backend.name} sandbox: {why}." for why, task in unfit.items()]:
        raise InputError(" Also, ".join(reversed(said)))
