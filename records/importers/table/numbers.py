"""Reads numbers as people and spreadsheets write them, and refuses those that could mean two things."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache

from milepost.records.importers.source import DecimalMark

LARGEST = 10**15
_LONGEST = 64
_DOLLARS = re.compile(r"^(?:US\$|USD|\$)\s*|\s*(?:US\$|USD|\$)$", re.IGNORECASE)


def _shape(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}(?P<group>[{group}'’ \xa0\u202f\u2009])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*|[0-9]*"
    fraction = rf"(?:[{decimal}](?P<fraction>[0-9]*))?"
    return re.compile(rf"\+?(?=[{decimal}]?[0-9])(?P<whole>{whole}){fraction}(?P<exponent>[eE][+-]?[0-9]{{1,3}})?")


_SHAPES = {DecimalMark.POINT: _shape(".", ","), DecimalMark.COMMA: _shape(",", ".")}


class CellError(Exception):
    """What is wrong with a cell, and the remedy. The caller says where it is."""


class Unit(Enum):
    COUNT = auto()
    DOLLARS = auto()
    TIME = auto()


@dataclass(frozen=True)
class NumberColumn:
    """How one column writes its numbers."""

    unit: Unit
    stated: DecimalMark | None  # by the user
    shown: frozenset[DecimalMark]  # the decimal marks that its cells make plain
    grouped: bool  # whether any cell plainly sets off thousands
    comma_separated: bool

    @classmethod
    def of(cls, cells: Iterable[str], unit: Unit, stated: DecimalMark | None, separator: str) -> "NumberColumn":
        shown: set[DecimalMark] = set()
        grouped = False
        for cell in set(cells):
            readings = _readings(cell, unit)
            if unit is Unit.COUNT and len(readings) == 2 and separator + _mark_in(cell) != ",.":
                readings = {mark: value for mark, value in readings.items() if value == int(value)}
            if len(readings) == 1:
                (mark,) = readings
                shown.add(mark)
                grouped |= any(other.value in cell for other in DecimalMark if other is not mark)
        return cls(unit, stated, frozenset(shown), grouped, separator == ",")

    def read(self, cell: str) -> Decimal:
        readings = _readings(cell, self.unit)
        if not readings:
            raise CellError(self._not_a_number(cell))
        value = self._choose(cell, readings)
        if value > LARGEST:
            raise CellError(f"is larger than {LARGEST:.0e}. Correct it, or leave it blank if it was not recorded.")
        if self.unit is Unit.COUNT and value != int(value):
            raise CellError("is not a whole number. Each row is one trial, so give its count and not an average.")
        return value

    def _choose(self, cell: str, readings: Mapping[DecimalMark, Decimal]) -> Decimal:
        if self.stated:
            if self.stated not in readings:
                raise CellError(f"does not fit --decimal {self.stated.name.lower()}. Correct one or the other.")
            return readings[self.stated]
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if mark := self._settle(DecimalMark(_mark_in(cell))):
            return readings[mark]
        point, comma = (f"{readings[mark].normalize():f}" for mark in DecimalMark)
        raise CellError(f"could mean {point} or {comma}. Add --decimal point for {point}, --decimal comma for {comma}.")

    def _settle(self, written: DecimalMark) -> DecimalMark | None:
        """The decimal mark of a cell such as 1,234, where the rest of its column leaves no doubt."""
        if len(self.shown) == 1:
            (mark,) = self.shown
            # One 1,234 among values like 1.50 may be a slip of the hand, and a thousandfold error.
            return mark if mark is written or self.grouped else None
        plain_csv = self.comma_separated and written is DecimalMark.POINT
        return written if plain_csv and not self.shown else None

    def _not_a_number(self, cell: str) -> str:
        blank = "or leave it blank if it was not recorded."
        if _readings(_DOLLARS.sub("", cell[: _LONGEST + 1]).strip("-−()"), self.unit):
            if any(sign in cell for sign in "-−("):
                return f"is negative. Give a number of 0 or more, {blank}"
            return f"is in dollars, but this column is not. Give a plain number, {blank}"
        if self.unit is Unit.DOLLARS:
            return f"is not a finite amount of US dollars. Write it like 1234.50, {blank}"
        return f"is not a finite number. Write it in digits with no unit, {blank}"


@lru_cache(maxsize=4096)
def _readings(cell: str, unit: Unit) -> Mapping[DecimalMark, Decimal]:
    """The cell's value under each decimal mark that it fits."""
    if len(cell) > _LONGEST:
        return {}
    text = _DOLLARS.sub("", cell) if unit is Unit.DOLLARS else cell
    return {mark: _value(match) for mark, shape in _SHAPES.items() if (match := shape.fullmatch(text))}


def _value(match: re.Match[str]) -> Decimal:
    whole = match["whole"].replace(match["group"] or "", "")
    return Decimal(f"0{whole}.{match['fraction'] or ''}{match['exponent'] or ''}")


def _mark_in(cell: str) -> str:
    return "." if "." in cell else ","
