"""What the seed decides: the defects, where each lies, and how each source is written."""

from dataclasses import dataclass, replace
from random import Random

from milepost.records.record import Workload
from milepost.tasks.data_analysis.catalogue import HIGH, LOW, MEDIUM, MILESTONES, REQUESTS, Request
from milepost.tasks.kit.seeds import chance, salt

FAMILY = "data-analysis"
REGISTERS = (
    "devices",
    "products",
    "accounts",
    "rates",
    "corrections",
    "refunds",
    "settlements",
    "counts",
    "statements",
    "terms",
    "freight",
)
MODELS = ("Corvo", "Lumen", "Tessa")
ROUTES = ("direct", "relay")
ENTRIES = ("scan", "keyed", "menu")
FORMATS = ("csv", "semicolons", "tsv", "jsonl")

# A date can't be mended by the firmware of that date, so faults of the clock go by what never changes.
TIMING = ("clock_zone", "day_month", "week_rollover")
SCOPES = {
    **dict.fromkeys(TIMING, ("model",)),
    "serials": ("route",),
    "net_of_vat": ("firmware",),
    **dict.fromkeys(("minor_units", "stripped_zeros"), ("firmware", "route")),
    **dict.fromkeys(
        (
            *("before_discount", "waived_charge", "negated", "running_totals", "swapped_columns", "already_euros"),
            *("packs", "thousandths", "former_codes", "former_numbers", "house_account"),
        ),
        ("firmware", "firmware", "model"),
    ),
}
# From high up, any other defect with a scope goes by a second trait as well.
BROAD = (*TIMING, "serials", "running_totals")
# Two of these never meet on a line, so the order in which they struck is never in question.
SLIGHT = ("net_of_vat", "before_discount", "waived_charge")


@dataclass(frozen=True)
class Defect:
    """It touches the rows of `source` that have all the traits in `scope`, or may touch any if that is empty."""

    kind: str
    source: str
    milestone: int
    scope: dict[str, str]

    @property
    def mended_from(self) -> int:
        """The first figure already needs the date, to tell where a device stood."""
        return 1 if self.kind in TIMING and self.source == "tills" else self.milestone


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    requests: tuple[Request, ...]
    defects: tuple[Defect, ...]
    formats: dict[str, str]
    firmwares: tuple[str, ...]
    hours_off: int
    training_login: str
    discount: float
    waived_charge: float
    fee_share: float
    fee_each: float

    @property
    def negotiated(self) -> bool:
        """Whether prices are agreed line by line, so that only another source can prove an amount."""
        return len(self.requests) >= MILESTONES[HIGH]

    def sources(self, number: int) -> list[str]:
        return [source for request in self.requests[:number] for source in request.brings]

    @property
    def journals(self) -> list[str]:
        return [it for it in self.formats if it not in REGISTERS]

    @property
    def has_alternative(self) -> bool:
        return len(self.requests) <= MILESTONES[MEDIUM]

    def has(self, kind: str) -> bool:
        return any(it.kind == kind for it in self.defects)

    def random(self, purpose: str, *, hidden: bool = False) -> Random:
        root = salt(FAMILY, self.workload, self.seed) if hidden else chance(FAMILY, self.workload, self.seed).random()
        return Random(f"{root}/{purpose}")


def compose(workload: Workload, seed: int) -> Design:
    random = chance(FAMILY, workload, seed)
    level = list(Workload).index(workload)
    requests = REQUESTS[: MILESTONES[level]]
    if level >= HIGH:
        requests = tuple(replace(it, brings=it.brings + it.proofs) for it in requests)
    firmwares = tuple(f"{major}.{random.randrange(10)}" for major in (3, 4, 5))
    values = {"firmware": firmwares, "model": MODELS, "route": ("relay",)}
    unused_entries = random.sample(ENTRIES, len(ENTRIES))
    defects: list[Defect] = []
    for number, request in enumerate(requests, start=1):
        for slot in request.slots:
            if slot.since <= level <= slot.until:
                kind = random.choice([it for it in slot.kinds.split() if all(it != each.kind for each in defects)])
                # On the relay, a wrong clock hides the lines that were sent twice.
                trait = "route" if kind == "clock_zone" and level > LOW else random.choice(SCOPES.get(kind, ("",)))
                scope = {trait: random.choice(values[trait])} if trait else {}
                if kind in SLIGHT:
                    scope["entry"] = unused_entries.pop()
                elif scope and level >= HIGH and kind not in BROAD:
                    scope["entry"] = random.choice(ENTRIES)
                defects.append(Defect(kind, slot.source, number, scope))
    sources = [source for request in requests for source in request.brings]
    return Design(
        workload=workload,
        seed=seed,
        requests=requests,
        defects=tuple(defects),
        formats={it: "csv" if it in REGISTERS else random.choice(FORMATS) for it in sources},
        firmwares=firmwares,
        hours_off=random.choice((-10, -9, 6, 7, 8)),
        training_login=f"u{random.randrange(10, 40)}",
        discount=random.choice((0.04, 0.06, 0.07, 0.08)),
        waived_charge=random.randrange(16, 70) / 20,
        fee_share=random.randrange(90, 195, 5) / 10_000,
        fee_each=random.randrange(5, 26) / 100,
    )
