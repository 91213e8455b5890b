"""Loads the rates: the shipped placeholders, with the user's file laid over them."""

from pathlib import Path

import msgspec

from milepost.records.rates import Rates
from milepost.records.settings_files import read_settings

DEFAULTS = Path(__file__).with_name("rates.toml")
SCHEMA = Path(__file__).with_name("rates.schema.json")


def load_rates(path: Path | None = None) -> Rates:
    rates = read_settings(DEFAULTS, SCHEMA)
    for table, values in (read_settings(path, SCHEMA) if path else {}).items():
        if isinstance(values, dict):
            rates[table] = rates.get(table, {}) | values
    return msgspec.convert(rates, Rates)
