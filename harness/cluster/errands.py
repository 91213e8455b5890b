"""Sends a piece of work to some worker, answers its calls, and notices when the worker is lost."""

import pickle
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar
from uuid import uuid4

from distributed import Client, Future, KilledWorker, Queue

from milepost.harness.cluster import wire
from milepost.harness.cluster.desk import Desk
from milepost.harness.cluster.wire import Call, Caller, Dismissal, Notice, Reply
from milepost.harness.errors import PassingError, RunPausedError
from milepost.records.errors import InputError

Result = TypeVar("Result")

GLANCE_SECONDS = 0.25
ROLL_CALL_SECONDS = 5
WORKER_SECONDS = 300  # that a run waits while the scheduler has no worker
LOST = "its worker was lost"
SCHEDULER_LOST = "the cluster's scheduler no longer answers"


class WorkerLostError(PassingError):
    pass


class Errands:
    """Threads may share one."""

    def __init__(self, client: Client, note: Callable[[str], None]) -> None:
        self._client = client
        self._note = note
        self._inbox = Queue(f"milepost-{uuid4().hex}", client)
        self._mail: dict[str, SimpleQueue[Call | None]] = {}
        self._closed = threading.Event()
        self._threads: dict[str, int] = client.nthreads()
        self._had_workers = time.monotonic()

    def __enter__(self) -> Self:
        for work in (self._sort_mail, self._call_the_roll):
            threading.Thread(target=work, daemon=True).start()
        if not self._threads:
            self._note(f"Waiting up to {WORKER_SECONDS} s for a worker to join.")
        return self

    def __exit__(self, *_: object) -> None:
        if not self._closed.is_set():
            self._closed.set()
            with suppress(Exception):
                self._inbox.put(pickle.dumps(None))
                self._inbox.close()

    @property
    def inbox(self) -> str:
        return str(self._inbox.name)

    @property
    def is_connected(self) -> bool:
        return not self._closed.is_set()

    def send(self, work: Callable[[str, str], Result], desk: Desk, shunned: Collection[str] = ()) -> Result:
        """`work` is given the names of the inbox and of the errand. It goes to a `shunned` worker only if all are."""
        while True:
            errand = f"milepost-{uuid4().hex}"
            allowed = self._threads.keys() - shunned if shunned else set()
            mail = self._mail[errand] = SimpleQueue[Call | None]()
            try:
                with closing(_Errand(self._client, desk, mail)) as sent:
                    sent.submit(work, self.inbox, errand, allowed)
                    while not sent.has_ended:
                        if not sent.serve() and self._is_stranded(desk, allowed):
                            break
                    else:
                        result: Result = sent.result()
                        return result
            finally:
                del self._mail[errand]

    def _is_stranded(self, desk: Desk, allowed: set[str]) -> bool:
        """Whether it waits for workers that have all gone. Raises where waiting any longer is of no use."""
        if self._closed.is_set():
            raise RunPausedError(SCHEDULER_LOST)
        if desk.worker:
            return False
        if pause := desk.notice().pause:
            raise RunPausedError(pause.reason)
        if time.monotonic() - self._had_workers > WORKER_SECONDS:
            raise RunPausedError(f"the cluster has had no worker for {WORKER_SECONDS} seconds")
        return bool(allowed) and allowed.isdisjoint(self._threads)

    def _sort_mail(self) -> None:
        with suppress(Exception):  # Dask raises many kinds once its scheduler has gone
            while call := pickle.loads(self._inbox.get()):
                if mail := self._mail.get(call.caller.errand):
                    mail.put(call)
                else:
                    _dismiss(self._client, call.caller)
        self._closed.set()

    def _call_the_roll(self) -> None:
        with suppress(Exception):
            while not self._closed.wait(ROLL_CALL_SECONDS):
                self._threads = self._client.nthreads()
                if self._threads:
                    self._had_workers = time.monotonic()
        self._closed.set()


class _Errand:
    """Only the first worker to call is served. Dask starts a dead worker's task again unasked, and that one is not."""

    def __init__(self, client: Client, desk: Desk, mail: SimpleQueue[Call | None]) -> None:
        self.has_ended = False
        self._client = client
        self._desk = desk
        self._mail = mail
        self._future: Future[object] | None = None
        self._caller: Caller | None = None
        self._replies: Queue | None = None
        self._told = Notice()
        self._heard = time.monotonic()

    def submit(self, work: Callable[[str, str], object], inbox: str, errand: str, workers: set[str]) -> None:
        with _reaching_the_scheduler():
            self._future = self._client.submit(work, inbox, errand, key=errand, workers=list(workers) or None)
            self._future.add_done_callback(lambda _: self._mail.put(None))

    def serve(self) -> bool:
        """Gives whether there was anything to do."""
        if self._caller and (notice := self._desk.notice()) != self._told:
            self._tell(notice)
            self._told = notice
        try:
            call = self._mail.get(timeout=GLANCE_SECONDS)
        except Empty:
            if self._caller and time.monotonic() - self._heard > wire.SILENCE_SECONDS:
                raise WorkerLostError(LOST) from None
            return False
        if call:
            self._answer(call)
        self.has_ended = not call
        return True

    def result(self) -> Any:
        assert self._future
        if self._future.cancelled():
            raise RunPausedError(SCHEDULER_LOST)
        try:
            return self._future.result(wire.SILENCE_SECONDS)
        except InputError as error:
            raise InputError(f"on the worker {self._desk.worker}: {error}") from None
        except KilledWorker:
            raise WorkerLostError(LOST) from None
        except Exception as error:
            raise WorkerLostError(f"its worker failed: {error}") from None

    def close(self) -> None:
        with suppress(Exception):
            if self._replies:
                if not self.has_ended:
                    self._tell(Dismissal())
                self._replies.close()
            if self._future:
                self._future.release()

    def _answer(self, call: Call) -> None:
        caller = call.caller
        if not self._caller:
            with _reaching_the_scheduler():
                self._caller, self._replies = caller, Queue(caller.queue, self._client)
            self._desk.worker = caller.worker
            if caller.versions != wire.versions():
                raise InputError(f"the worker {caller.worker} has {caller.versions}. Install {wire.versions()} there.")
        elif caller != self._caller:
            _dismiss(self._client, caller)
            raise WorkerLostError(LOST)
        self._tell(Reply(call.method(self._desk, *call.arguments)) if call.method else self._told)
        self._heard = time.monotonic()

    def _tell(self, message: Reply | Notice | Dismissal) -> None:
        assert self._replies
        with _reaching_the_scheduler():
            self._replies.put(pickle.dumps(message))


def _dismiss(client: Client, caller: Caller) -> None:
    with _reaching_the_scheduler(), closing(Queue(caller.queue, client)) as replies:
        replies.put(pickle.dumps(Dismissal()))


@contextmanager
def _reaching_the_scheduler() -> Iterator[None]:
    try:
        yield
    except Exception:  # Dask raises many kinds once its scheduler has gone
        raise RunPausedError(SCHEDULER_LOST) from None
