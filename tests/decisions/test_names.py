"""Names that stand for two things, or for nothing."""

import pytest

from milepost.records.errors import InputError, nearest, suggest
from milepost.records.plan import PlannedAgent
from milepost.records.text import some
from milepost.scorers.decisions.criteria import Access, Criteria
from milepost.scorers.decisions.selection import _refuse_misspelt_access, select
from milepost.scorers.metrics import find_metric
from milepost.scorers.pool import changed_agents, pool
from milepost.scorers.table import tabulate
from support.scored_runs import run_of, trial


def test_an_agent_has_changed_only_if_two_of_its_recorded_specs_or_digests_differ():
    versions = {
        "same": (("a", "1"), ("a", "1")),
        "undigested": (("a", None), ("a", "1")),
        "edited": (("a", "1"), ("a", "2")),
        "swapped": (("a", None), ("b", None)),
    }
    runs = [
        run_of(
            [trial(agent=name, agent_spec=it[at][0]) for name, it in versions.items()],
            f"run-{at}",
            agents=tuple(PlannedAgent(name=name, spec=it[at][0], digest=it[at][1]) for name, it in versions.items()),
        )
        for at in (0, 1)
    ]
    assert changed_agents(runs, tabulate(runs)) == ["edited", "swapped"]


def test_an_agent_that_changed_does_not_bar_a_choice_among_the_others():
    records = [trial(agent_spec="a"), trial(agent_spec="b"), trial(agent="beta")]
    assert select(pool([run_of(records)]), Criteria(), ["beta"]).recommendation.leader.name == "beta"


def test_access_that_is_stated_for_one_agent_is_no_slip_for_its_namesake():
    criteria = Criteria(access={"model-1": Access(eligible=False, because="No agreement.")})
    _refuse_misspelt_access(["model-1", "model-2"], criteria)
    with pytest.raises(InputError, match=r"no agent 'model-1'\. Did you mean 'model-2'"):
        _refuse_misspelt_access(["model-2"], criteria)


def test_agents_with_no_task_in_common_are_refused_and_the_first_ten_named():
    with pytest.raises(InputError) as refusal:
        select(pool([run_of([trial(name, agent=name) for name in "abcdefghijk"])]), Criteria())
    assert "(" + "; ".join(f"{name} has 1 in run" for name in "abcdefghij") + ")" in str(refusal.value)


def test_any_whole_number_of_tries_from_one_names_a_metric():
    table = tabulate([run_of([trial()])])
    assert [find_metric(key, table).key for key in ("pass@1", "pass^30")] == ["pass@1", "pass^30"]
    with pytest.raises(InputError, match="no metric 'pass@0'"):
        find_metric("pass@0", table)


@pytest.mark.parametrize(
    ("valid", "said"),
    [
        (["alps", "Alpha"], "Did you mean 'Alpha'?"),
        (["x", "y", "y"], "Choose from: x, y."),
        ([], "There is nothing to choose from."),
    ],
)
def test_a_slip_gets_the_nearest_word_in_any_case_or_else_every_choice(valid, said):
    assert suggest("ALPHAS", iter(valid)) == said


def test_only_the_first_200_characters_of_a_word_are_matched():
    word = "".join(map(chr, range(0x4E00, 0x4E00 + 1000)))
    assert nearest(word, [word[:199], word[:200], word[:201]]) == word[:200]


@pytest.mark.parametrize(("names", "said"), [("a", "a"), ("ab", "a, b"), ("abcde", "a, b and 3 more")])
def test_a_long_list_of_names_ends_with_how_many_more_there_are(names, said):
    assert some(list(names), 2) == said
