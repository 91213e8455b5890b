"""The rates that turn time, bytes and tokens into dollars."""

from typing import Literal

from msgspec import Struct

from milepost.records.record import Amount


class ModelPrice(Struct, frozen=True, kw_only=True):
    """US dollars per million tokens. Cached tokens cost as much as input unless priced."""

    input: Amount
    output: Amount
    cache_read: Amount | None = None
    cache_write: Amount | None = None
    cache_write_1h: Amount | None = None


class PeopleRates(Struct, frozen=True, kw_only=True):
    """The minutes are assumptions: what each scripted intervention would have taken a person."""

    usd_per_hour: Amount
    approval_minutes: Amount
    answer_minutes: Amount
    hint_minutes: Amount
    repair_minutes: Amount
    review_minutes: Amount = 0


class MachineRates(Struct, frozen=True, kw_only=True):
    sandbox_usd_per_hour: Amount
    storage_usd_per_gb: Amount


class OperationsRates(Struct, frozen=True, kw_only=True):
    usd_per_trial: Amount = 0


class Rates(Struct, frozen=True, kw_only=True):
    schema_version: Literal[1] = 1
    people: PeopleRates
    machine: MachineRates
    operations: OperationsRates = OperationsRates()
    tools: dict[str, Amount] = {}  # US dollars a call, by name
    models: dict[str, ModelPrice] = {}  # by PROVIDER/MODEL
