"""A least or a most that a figure is held to."""

from dataclasses import dataclass
from math import isfinite

import pandas as pd

from milepost.records.errors import InputError
from milepost.scorers.figures import Figure, Unit
from milepost.scorers.metrics import find_metric

_OPTIONS = {True: "--floor", False: "--ceiling"}


@dataclass(frozen=True)
class Limit:
    key: str
    value: float
    is_floor: bool

    @property
    def option(self) -> str:
        return _OPTIONS[self.is_floor]

    def holds(self, amount: float) -> bool:
        """A mean of thirds may miss an equal limit by a rounding error."""
        return (amount - self.value if self.is_floor else self.value - amount) >= -1e-9

    def settled_by(self, figure: Figure) -> bool | None:
        """None where the figure is unknown, or where its missing trials could put it on either side."""
        ends = figure.bounds or (() if figure.value is None else (figure.value,))
        verdicts = set(map(self.holds, ends))
        return verdicts.pop() if len(verdicts) == 1 else None


def parse_limit(text: str, table: pd.DataFrame, *, is_floor: bool) -> Limit:
    """From `KEY=VALUE`, where a share is `0.8` or `80%`."""
    option, (key, _, written) = _OPTIONS[is_floor], map(str.strip, text.rpartition("="))
    try:
        value = float(written.removeprefix("$").removesuffix("%"))
    except ValueError:
        key = ""
    if not key or not isfinite(value):
        raise InputError(f"{option} {text}: write a metric and a number, such as pass_rate=80% or cost_per_pass=2.50.")
    unit = find_metric(key, table, option).unit
    if written.endswith("%") and unit not in (Unit.SHARE, Unit.CHANGE):
        raise InputError(f"{option} {text}: {key} is not a share. Leave out the %.")
    value /= 100 if written.endswith("%") else 1
    if unit is Unit.SHARE and not 0 <= value <= 1:
        raise InputError(f"{option} {text}: {key} is a share. Write it as 0.8 or as 80%.")
    return Limit(key, value, is_floor)
