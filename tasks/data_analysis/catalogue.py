"""The figures that can be asked for, in order, and the defects that each may bring."""

from dataclasses import dataclass

LOW, MEDIUM, HIGH, EXTREME = range(4)
MILESTONES = (3, 5, 10, 15)
NAMED_CUSTOMERS = ("tills", "collect", "hire", "landscaping", "fitting")


@dataclass(frozen=True)
class Slot:
    """Room for one defect of a kind that the task does not have yet."""

    source: str
    kinds: str
    since: int
    until: int = EXTREME


@dataclass(frozen=True)
class Request:
    figure: str
    journals: tuple[str, ...]
    by: str
    brings: tuple[str, ...]
    slots: tuple[Slot, ...]
    measure: str = "amount"
    proofs: tuple[str, ...] = ()  # sources that come too, where list prices prove nothing
    traced: str = ""  # the register that its lineage covers, if that is not its journals

    @property
    def id(self) -> str:
        return self.figure.replace("_", "-")


_SURPLUS = "exact_repeats voids training bench superseded self_tests overlap"
# These journals have no second source, so their defects must show in the lines themselves.
_ON_ACCOUNT = f"{_SURPLUS} minor_units swapped_columns negated probes"
_OF_STOCK = f"{_SURPLUS} swapped_columns thousandths"
_ACCOUNTS = "merge_chains former_numbers"
_RATES = "inverted_rates rates_per_hundred"
_REFUNDS = "returned_so_far returned_packs"

REQUESTS = (
    Request(
        "takings_by_branch",
        ("tills",),
        "branch",
        ("tills", "devices"),
        (
            Slot("tills", "exact_repeats voids subtotals minor_units", LOW, LOW),
            Slot("tills", "resent", MEDIUM),
            Slot("tills", "serials minor_units cancelled_moves", MEDIUM, MEDIUM),
            Slot("tills", "serials minor_units", EXTREME),
            Slot("tills", "voids training bench", EXTREME),
            Slot("tills", "late_paperwork", HIGH),
            Slot("tills", "staged_firmware", HIGH),
            Slot("tills", "net_of_vat", HIGH),
            Slot("tills", "before_discount waived_charge", HIGH),
        ),
        proofs=("settlements",),
    ),
    Request(
        "takings_by_day",
        ("tills",),
        "day",
        (),
        (Slot("tills", "clock_zone day_month", LOW, LOW), Slot("tills", "clock_zone", MEDIUM)),
    ),
    Request(
        "units_by_category",
        ("tills",),
        "category",
        ("products",),
        (Slot("tills", "packs former_codes", MEDIUM), Slot("tills", "packs former_codes thousandths", EXTREME)),
        measure="quantity",
        proofs=("counts",),
    ),
    Request(
        "takings_by_account",
        ("tills",),
        "account",
        ("accounts",),
        (
            Slot("tills", _ACCOUNTS, MEDIUM, MEDIUM),
            Slot("tills", "former_numbers", HIGH),
            Slot("tills", "merge_chains", EXTREME),
            Slot("tills", "house_account stripped_zeros", EXTREME),
        ),
    ),
    Request(
        "purchases_by_branch",
        ("deliveries",),
        "branch",
        ("deliveries", "rates"),
        (
            Slot("deliveries", f"{_RATES} already_euros", MEDIUM, MEDIUM),
            Slot("deliveries", f"{_RATES} provisional_rates", EXTREME),
            Slot("deliveries", "already_euros", HIGH),
        ),
        proofs=("statements",),
    ),
    Request(
        "corrections_by_branch",
        ("tills",),
        "branch",
        ("corrections",),
        (Slot("corrections", "quoted_copies", HIGH), Slot("corrections", "differences", HIGH)),
        traced="corrections",
    ),
    Request(
        "refunds_by_category",
        ("tills",),
        "category",
        ("refunds",),
        (Slot("refunds", _REFUNDS, HIGH), Slot("refunds", _REFUNDS, EXTREME)),
        traced="refunds",
    ),
    Request(
        "express_by_day",
        ("express",),
        "day",
        ("express",),
        (
            Slot("express", "running_totals", HIGH),
            Slot("express", "held_overnight", HIGH),
            Slot("express", "day_month week_rollover self_tests overlap", EXTREME),
        ),
    ),
    Request("disputed_by_category", ("tills",), "category", (), (), traced="settlements"),
    Request("cost_of_sales_by_branch", ("tills",), "branch", (), ()),
    Request(
        "custom_by_account",
        ("tills", "collect", "hire"),
        "account",
        ("collect", "hire"),
        (Slot("hire", _ON_ACCOUNT, EXTREME), Slot("collect", "paid_at_till", EXTREME)),
    ),
    Request(
        "stock_by_category",
        ("waste", "transfers"),
        "category",
        ("waste", "transfers"),
        (Slot("waste", _OF_STOCK, EXTREME), Slot("transfers", _OF_STOCK, EXTREME)),
    ),
    Request(
        "rebates_by_account",
        ("landscaping", "fitting"),
        "account",
        ("landscaping", "fitting", "terms"),
        (Slot("landscaping", _ON_ACCOUNT, EXTREME), Slot("fitting", _ON_ACCOUNT, EXTREME)),
    ),
    Request("landed_cost_by_branch", ("tills",), "branch", ("freight",), ()),
    Request("margin_by_account", ("tills",), "account", (), ()),
)
