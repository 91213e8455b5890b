"""Loads the rates: the shipped placeholders, with the user's file laid over them."""

from pathlib import Path

import msgspec

from milepost.records.errors import InputError
from milepost.records.rates import Rates
from milepost.records.settings_files import read_settings

DEFAULTS = Path(__file__).with_name("rates.toml")
SCHEMA = Path(__file__).with_name("rates.schema.json")


def load_rates(path: Path | None = None) -> Rates:
    rates = read_settings(DEFAULTS, SCHEMA)
    own = read_settings(path, SCHEMA) if path else {}
    if path and not own:
        raise InputError(f"{path}: the file is empty. Put your rates in it, or leave the option out.")
    for table, values in own.items():
        if isinstance(values, dict):
            rates[table] = rates.get(table, {}) | values
    return msgspec.convert(rates, Rates)
