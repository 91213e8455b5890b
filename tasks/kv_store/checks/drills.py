"""Short scripts that walk into each corner of the instructions, so that no verdict rests on luck.

A drill only makes calls: the model knows what they must return. It belongs to the milestone that brings the last of
the mechanisms that it names.
"""

from collections.abc import Callable

from milepost.tasks.kv_store.checks.follower import Follower
from milepost.tasks.kv_store.checks.model import Call
from milepost.tasks.kv_store.checks.plan import COST_VALUE_BYTES, KEY_LIMIT, UNATTENDED_SLACK, VALUE_LIMIT, Plan
from milepost.tasks.kv_store.checks.remote import Remote
from milepost.tasks.kv_store.checks.session import Session
from milepost.tasks.kv_store.checks.starts import OVERFULL_KEYS, fill, require_quick_gets, start
from milepost.tasks.kv_store.checks.traffic import Traffic, compressible, tour, word

Drill = Callable[[Session, str, str, str], None]  # given a new store and three fresh keys in ascending order
DRILLS: list[tuple[set[str], str, Drill]] = []


def run_drills(remote: Remote, plans: list[Plan]) -> None:
    """Runs those of each plan's last milestone."""
    remote.restart()
    sessions = []
    for plan in plans:
        for mechanisms, topic, script in DRILLS:
            if plan.built[-1] in mechanisms and mechanisms.issubset(plan.built):
                session = Session(remote, plan, topic)
                session.open()
                script(session, *(letter + word(session.random) for letter in "abc"))
                session.audit()
                sessions.append(session)
    remote.restart()  # A new process has only the disk to go by.
    for session in sessions:
        session.power_cut()


def drill(topic: str, *mechanisms: str) -> Callable[[Drill], Drill]:
    def register(function: Drill) -> Drill:
        DRILLS.append((set(mechanisms), topic, function))
        return function

    return register


def noise(store: Session, size: int = 12) -> bytes:
    return store.random.randbytes(size)


@drill("puts, gets and deletes", "log")
def basics(store: Session, a: str, b: str, c: str) -> None:
    store.call("get", a)
    store.call("put", a, noise(store))
    store.power_cut()
    for key, value in ((a, bytes(range(256))), (b, b""), (c, noise(store, 66_000)), (f'{a}/../ "é\n\0𝄞', b"\n")):
        store.call("put", key, value)
    store.audit()
    store.power_cut()
    for key in (b, b, c):
        store.call("delete", key)
    store.call("put", b, noise(store))


@drill("batches", "batches")
def batches(store: Session, a: str, b: str, c: str) -> None:
    store.call("apply", [])
    store.call("apply", [("put", a, noise(store)), ("put", b, noise(store))])
    for batch in (
        [("put", a, noise(store)), ("delete", c)],
        [("put", c, noise(store)), ("put", c, noise(store))],
        [("put", c, noise(store)), ("delete", c)],
        [("delete", b), ("put", b, noise(store))],
        [("delete", a), ("put", c, noise(store)), ("delete", a)],
    ):
        store.call("apply", batch)
        store.audit()


@drill("deadlines", "expiry")
def deadlines(store: Session, a: str, b: str, c: str) -> None:
    ttl = store.random.randrange(500, 5000)
    store.call("put", a, noise(store))
    for key in (a, b, c):
        store.call("put", key, noise(store), ttl=ttl)
    store.wait(100)
    store.call("put", b, noise(store))
    store.power_cut()
    for milliseconds in (ttl - 101, 1, 1):
        store.wait(milliseconds)
        store.audit()
    store.power_cut()
    store.call("delete", a)
    store.call("put", c, noise(store))


@drill("deadlines in batches", "expiry", "batches")
def deadlines_in_batches(store: Session, a: str, b: str, c: str) -> None:
    store.call("apply", [("put", key, noise(store), 900) for key in (a, b, c)])
    store.call("apply", [("put", a, noise(store))])
    store.call("apply", [("delete", b), ("put", b, noise(store))])
    store.audit()
    store.wait(901)
    store.call("apply", [("delete", c), ("put", a, noise(store))])


@drill("scans", "scans")
def scans(store: Session, a: str, b: str, c: str) -> None:
    for key in (b, c, a, b + "é", b + "~"):
        store.call("put", key, noise(store))
    for bounds in ({"start": b}, {"end": b}, {"start": a, "end": c}, {"start": b, "end": b}, {"start": c, "end": a}):
        for limit in (None, 0, 2):
            store.call("scan", limit=limit, **bounds)
            store.call("scan", limit=limit, reverse=True, **bounds)


@drill("scans over expired keys", "scans", "expiry")
def scans_over_expired_keys(store: Session, a: str, b: str, c: str) -> None:
    store.call("put", a, noise(store), ttl=50)
    store.call("put", b, noise(store))
    store.call("put", c, noise(store), ttl=50)
    store.wait(51)
    store.call("scan", limit=1)
    store.call("scan", limit=1, reverse=True)


@drill("snapshots", "snapshots")
def snapshots(store: Session, a: str, b: str, c: str) -> None:
    store.call("put", a, noise(store))
    store.call("put", b, noise(store), ttl=400)
    store.call("put", c, noise(store), ttl=10)
    store.wait(11)
    store.call("snapshot", b)
    store.call("delete", a)
    store.call("snapshot", a)
    for milliseconds in (389, 1):
        store.wait(milliseconds)
        store.audit()
    store.power_cut()
    store.call("snapshot", b)
    store.audit()
    store.call("drop_snapshot", a)
    store.call("drop_snapshot", a)
    store.call("get", a, at=a)
    store.call("keys", at=a)


@drill("indexes", "indexes")
def indexes(store: Session, a: str, b: str, c: str) -> None:
    store.call("put", b, b"x|Red|y")
    store.call("put", c, b"short")
    store.call("create_index", a, 1)
    store.call("create_index", a, 0)
    store.call("put", a, b"x|red", ttl=300)
    store.call("put", b + "2", b"x||y")
    store.power_cut()
    store.call("find", a, b"RED")
    store.call("put", b, b"x|blue")
    store.wait(301)
    store.audit()
    store.call("drop_index", a)
    store.call("drop_index", a)
    store.power_cut()
    store.call("find", a, b"blue")


@drill("finding in snapshots", "indexes", "snapshots")
def finding_in_snapshots(store: Session, a: str, b: str, c: str) -> None:
    store.call("put", a, b"red")
    store.call("put", b, b"red", ttl=70)
    store.call("snapshot", c)
    store.call("put", a, b"blue")
    store.call("create_index", c, 0)
    store.wait(71)
    store.call("find", c, b"red", at=c)
    store.call("find", c, b"blue", at=c)
    store.call("find", c, b"red", at=a)
    if store.has("scans"):
        store.call("scan", at=c)


@drill("counters", "counters")
def counters(store: Session, a: str, b: str, c: str) -> None:
    store.call("increment", a)
    store.call("put", b, b"007", ttl=800)
    store.call("increment", b, by=10**20)
    store.call("increment", b, by=-(10**21))
    for value in (b"-3", b"", b" 1", b"1\n", b"1_0", b"+1", b"1.0", b"\xff"):
        store.call("put", c, value)
        store.call("increment", c)
    store.audit()
    store.wait(801)
    store.call("increment", b, by=2)


@drill("renaming", "rename")
def renaming(store: Session, a: str, b: str, c: str) -> None:
    store.call("rename", a, b)
    store.call("put", a, noise(store), ttl=700)
    store.call("put", c, noise(store), ttl=90)
    for old, new in ((a, a), (a, b), (b, c)):
        store.call("rename", old, new)
        store.audit()
    store.call("put", a, noise(store), ttl=5)
    store.wait(6)
    store.call("rename", a, b + "2")
    store.call("rename", c, a)


@drill("deleting by prefix", "prefix-delete")
def deleting_by_prefix(store: Session, a: str, b: str, c: str) -> None:
    for key in (a, f"{a}/x", f"{a}/x/y", f"{a}x", f"{b}/{a}"):
        store.call("put", key, noise(store))
    store.call("put", f"{a}/z", noise(store), ttl=30)
    store.wait(31)
    store.call("delete_prefix", c)
    store.call("delete_prefix", a)
    store.call("put", f"{a}/x", noise(store))


@drill("versions", "versions")
def versions(store: Session, a: str, b: str, c: str) -> None:
    for version in (1, 0, 0, 1):
        store.call("put", a, b"7", if_version=version)
    store.call("put", b, noise(store), ttl=20)
    store.call("apply", [("put", c, noise(store)), ("delete", a)])
    store.wait(21)
    if store.has("compaction"):
        store.call("compact")
    store.power_cut()
    store.call("put", a, b"7", if_version=0)
    store.call("put", b, noise(store))
    if store.has("counters"):
        store.call("increment", a)
    if store.has("rename"):
        store.call("rename", a, a + "2")


@drill("restoring", "restore")
def restoring(store: Session, a: str, b: str, c: str) -> None:
    store.call("restore", a)
    store.call("put", a, noise(store), ttl=5000)
    store.call("put", b, noise(store), ttl=60)
    store.call("snapshot", b)
    store.call("put", a, noise(store), ttl=9000)
    store.call("put", b, noise(store), ttl=9000)
    store.call("put", c, noise(store))
    store.call("snapshot", a)
    store.wait(61)
    store.call("restore", b)
    store.call("put", c, noise(store))
    store.audit()
    store.call("drop_snapshot", b)


@drill("unique indexes", "unique-indexes")
def unique_indexes(store: Session, a: str, b: str, c: str) -> None:
    store.call("apply", [("put", a, b"red"), ("put", b, b"red")])
    if store.has("snapshots"):
        store.call("snapshot", a)
    store.call("create_index", a, 0, unique=True)
    store.call("put", b, b"blue")
    store.call("create_index", a, 0, unique=True)
    if store.has("compaction"):
        store.call("compact")
    store.power_cut()
    for key, value in ((a, b"red|again"), (c, b"red"), (c, b"RED"), (c, b""), (c + "2", b"")):
        store.call("put", key, value)
    store.call("apply", [("put", a, b"blue"), ("put", b, b"red")])
    store.call("put", c, b"teal", ttl=40)
    store.call("put", c + "3", b"teal")
    store.wait(41)
    store.call("put", c + "3", b"teal")
    if store.has("rename"):
        store.call("rename", a, a + "2")
    if store.has("restore"):
        store.call("restore", a)
    if store.has("counters"):
        store.call("apply", [("put", a, b"1"), ("put", b, b"2")])
        store.call("increment", a)


@drill("compaction", "compaction")
def compaction(store: Session, a: str, b: str, c: str) -> None:
    store.call("compact")
    tour(store)
    for key in (a, a, b):
        store.call("put", key, noise(store, 30_000))
    store.call("put", a, noise(store), ttl=7000)
    store.call("delete", b)
    store.call("put", c, noise(store, 30_000), ttl=100)
    store.wait(101)
    store.call("compact")
    store.audit()
    store.call("put", b, noise(store))


@drill("compacting snapshots", "compaction", "snapshots")
def compacting_snapshots(store: Session, a: str, b: str, c: str) -> None:
    store.call("put", a, noise(store, 30_000))
    store.call("put", b, noise(store), ttl=100)
    store.call("snapshot", c)
    store.call("delete", a)
    store.call("snapshot", a)
    store.wait(101)
    store.call("compact")
    store.power_cut()
    store.call("drop_snapshot", c)
    store.call("compact")


@drill("a full disk", "full-disk")
def full_disk(store: Session, a: str, b: str, c: str) -> None:
    store.call("put", a, noise(store))
    for room in (0, 3, 60):
        store.disk.capacity = store.disk.used() + room
        store.call("put", a, noise(store, 400))
        store.audit()
        store.disk.capacity = None
        store.call("put", b, noise(store))
    store.power_cut()
    store.disk.capacity = store.disk.used() + 20
    store.call("put", c, noise(store, 400))
    store.power_cut()
    store.disk.capacity = None
    store.call("put", c, noise(store))


@drill("compacting on a full disk", "full-disk", "compaction")
def compacting_on_a_full_disk(store: Session, a: str, b: str, c: str) -> None:
    for key in (a, b, a):
        store.call("put", key, noise(store, 2000))
    used = store.disk.used()
    store.disk.capacity = used + 1000
    if store.call("compact") is None and store.disk.used() > used + 500:
        raise store.rejection("a failed `compact` did not give back the space that it had taken")
    store.disk.capacity = None
    store.call("put", c, noise(store))
    store.power_cut()
    store.call("compact")


@drill("a read-only disk", "read-only")
def read_only_disk(store: Session, a: str, b: str, c: str) -> None:
    store.disk.read_only = True
    store.power_cut()
    store.call("put", a, noise(store))
    store.disk.read_only = False
    store.call("put", a, noise(store))
    store.call("put", b, noise(store), ttl=100)
    store.disk.read_only = True
    store.wait(101)
    store.call("put", a, noise(store))
    store.call("delete", a)
    store.audit()
    store.power_cut()
    Traffic(store).run(15)
    store.disk.read_only = False
    store.call("put", c, noise(store))


@drill("a clock that is set back", "clock-rollback")
def clock_rollback(store: Session, a: str, b: str, c: str) -> None:
    store.call("put", a, noise(store), ttl=1000)
    store.call("put", b, noise(store), ttl=5000)
    if store.has("snapshots"):
        store.call("snapshot", a)
    store.wait(2000)
    store.set_clock_back(3_600_000)
    store.audit()
    store.power_cut()
    store.call("put", c, noise(store), ttl=500)
    store.call("apply", [("put", a, noise(store), 700)])
    if store.has("compaction"):
        store.call("compact")
    store.power_cut()
    store.wait(3_600_000)
    store.call("put", a, noise(store), ttl=100)
    store.wait(501)


@drill("bad input", "bad-input")
def bad_input(store: Session, a: str, b: str, c: str) -> None:
    store.call("put", a, b"1")
    for key in ("", None, 7, b.encode(), "k" * KEY_LIMIT, "k" * (KEY_LIMIT + 1), "é" * KEY_LIMIT):
        store.call("put", key, b"2")
    for value in ("text", None, 7, bytes(VALUE_LIMIT), bytes(VALUE_LIMIT + 1)):
        store.call("put", b, value)
    store.call("delete", b)
    for ttl in (0, -5, 1.5, "60", True):
        store.call("put", a, b"3", ttl=ttl)
    for operation in (("put", "", b"4"), ("put", b, "text"), ("put", b, b"4", 0), ("erase", a)):
        store.call("apply", [("put", c, b"5"), operation])
    if store.has("rename"):
        store.call("rename", a, "k" * (KEY_LIMIT + 1))
    if store.has("counters"):
        store.call("increment", "k" * (KEY_LIMIT + 1))


@drill("compression", "format-upgrade")
def compression(store: Session, a: str, b: str, c: str) -> None:
    for number in range(24):
        store.call("put", f"{a}{number}", compressible(store.random))
    store.call("apply", [("put", f"{b}{number}", compressible(store.random)) for number in range(24)])
    store.require_compressed()
    store.call("compact")
    store.require_compressed()
    store.call("put", c, b"x\x9c" + noise(store))  # starts as zlib's own output does


@drill("a store that nobody compacts", "auto-compaction")
def unattended(store: Session, a: str, b: str, c: str) -> None:
    allowed = 0
    for number in range(80):
        store.call("put", (a, b)[number % 2], noise(store, 2500))
        allowed = max(allowed, 2 * store.model.space_allowed() + UNATTENDED_SLACK)
        if store.disk.used() > allowed:
            raise store.rejection("the files grew beyond what is allowed")
        if number >= 35 and number % 5 == 0:
            store.power_cut()


@drill("a filling disk that nobody compacts", "auto-compaction", "full-disk")
def unattended_on_a_full_disk(store: Session, a: str, b: str, c: str) -> None:
    for number in range(24):  # There is room for each write, but not for a second copy of the data.
        store.disk.capacity = store.disk.used() + 8000 if number > 2 else None
        store.call("put", (a, b, c)[number % 3], noise(store, 5000))
        store.call("get", (a, b, c)[number % 3])
    store.disk.capacity = None


@drill("a store that is too large to load", "cold-start")
def too_large_to_load(store: Session, a: str, b: str, c: str) -> None:
    require_quick_gets(store, fill(store, OVERFULL_KEYS, COST_VALUE_BYTES))


@drill("the first calls after a start", "cold-start")
def first_calls(store: Session, a: str, b: str, c: str) -> None:
    """An audit begins with `keys`, after which a store may have loaded everything."""
    fill(store, 12, COST_VALUE_BYTES)
    store.call("create_index", a, 0)
    store.call("apply", [("put", a, b"red"), ("put", b, b"red", 500), ("put", c, b"blue")])
    store.call("snapshot", a)
    store.call("compact")
    store.call("put", a, b"Teal")
    store.call("snapshot", b)
    store.call("delete", c)
    for milliseconds in (0, 501):
        store.wait(milliseconds)
        for view in ({}, {"at": a}, {"at": b}):
            for term in (b"Teal", b"red", b"blue"):
                start(store, [("find", (a, term), view)])
            start(store, [("get", (key,), view) for key in (c, b, a)])
    traffic = Traffic(store)
    for number in range(12):
        start(store, [("compact", (), {})] if number % 4 == 3 else [])
        traffic.run(3)


@drill("followers", "followers")
def followers(store: Session, a: str, b: str, c: str) -> None:
    follower = Follower(store)
    follower.session.audit()
    store.call("put", b, noise(store), ttl=100)
    follower.session.call("ttl", b)
    store.wait(101)
    follower.session.call("get", b)
    for number in range(6):  # The files may come out with the same names and sizes each time.
        store.open()
        store.call("put", a, b"%d" % number)
        for _ in range(1 + number // 3):
            store.call("compact")
        follower.session.call("get", a)
    store.call("create_index", a, 0)
    follower.session.call("find", a, b"5")
    store.call("snapshot", a)
    follower.session.call("snapshots")
    changes: dict[str, list[Call]] = {
        "log": [("put", (c, b"6"), {}), ("delete", (a,), {})],
        "batches": [("apply", ([("put", c, b"6")],), {})],
        "snapshots": [("snapshot", (b,), {}), ("drop_snapshot", (a,), {})],
        "indexes": [("create_index", (b, 1), {}), ("drop_index", (a,), {})],
        "compaction": [("compact", (), {})],
        "counters": [("increment", (a,), {})],
        "rename": [("rename", (a, c), {})],
        "prefix-delete": [("delete_prefix", (a,), {})],
        "restore": [("restore", (a,), {})],
    }
    error = "PermissionError" if "follower_raises_permission_error" in store.plan.rules else "RuntimeError"
    for call in (call for mechanism, calls in changes.items() if store.has(mechanism) for call in calls):
        follower.session.require_refusal(error, call)
    tour(store)
    follower.session.audit()


@drill("following on a full disk", "followers", "full-disk")
def following_on_a_full_disk(store: Session, a: str, b: str, c: str) -> None:
    store.call("put", a, noise(store))
    follower = Follower(store)
    for room, size in ((3, 12), (150, 12), (150, 400)):
        store.disk.capacity = store.disk.used() + room
        store.call("put", a, noise(store, 400))
        store.call("compact")
        follower.session.call("get", a)
        store.disk.capacity = None
        store.call("put", b, noise(store, size))
        follower.session.call("get", b)
