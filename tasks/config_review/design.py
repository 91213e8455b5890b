"""What a seed decides: topics, faults, addresses and the rules that may go either way."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from milepost.records.record import Workload
from milepost.tasks.config_review.integrations import Estate, draw_estate
from milepost.tasks.config_review.topics import TOPICS, Topic
from milepost.tasks.kit.seeds import chance, salt

FAMILY = "config-review"
FAULTS = {Workload.LOW: 3, Workload.MEDIUM: 8, Workload.HIGH: 20, Workload.EXTREME: 40}
DOMAINS = ("larkfield", "quayside", "fernway", "oakhaven", "tidewater", "millbrook")
NOT_AT_LOW = ("path_parameters", "rewrite_is_internal")
RULES = ("contractors_are_staff", "console_from_office", "never_framed")


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    topics: tuple[Topic, ...]
    faults: tuple[str, ...]
    domain: str
    prefixes: dict[str, str]  # the first three octets of each network
    rules: dict[str, bool]
    timeout: int

    @property
    def salt(self) -> str:
        return salt(FAMILY, self.workload, self.seed)

    @property
    def daemons(self) -> list[str]:
        return list(dict.fromkeys(daemon for topic in self.topics for daemon in topic.daemons))

    @property
    def staff(self) -> list[str]:
        return ["office", "vpn", *(["contractors"] if self.rules["contractors_are_staff"] else [])]

    @cached_property
    def estate(self) -> Estate | None:
        if self.workload in (Workload.LOW, Workload.MEDIUM):
            return None
        return draw_estate(self.prefixes["apps"], chance(f"{FAMILY}/estate", self.workload, self.seed))

    @property
    def next_release(self) -> str:
        """The name in other teams' files as the checks deploy them, so that a mended copy of one can't pass."""
        return f"r{Random(f'{self.salt}/release').randrange(10_000, 100_000)}"

    def has(self, topic: str) -> bool:
        return TOPICS[topic] in self.topics

    def planted(self, topic: Topic) -> list[str]:
        return [it for it in self.faults if it in topic.faults]

    def switches(self, done: int) -> list[str]:
        """What the templates are told after `done` milestones: the faults left, and the changes made."""
        left = [fault for topic in self.topics[done:] for fault in self.planted(topic)]
        left += [] if done else ["machines_unreviewed"]
        return left + [topic.id for topic in self.topics[:done] if topic.is_change]


def compose(workload: Workload, seed: int) -> Design:
    random = chance(FAMILY, workload, seed)
    chosen = _topics(workload, random)
    topics = tuple(topic for topic in TOPICS.values() if topic.id in chosen)
    return Design(
        workload=workload,
        seed=seed,
        topics=topics,
        faults=_faults(topics, workload, random),
        domain=f"{random.choice(DOMAINS)}.example",
        prefixes=_prefixes(random),
        rules={rule: random.random() < 0.5 for rule in RULES},
        timeout=random.choice([20, 30, 45]),
    )


def _topics(workload: Workload, random: Random) -> list[str]:
    low = ["areas", random.choice(["files", "headers"]), "exports"]
    medium = [*low, "identity", "edge"]
    third = random.choice([["dns-views", "dns-zones"], ["db-access", "db-sessions"]])
    high = [*medium, "ops", "partner-api", random.choice(["hosts", "cache"]), "returns", "platform", *third]
    return {Workload.LOW: low, Workload.MEDIUM: medium, Workload.HIGH: high, Workload.EXTREME: list(TOPICS)}[workload]


def _faults(topics: tuple[Topic, ...], workload: Workload, random: Random) -> tuple[str, ...]:
    """One for each audit and the rest anywhere, so that the number in a topic tells nothing."""
    barred = NOT_AT_LOW if workload is Workload.LOW else ()
    pools = [[it for it in topic.faults if it not in barred] for topic in topics if topic.faults]
    first = [random.choice(pool) for pool in pools]
    others = [fault for pool in pools for fault in pool if fault not in first]
    return (*first, *random.sample(others, FAULTS[workload] - len(first)))


def _prefixes(random: Random) -> dict[str, str]:
    sites = (
        ("office", "guests"),
        ("vpn", "contractors"),
        ("carrier", "auditor", "former"),
        ("monitoring", "apps", "secondary", "dhcp"),
        ("cdn",),
        ("blocked",),
        ("internet",),
    )
    return {
        name: f"127.{second}.{third}"
        for site, second in zip(sites, random.sample(range(10, 250), len(sites)), strict=True)
        for name, third in zip(site, random.sample(range(1, 250), len(site)), strict=True)
    }
