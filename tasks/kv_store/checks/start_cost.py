"""The cost of starting a store whose keys alone take more than the budget."""

from milepost.tasks.kit.verdict import Figures, RejectedError
from milepost.tasks.kv_store.checks.crashes import Crashes
from milepost.tasks.kv_store.checks.disk import Disk
from milepost.tasks.kv_store.checks.follower import Follower
from milepost.tasks.kv_store.checks.model import Call
from milepost.tasks.kv_store.checks.plan import START_BUDGET, START_CALLS, STARTS_PER_OVERRUN, Plan
from milepost.tasks.kv_store.checks.remote import Remote
from milepost.tasks.kv_store.checks.session import Session
from milepost.tasks.kv_store.checks.starts import TERM_BYTES, fill, long_key, record, require_within_budget, start

STORED_KEYS = 4200
STORED_VALUE_BYTES = 16
WRITING_STARTS = 36  # Between them they write more than a start may read.
MIXED_START_INTERVAL = 6  # Each kind of change is in more starts than may go over.
INTERRUPTED_STARTS = 3  # for each kind of call
INDEX, SNAPSHOT = "serial", "loaded"


def check() -> Figures:
    plan = Plan.load()
    with Remote(plan.package, with_second="followers" in plan.built) as remote:
        remote.restart()
        store = LargeStore(Session(remote, plan, "the cost of starting"))
        store.load()
        overruns = store.restart_often()
        store.restart_after_interruptions()
    return {"dearest_reading_start": max(store.reading_costs), "starts_over_budget": overruns}


class LargeStore:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._random = session.random
        self._untouched: list[str] = []  # keys that no call has named since they were loaded
        self._rewritten: list[str] = []
        self.reading_costs: list[int] = []

    def load(self) -> None:
        session = self._session
        session.open()
        follower = Follower(session) if session.has("followers") else None
        self._untouched = fill(session, STORED_KEYS, STORED_VALUE_BYTES)
        session.call("create_index", INDEX, 0, **({"unique": True} if session.has("unique-indexes") else {}))
        # No two terms here are alike, and the model would look through all of them at each write.
        session.model.indexes[INDEX] = (0, False)
        session.call("snapshot", SNAPSHOT)
        if follower:
            self._read(follower.session, session.disk.cost, "catching up")
        session.remote.restart()  # A new process has only the disk to go by.
        self._start_and_read()
        if session.has("restore"):
            session.call("restore", SNAPSHOT)

    def restart_often(self) -> int:
        """Returns how many of the starts that wrote went over the budget."""
        session, overruns = self._session, 0
        for number in range(1, WRITING_STARTS + 1):
            mixed = number % MIXED_START_INTERVAL == 0
            calls = self._mixed_changes() if mixed else [self._batch() for _ in range(START_CALLS)]
            overruns += start(session, calls) > START_BUDGET
            if overruns > (WRITING_STARTS + STARTS_PER_OVERRUN - 1) // STARTS_PER_OVERRUN:
                raise RejectedError(f"More than one in {STARTS_PER_OVERRUN} of the starts that wrote went over budget.")
            if mixed:
                self._start_and_read()
        if session.has("unique-indexes"):
            clash = (long_key(self._random), session.model.entries[self._untouched.pop()][0])
            start(session, [])
            session.require_refusal("ValueError", ("put", clash, {}))
        if session.has("followers"):
            session.lose_power()
            self._read(Follower(session).session, 0, "a follower's start")
        return overruns

    def restart_after_interruptions(self) -> None:
        session = self._session
        start(session, [])
        crashes = Crashes(session)
        session.call("put", long_key(self._random), record(self._random))  # No later read depends on it.
        session.call("compact")
        session.watch = None
        self._start_and_read()
        for name in ("put", "compact"):
            found = [crash for crash in crashes.found if crash.call == name]
            session.topic = f"the cost of starting after a power cut inside `{name}`"
            for crash in self._random.sample(found, min(len(found), INTERRUPTED_STARTS)):
                session.disk = Disk(crash.contents)
                self._start_and_read()

    def _start_and_read(self) -> None:
        session = self._session
        session.disk.read_only = session.has("read-only") and len(self.reading_costs) % 2 == 1
        start(session, [])
        self._read(session, 0, "a start that only read")
        session.disk.read_only = False

    def _read(self, reader: Session, spent_before: int, what: str) -> None:
        old, other = self._untouched.pop(), self._untouched.pop()
        changed = self._random.choice(self._rewritten or self._untouched)
        reader.call("get", old)
        reader.call("get", changed)
        reader.call("get", changed, at=SNAPSHOT)
        reader.call("get", long_key(self._random))
        reader.call("version" if reader.has("versions") else "ttl", changed)
        reader.call("snapshots")
        reader.call("find", INDEX, reader.model.entries[changed][0][:TERM_BYTES])
        reader.call("find", INDEX, reader.model.entries[other][0][:TERM_BYTES], at=SNAPSHOT)
        self.reading_costs.append(require_within_budget(reader, reader.disk.cost - spent_before, what))

    def _batch(self) -> Call:
        self._rewritten.append(self._untouched.pop())
        keys = (self._rewritten[-1], long_key(self._random))
        return "apply", ([("put", key, record(self._random)) for key in keys],), {}

    def _mixed_changes(self) -> list[Call]:
        a, b, c, d = (self._untouched.pop() for _ in range(4))
        calls: list[Call] = [
            ("snapshot", ("hourly",), {}),
            ("put", (a, record(self._random)), {"ttl": 60_000}),
            ("delete", (b,), {}),
            ("drop_snapshot", ("hourly",), {}),
        ]
        if self._session.has("rename"):
            calls.append(("rename", (c, long_key(self._random)), {}))
        if self._session.has("counters"):
            calls += [("put", (d, b"%d" % self._random.getrandbits(64)), {}), ("increment", (d,), {})]
        return calls
