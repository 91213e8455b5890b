"""The figures that can be asked for, in order, and the defects that each may bring."""

from dataclasses import dataclass

LOW, MEDIUM, HIGH, EXTREME = range(4)
MILESTONES = (3, 5, 10, 15)
FOREIGN = ("deliveries", "imports", "freight")
NAMED_CUSTOMERS = ("tills", "collect", "hire", "landscaping", "fitting", "workshops")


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
    corrected: bool = False

    @property
    def id(self) -> str:
        return self.figure.replace("_", "-")


_ANY = (
    "exact_repeats voids training bench superseded self_tests overlap minor_units swapped_columns negated unit_prices"
)
# A defect must change the figure: one by account needs no dates, and sets subtotals aside anyway.
_ALSO = {
    "day": "subtotals net_of_vat week_rollover",
    "branch": "subtotals net_of_vat week_rollover",
    "account": "probes net_of_vat",
    "category": "week_rollover",
}
_ACCOUNTS = "merge_chains former_numbers"
_RATES = "inverted_rates already_euros rates_per_hundred"


def _late(figure: str, by: str, journals: tuple[str, ...], clean: int = 0) -> Request:
    kinds = f"{_ANY} {_ALSO[by]}"
    return Request(figure, journals, by, journals, tuple(Slot(it, kinds, EXTREME) for it in journals[clean:]))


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
        ),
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
    ),
    Request(
        "takings_by_account",
        ("tills",),
        "account",
        ("accounts",),
        (
            Slot("tills", _ACCOUNTS, MEDIUM),
            Slot("tills", f"{_ACCOUNTS} house_account", HIGH),
            Slot("tills", "house_account stripped_zeros", EXTREME),
        ),
    ),
    Request(
        "purchases_by_branch",
        ("deliveries",),
        "branch",
        ("deliveries", "rates"),
        (
            Slot("deliveries", _RATES, MEDIUM),
            Slot("deliveries", f"{_RATES} provisional_rates", EXTREME),
        ),
    ),
    Request(
        "corrected_takings_by_branch",
        ("tills",),
        "branch",
        ("corrections",),
        (
            Slot("corrections", "quoted_copies", HIGH),
            Slot("corrections", "withdrawals differences", HIGH),
            Slot("corrections", "withdrawals differences", EXTREME),
        ),
        corrected=True,
    ),
    Request(
        "refunds_by_branch", ("refunds",), "branch", ("refunds",), (Slot("refunds", "net_of_vat unit_prices", HIGH),)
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
    Request(
        "waste_by_category",
        ("waste",),
        "category",
        ("waste",),
        (Slot("waste", "former_codes superseded net_of_vat unit_prices", HIGH),),
    ),
    Request(
        "custom_by_account",
        ("tills", "collect", "hire"),
        "account",
        ("collect", "hire"),
        (Slot("collect", "paid_at_till", HIGH),),
    ),
    _late("events_by_day", "day", ("vouchers", "workshops")),
    _late("transfers_by_branch", "branch", ("transfers",)),
    _late("services_by_account", "account", ("landscaping", "fitting")),
    _late("landed_cost_by_category", "category", ("imports", "freight"), clean=1),
    _late("market_by_branch", "branch", ("market",)),
)
