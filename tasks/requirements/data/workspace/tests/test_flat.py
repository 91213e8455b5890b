from fractions import Fraction

import billing
from billing.money import rounded
from billing.plans import PLANS


def test_a_whole_month_costs_the_plans_price():
    invoice = billing.invoice({"start": "2024-01-01", "plan": "team", "events": []}, "2024-02")
    assert invoice["plan"] == invoice["total"] == PLANS["team"].price


def test_halves_round_away_from_zero():
    assert [rounded(Fraction(n, 2)) for n in (-5, -1, 1, 5)] == [-3, -1, 1, 3]
