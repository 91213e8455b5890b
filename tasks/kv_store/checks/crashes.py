"""Finds what a power cut could leave in the middle of each call, and makes the store recover from it."""

from collections import Counter
from typing import NamedTuple

from milepost.tasks.kv_store.checks.disk import CHANGES, Disk
from milepost.tasks.kv_store.checks.follower import Follower
from milepost.tasks.kv_store.checks.model import Call, Model
from milepost.tasks.kv_store.checks.session import Session


class Crash(NamedTuple):
    call: str
    contents: dict[str, bytes]
    before: Model
    after: Model


class Crashes:
    """Collects crashes without interrupting the store. A store goes through the same few steps for each kind of
    call, so only the first visit to each point is kept."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.found: list[Crash] = []
        self._visited: set[tuple[object, ...]] = set()
        self.record(session)

    def record(self, session: Session) -> None:
        current: Call | None = None
        steps: Counter[str] = Counter()
        left: list[dict[str, bytes]] = []  # Several steps of one call can leave the same contents.

        def watch(call: Call, method: str) -> None:
            nonlocal current
            if call is not current:
                current = call
                steps.clear()
                left.clear()
            if method not in CHANGES:
                return
            steps[method] = min(steps[method] + 1, 3)  # A loop over files or keys is not new after three turns.
            if (point := (call[0], method, *steps.items())) not in self._visited:
                self._visited.add(point)
                after = session.alternative or (session.model if call[0] == "Store" else session.model.run(call)[1])
                for contents in session.disk.possible_remains(self._session.random):
                    if contents not in left:
                        left.append(contents)
                        self.found.append(Crash(call[0], contents, session.model, after))

        session.watch = watch

    def recover_from_each(self) -> int:
        """Crashes during these recoveries join the list. Returns how many there were in all."""
        self._session.remote.restart()
        for number, crash in enumerate(self.found):
            topic = f"{self._session.topic}, with a power cut inside `{crash.call}`"
            session = Session(self._session.remote, self._session.plan, topic)
            session.disk, session.model, session.alternative = Disk(crash.contents), crash.before, crash.after
            self.record(session)
            session.disk.read_only = session.has("read-only") and number % 2 == 1
            follower = Follower(session) if session.has("followers") and number % 3 == 0 else None
            session.open()
            session.audit()
            session.disk.read_only = False
            session.call("put", "after", b"%d|%d" % (number, self._session.random.getrandbits(64)))
            if follower:
                follower.session.audit()
            if session.has("compaction") and (crash.call == "compact" or number % 8 == 0):
                session.power_cut()
                session.call("compact")
            session.power_cut()
        return len(self.found)
