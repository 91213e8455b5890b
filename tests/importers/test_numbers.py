import csv
from decimal import Decimal
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.records.errors import InputError
from milepost.records.importers.source import DecimalMark
from milepost.records.importers.table.numbers import CellError, NumberColumn, Unit

quick = settings(derandomize=True, max_examples=200, deadline=None)


def table(field, cells, separator=","):
    text = StringIO()
    rows = [("task_id", "agent", "outcome", field), *(("t", "a", "pass", cell) for cell in cells)]
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["$1,234.50", "2 USD", ".5", "1e-05", "1 234"], [1234.5, 2, 0.5, 0.00001, 1234]),
        (",", ["1.234"], [1.234]),
        (",", ["1,234", "2,000.50"], [1234, 2000.5]),
        (";", ["1,234", "0,5"], [1.234, 0.5]),
        (";", ["1.234", "2.000,50"], [1234, 2000.5]),
        ("\t", ["1.234", "0.125"], [1.234, 0.125]),
    ],
)
def test_amounts_are_read_as_their_column_writes_them(load, separator, cells, values):
    assert [record.cost.total for record in load(table("cost_usd", cells, separator)).records] == values


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["1.0", "1.000"], [1, 1]),
        (",", ["12,345", "2,000"], [12345, 2000]),
        (";", ["12.345", "2.000"], [12345, 2000]),
    ],
)
def test_counts_are_read_as_their_column_writes_them(load, separator, cells, values):
    assert [record.steps for record in load(table("steps", cells, separator)).records] == values


@pytest.mark.parametrize(
    ("field", "separator", "cells"),
    [
        ("cost_usd", ",", ["1,234"]),
        ("cost_usd", ",", ["1,234", "1.50"]),
        ("cost_usd", ";", ["1,234"]),
        ("cost_usd", ";", ["1.234", "1,50"]),
        ("seconds", "\t", ["1.234"]),
        ("steps", ",", ["1,000"]),
        ("steps", ";", ["1.000"]),
    ],
)
def test_a_number_with_two_meanings_is_refused(load, field, separator, cells):
    with pytest.raises(InputError, match=f"a.csv, line 2, column '{field}'.*could mean.*--decimal"):
        load(table(field, cells, separator))


def test_a_stated_decimal_mark_settles_it_and_is_held_to(load):
    assert [load(table("seconds", ["1,234"]), decimal=mark).records[0].seconds for mark in DecimalMark] == [1234, 1.234]
    with pytest.raises(InputError, match="does not fit --decimal comma"):
        load(table("seconds", ["1.5"]), decimal=DecimalMark.COMMA)


@pytest.mark.parametrize(
    ("field", "cell", "problem"),
    [
        *(("cost_usd", cell, "negative") for cell in ("-1", "-$1.50", "$-1.50", "($1.50)")),
        *(("seconds", cell, "not a finite number") for cell in ("NaN", "inf", "1:30", "5 min", "1_000", "1,23,4")),
        ("cost_usd", "€5", "US dollars"),
        ("seconds", "$5", "in dollars"),
        ("seconds", "1e999", "larger than"),
        ("steps", "1.5", "not a whole number"),
        ("steps", "1.234", "not a whole number"),
    ],
)
def test_an_impossible_number_is_refused(load, field, cell, problem):
    with pytest.raises(InputError, match=problem):
        load(table(field, [cell]))


@quick
@given(
    values=st.lists(st.integers(0, 2000) | st.integers(0, 10**10), min_size=1, max_size=4),
    places=st.integers(0, 4),
    grouped=st.booleans(),
    style=st.sampled_from([(".,", ","), (".,", ";"), (",.", ";"), (",.", "\t"), (", ", ",")]),
)
def test_a_column_in_one_style_is_read_rightly_or_refused(values, places, grouped, style):
    marks, separator = style
    amounts = [Decimal(value).scaleb(-places) for value in values]
    cells = [format(amount, ",f" if grouped else "f").translate(str.maketrans(".,", marks)) for amount in amounts]
    column = NumberColumn.of(cells, Unit.DOLLARS, None, separator)
    for cell, amount in zip(cells, amounts, strict=True):
        assert read_or_problem(column, cell) == amount or "could mean" in read_or_problem(column, cell)


@quick
@given(cell=st.text("0123456789.,-+e $()'", max_size=10), unit=st.sampled_from(Unit))
def test_any_cell_gives_a_number_in_range_or_a_remedy(cell, unit):
    result = read_or_problem(NumberColumn.of([cell], unit, None, ";"), cell)
    assert result.endswith(".") if isinstance(result, str) else 0 <= result <= 10**15


def read_or_problem(column, cell):
    try:
        return column.read(cell)
    except CellError as error:
        return str(error)
