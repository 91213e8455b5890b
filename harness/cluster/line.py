"""A worker's line to the coordinator, for one errand."""

import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar
from uuid import uuid4

from distributed import Queue, get_worker

from milepost.harness.cluster import wire
from milepost.harness.cluster.wire import Call, Caller, Dismissal, Notice, Reply
from milepost.harness.disk import Disk
from milepost.harness.errors import WritingStoppedError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

GIVEN_UP = "the coordinator has gone, or has given this worker up"


class Line:
    """Threads may share one. When it breaks, so does its `disk`: what the coordinator can't learn must not happen."""

    def __init__(self, inbox: str, errand: str) -> None:
        self.notice = Notice()
        self.on_notice: Callable[[], None] = lambda: None
        self._replies: SimpleQueue[Reply | None] = SimpleQueue()
        self.disk = Disk(lambda reason: self._replies.put(None))
        self._caller = Caller(errand, get_worker().address, f"milepost-{uuid4().hex}", wire.versions())
        self._outgoing, self._incoming = Queue(inbox), Queue(self._caller.queue)
        self._turn = threading.Lock()
        self._heard = time.monotonic()
        self._closed = threading.Event()
        for work in (self._listen, self._beat):
            threading.Thread(target=work, daemon=True).start()

    def call(
        self, method: Callable[Concatenate[Any, Arguments], Result], *arguments: Arguments.args, **_: Arguments.kwargs
    ) -> Result:
        """Has the coordinator call a method of this errand's desk."""
        with self._turn, self.disk.writing():
            self._send(Call(self._caller, method, arguments))
            if not (reply := self._replies.get()):
                raise WritingStoppedError(self.disk.failure)
        result: Result = reply.value
        return result

    def close(self) -> None:
        self._closed.set()
        with suppress(Exception):  # the scheduler may have gone
            self._incoming.put(pickle.dumps(Dismissal()))

    def _send(self, call: Call) -> None:
        try:
            self._outgoing.put(pickle.dumps(call))
        except Exception:  # Dask raises many kinds once its scheduler has gone
            self.disk.fail(GIVEN_UP)

    def _listen(self) -> None:
        with suppress(Exception):
            while not isinstance(message := pickle.loads(self._incoming.get()), Dismissal):
                self._heard = time.monotonic()
                if isinstance(message, Reply):
                    self._replies.put(message)
                else:
                    self.notice = message
                    self.on_notice()
            self._closed.set()
            for queue in (self._outgoing, self._incoming):
                queue.close()
        self.disk.fail(GIVEN_UP)

    def _beat(self) -> None:
        while not self._closed.wait(wire.BEAT_SECONDS) and not self.disk.failure:
            if time.monotonic() - self._heard > wire.SILENCE_SECONDS:
                self.disk.fail(GIVEN_UP)
            else:
                self._send(Call(self._caller))
