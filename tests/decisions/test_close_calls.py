"""Results that lie exactly on a threshold, and the allowance for a machine's load."""

import numpy as np
import pytest

from milepost.records.record import Cost
from milepost.scorers.decisions.candidates import RETRIES, candidates
from milepost.scorers.decisions.comparison import Finding, Verdict, compare
from milepost.scorers.decisions.criteria import Criteria
from milepost.scorers.decisions.differences import COST, PASS, Difference, difference
from milepost.scorers.decisions.gate import Rules, Status, _cost_doubt, _judge, adjusted_chances, gate
from milepost.scorers.decisions.pairing import pair, side
from milepost.scorers.decisions.selection import select
from milepost.scorers.decisions.significance import Tails, _rank
from milepost.scorers.pool import Pool
from milepost.scorers.table import tabulate
from support.decisions import results
from support.scored_runs import helped, run_of, trial


def pooled(records):
    runs = (run_of(records),)
    return Pool(runs, tabulate(runs), ())


def paired(alphas, betas):
    both = pooled(alphas + betas)
    return pair(side(both, "alpha"), side(both, "beta"))


def costs(before, after, noise):
    """Five tasks that all moved alike."""
    return Difference(COST, list("abcde"), [np.array([before])] * 5, [np.array([after])] * 5, noise)


def test_a_p_at_the_level_fails_the_gate_and_so_might_missing_trials_that_would_bring_it_there():
    """Five tasks down and none up have a chance of 1/32."""
    one = paired(results("P" * 40), results("FFFFE" + "P" * 35, "beta"))
    found = difference(one, PASS)
    assert _judge(one, found, 0.05, 0.05, Rules()).status is Status.FAILED
    statuses = [_judge(one, found, 1 / 16, level, Rules()).status for level in (1 / 32, 1 / 33)]
    assert statuses == [Status.INCONCLUSIVE, Status.PASSED]


def test_a_cost_is_judged_if_it_is_known_for_just_enough_tasks_to_reach_the_level():
    one = paired(results("P" * 6), results("P" * 6, "beta"))
    statuses = [_judge(one, costs(1, 1, 0), 1, level, Rules()).status for level in (1 / 32, 1 / 33)]
    assert statuses == [Status.PASSED, Status.NOT_JUDGED]


def test_a_rate_no_higher_than_the_tolerance_can_hide_no_larger_drop():
    """Of three figures, one needs six tasks to fail the gate. Only five of the 25 are first passes."""
    run = pooled([trial(f"t{at}", interventions=helped(hints=int(at >= 5))) for at in range(25)])
    assert gate(run, run, Rules(tolerance=0.2)).agents[0].smallest_drop == 6 / 25


def test_a_p_at_the_level_puts_an_agent_ahead_unless_errors_could_undo_it(monkeypatch):
    """No few tasks give exactly 0.05, so the level is moved to what five give, either way."""
    for module in ("comparison", "selection"):
        monkeypatch.setattr(f"milepost.scorers.decisions.{module}.LEVEL", 1 / 16)
    chosen = select(pooled(results("PPPPPP") + results("PFFFFF", "beta")), Criteria()).recommendation
    assert (chosen.leader.name, chosen.close) == ("alpha", [])
    (found,) = compare(pooled(results("PPPPPFFFFF") + results("FFFFFEEEEE", "beta")), None)
    assert (found.headline.p_adjusted, found.headline.verdict) == (1 / 16, Verdict.TOO_CLOSE)


def test_a_result_that_a_draw_reaches_has_its_rank_for_p_even_where_hoeffdings_bound_is_less():
    """The bound would be exp(−1.5), or 0.22."""
    assert _rank(3, np.array([-1.0, 1, 3]), np.full(3, 2.0)) == Tails(4 / 4, 2 / 4)


def test_retries_are_unknown_for_the_reason_that_the_pass_rate_is():
    table = pooled([trial("a", interventions=helped()), trial("b")]).table
    (found,) = candidates(table, {"a", "b"}, (), Criteria(), "pass_rate")
    assert "repairs" in found.group.metrics[RETRIES].reason
    assert not found.qualifies


@pytest.mark.parametrize(("before", "after", "noise"), [(0.002, 0.004, 0.004), (0.5, None, 0.01), (None, None, 0)])
def test_the_allowance_for_load_is_the_dearer_sides_mean_sandbox_cost_up_to_a_cent_and_only_for_costs(
    before, after, noise
):
    alphas, betas = (
        results("PP", name, cost=Cost(total=1, sandbox=it)) for name, it in (("alpha", before), ("beta", after))
    )
    one = paired(alphas, betas)
    assert (difference(one, COST).noise, difference(one, PASS).noise) == (noise, 0)


@pytest.mark.parametrize(
    ("after", "chance", "is_noise", "verdict"),
    [
        (1.25, 0.05, True, Verdict.TOO_CLOSE),
        (0.75, 0.01, True, Verdict.TOO_CLOSE),
        (1.26, 0.05, False, Verdict.WORSE),
        (0.74, 0.05, False, Verdict.BETTER),
        (1.25, 0.06, False, Verdict.TOO_CLOSE),
    ],
)
def test_a_significant_change_in_cost_counts_only_beyond_the_allowance(after, chance, is_noise, verdict):
    found = Finding(costs(1, after, 0.25), chance, chance, None, False)
    assert (found.is_noise, found.verdict) == (is_noise, verdict)


def test_no_change_is_not_put_down_to_the_machine():
    assert not Finding(costs(1, 1, 0.25), 0.01, 0.01, None, False).is_noise


@pytest.mark.parametrize(("after", "chance"), [(2.35, 1), (2.36, 1 / 32)])
def test_the_gates_cost_margin_comes_on_top_of_the_allowance(after, chance):
    assert adjusted_chances([costs(2, after, 0.25)], Rules()) == [chance]


@pytest.mark.parametrize(("after", "doubt"), [(3.25, None), (3.26, "it rose by more than 50%")])
def test_a_leap_in_cost_is_a_rise_of_more_than_half_on_top_of_the_allowance(after, doubt):
    assert _cost_doubt(costs(2, after, 0.25), Rules()) == doubt
