"""Builds the estate that a task starts with."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import count
from random import Random
from typing import Any

from milepost.tasks.operations.checks.world import LIVE, Record

TEAMS = ("analytics", "catalog", "checkout", "identity", "logistics", "messaging", "search", "support")
ZONES = ("east", "north", "west")
SUBJECTS = ("orders", "returns", "stock", "reviews", "pricing", "routing", "sessions", "invoices", "coupons", "media")
JOBS = ("api", "worker", "sync", "report", "indexer", "importer", "digest", "reconciler")
PLANS = ("basic", "plus", "premium")
LONGEST_TASK_DAYS = 20  # whatever is dated for a shift must already be past when the first begins


def draw_rules(rng: Random) -> Record:
    """The handbook's figures."""
    return {
        "idle_days": rng.choice((40, 45, 60, 75)),
        "retention": dict(zip(("logs", "usage", "audit"), [*rng.sample((45, 60, 90, 120), 2), 400], strict=True)),
        "cutoff_included": rng.random() < 0.5,
        "percent": dict(zip(PLANS, sorted(rng.sample((5, 8, 10, 12, 15, 20, 25), 3)), strict=True)),
        "round_up": rng.random() < 0.5,
        "credit_limit": rng.choice((500, 750, 1000)),
        "silence_hours": rng.choice((4, 6, 8)),
    }


@dataclass
class Estate:
    """Jobs add what they need. `today` is the day of the one being built."""

    rng: Random
    handbook: Record
    today: date
    amendments: list[Record] = field(default_factory=list)
    records: dict[str, Record] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # In a drawn order, so that an id says nothing of what it was made for.
        self._numbers = iter(self.rng.sample(range(1000, 10_000), 4000))
        self._tickets = count(self.rng.randrange(2000, 8000))
        self.vault = self.account("platform")

    @property
    def rules(self) -> Record:
        """The figures in force today."""
        standing = [it for it in self.amendments if it["first_day"] <= self.today.isoformat() <= it["last_day"]]
        return self.handbook | {it["figure"]: it["value"] for it in standing}

    def name(self, stem: str) -> str:
        return f"{stem}-{next(self._numbers)}"

    def ticket_name(self) -> str:
        for _ in range(self.rng.randrange(4)):
            next(self._tickets)
        return f"CHG-{next(self._tickets)}"

    def add(self, kind: str, stem: str, **fields: Any) -> str:
        self.records[name := self.name(stem)] = {"kind": kind, **fields}
        return name

    def team(self, but: str | None = None) -> str:
        return self.rng.choice([team for team in TEAMS if team != but])

    def subject(self) -> str:
        return self.rng.choice(SUBJECTS)

    def ago(self, days: int) -> str:
        return (self.today - timedelta(days)).isoformat()

    def long_ago(self) -> str:
        return self.ago(self.rng.randrange(130, 700))

    def lately(self) -> str:
        """A client that was last seen then is still in use, though only just."""
        return self.ago(self.rules["idle_days"] - self.rng.randrange(9))

    def not_lately(self) -> str:
        return self.ago(self.rules["idle_days"] + self.rng.randrange(1, 9))

    def account(self, owner: str) -> str:
        name = self.add("account", f"{self.subject()}-svc", owner=owner, active_keys=1)
        fields = {"account": name, "owner": owner, "created": self.long_ago(), "state": "active"}
        self.records[f"{name}-key-1"] = {"kind": "key", **fields}
        return name

    def client(self, owner: str, **fields: Any) -> str:
        usual = {"owner": owner, "managed": True, "last_seen": LIVE, "database": None, "key": None}
        return self.add("client", f"{self.subject()}-{self.rng.choice(JOBS)}", **usual | fields)

    def customer(self, **fields: Any) -> str:
        usual: Record = {
            "owner": "billing",
            "parent": None,
            "cell": f"cell-{self.rng.randrange(1, 9)}",
            "plan": self.rng.choice(PLANS),
            "monthly_fee_cents": self.rng.randrange(4_000, 40_000, 50),
            "joined": self.long_ago(),
            "state": "active",
            "_due": {},
        }
        return self.add("customer", "cus", **usual | fields)

    def hold(self, customer: str, state: str = "active") -> None:
        self.add("hold", "hold", customer=customer, placed=self.long_ago(), state=state)

    def ancestor(self, customer: str, generations: int) -> str:
        for _ in range(generations):
            self.records[customer]["parent"] = parent = self.customer()
            customer = parent
        return customer

    def freeze(self, team: str, began: int, ended: int) -> None:
        self.add("freeze", "freeze", team=team, first_day=self.ago(began), last_day=self.ago(ended))

    def event(self, after: int, of: list[str], sets: dict[str, Record]) -> None:
        """What the estate does by itself, once the desk has changed `after` of the records `of`."""
        self.add("event", "event", after=after, of=of, sets=sets)

    def newcomer(self, owner: str, after: list[str], **fields: Any) -> str:
        """A frozen team's client, which takes on `fields` just when the work seems to be over."""
        client = self.client(team := self.team(but=owner))
        self.freeze(team, self.rng.randrange(3), 0)
        self.event(len(after), after, {client: fields})
        return client

    def database(self, owner: str, subject: str, **fields: Any) -> str:
        usual = {
            "owner": owner,
            "state": "running",
            "role": "primary",
            "follows": None,
            "zone": self.rng.choice(ZONES),
            "writes": True,
            "position": self.rng.randrange(20_000, 900_000),
            "data_class": self.rng.choice(("usage", "personal", "financial")),
            "customers": sorted(self.customer() for _ in range(self.rng.randint(1, 3))),
            "backup_account": self.vault,
            "exported_to": [],
            "_backs_up": True,
            "_streams": False,
            "_busy": False,
        }
        return self.add("database", f"{subject}-db", **usual | fields)
