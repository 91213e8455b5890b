from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from milepost.scorers.decisions.differences import rate_interval
from milepost.scorers.decisions.significance import holm, paired_test, sign_flip
from support.decision_simulation import Nights, alarm_rate, coverage

quick = settings(max_examples=40, derandomize=True, deadline=None)


@pytest.mark.parametrize(("down", "up", "p"), [(8, 0, 0.0078), (5, 3, 0.7266), (0, 0, 1), (4, 4, 1)])
def test_one_attempt_each_gives_the_exact_mcnemar_test(down, up, p):
    assert sign_flip(np.array([-1.0] * down + [1.0] * up + [0.0] * 30)).either == pytest.approx(p, abs=5e-5)


@quick
@given(st.integers(0, 300), st.integers(1, 300))
def test_it_agrees_with_scipys_binomial_test(down, up):
    tails = sign_flip(np.array([-1.0] * down + [1.0] * up))
    assert tails.lower == pytest.approx(binomtest(up, up + down, alternative="less").pvalue)
    assert tails.either == pytest.approx(binomtest(up, up + down).pvalue)


@quick
@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9), st.randoms())
def test_repeats_are_tested_by_trying_every_sign_whatever_the_order_of_tasks(thirds, rng):
    totals = [
        sum(sign * it for sign, it in zip(signs, thirds, strict=True)) for signs in product((1, -1), repeat=len(thirds))
    ]
    tails = sign_flip(np.array(thirds) / 3)
    assert tails.lower == pytest.approx(np.mean(np.array(totals) <= sum(thirds)), abs=0.015)
    assert tails.higher == pytest.approx(np.mean(np.array(totals) >= sum(thirds)), abs=0.015)
    assert sign_flip(np.array(rng.sample(thirds, len(thirds))) / 3) == tails


def test_many_attempts_at_one_task_are_one_piece_of_evidence():
    assert paired_test([np.ones(50)], [np.zeros(50)]).lower == 0.5


def test_a_rare_pass_missed_by_a_single_attempt_is_no_drop():
    before, after = [np.array([1.0] + [0.0] * 9)] * 12, [np.zeros(1)] * 12
    assert sign_flip(np.full(12, -0.1)).lower < 0.001
    assert paired_test(before, after).lower == pytest.approx((10 / 11) ** 12, abs=0.02)


@pytest.mark.parametrize("attempts", [3, 5])
def test_overwhelming_evidence_is_not_capped_by_the_number_of_draws(attempts):
    before = [np.array([1.0, 1, task % 2]) for task in range(300)]
    assert paired_test(before, [np.zeros(attempts)] * 300).either < 1e-12


def test_past_every_draw_p_is_still_no_smaller_than_the_exact_one():
    assert 2**-30 <= sign_flip(np.linspace(0.5, 1, 30)).higher < 1e-5


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert holm([]) == []


@quick
@given(st.lists(st.sampled_from([-1, -0.5, 0, 0, 0.5, 1]), min_size=1, max_size=60))
def test_an_interval_holds_its_estimate_never_collapses_and_mirrors(changes):
    low, high = rate_interval(np.array(changes, float))
    assert -1 <= low <= np.mean(changes) <= high <= 1
    assert high - low > 0.05
    assert rate_interval(-np.array(changes, float)) == pytest.approx((-high, -low))


@pytest.mark.parametrize("nights", [Nights(40, (1, 1), 0.5, 0.4), Nights(10, (10, 1), 0.1, 0.1)])
def test_the_gate_seldom_fails_an_unchanged_agent(nights):
    assert alarm_rate(nights, 80) <= 0.05


def test_the_gate_catches_a_real_drop():
    assert alarm_rate(Nights(84, (1, 1), 0.8, 0.4, drop=0.4), 20) >= 0.9


@pytest.mark.parametrize(("tasks", "attempts", "rate"), [(10, 1, 0.5), (50, 3, 0.05), (200, 1, 0.95)])
def test_paired_intervals_cover(tasks, attempts, rate):
    assert coverage(Nights(tasks, (attempts, attempts), rate, 0.4), 0.3, 1000) >= 0.92
