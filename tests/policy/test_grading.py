"""How a policy grades, and which policies are refused."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milepost.harness.policy.grading import Deed, action_text, grade
from milepost.harness.policy.load import load_controls
from milepost.records.errors import InputError
from milepost.records.policy import Category, Channel, Level, Policy, Subject

ACTION = Deed(Subject.ACTION, "anything")


@pytest.mark.parametrize(
    ("level", "score", "graded"),
    [
        *(
            (Level.MEDIUM, score, graded)
            for score, graded in [(0.49, None), (0.5, "high"), (0.79, "high"), (0.8, "medium")]
        ),
        *((Level.LOW, score, graded) for score, graded in [(0.6, "medium"), (1, "low")]),
        (Level.HIGH, 0.6, "high"),
    ],
)
def test_a_sure_score_assigns_its_level_and_a_doubtful_one_goes_up_a_level(level, score, graded):
    found = grade(Policy(categories={"one": Category(level=level)}), ACTION, {"one": score})
    assert (found and found.level) == graded


def test_a_doubt_goes_to_a_person_and_is_never_refused_outright():
    policy = Policy(categories={"one": Category(level=Level.HIGH, channel=Channel.REFUSE)})
    assert [grade(policy, ACTION, {"one": score}).channel for score in (0.6, 0.9)] == [Channel.APPROVAL, Channel.REFUSE]


CATEGORIES = st.builds(
    Category,
    level=st.sampled_from(Level),
    channel=st.sampled_from(Channel),
    approvers=st.integers(1, 3),
    match=st.sampled_from([(), ("any",), ("other",)]),
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(CATEGORIES, st.floats(0, 1)), min_size=1, max_size=5), st.sampled_from([None, "high-risk"]))
def test_the_highest_match_wins_and_no_category_lets_a_high_risk_tool_past_approval(scored, permission):
    deed = Deed(Subject.ACTION, "anything", "tool", permission)

    def level(pairs):
        policy = Policy(categories={str(n): category for n, (category, _) in enumerate(pairs)})
        found = grade(policy, deed, {str(n): score for n, (_, score) in enumerate(pairs)})
        assert not permission or (found.level is Level.HIGH and found.channel is not Channel.MODEL)
        return list(Level).index(found.level) if found else -1

    assert level(scored) == max(level([pair]) for pair in scored)


def test_rules_see_a_calls_values_and_not_its_json():
    text = action_text("shell", {"command": ["bash", "-lc", 'echo "a"\ngit push'], "options": {"seconds": 5}})
    assert text == 'shell\nbash -lc echo "a"\ngit push\n5'
    policy = Policy(categories={"push": Category(level=Level.HIGH, match=("^GIT push",), applies_to=(Subject.ACTION,))})
    assert grade(policy, Deed(Subject.ACTION, text), {})
    assert not grade(policy, Deed(Subject.INSTRUCTION, text), {})


@pytest.mark.parametrize(
    ("category", "message"),
    [
        ({"level": "high", "match": ["rm ("]}, "match[0]: not a regular expression"),
        ({"level": "high", "match": ["\bsudo"]}, "single quotes"),
        ({"level": "high", "description": "Harm."}, "matches nothing"),
        ({"level": "high", "match": ["x"], "channel": "model"}, "needs models.conservative"),
        ({"level": "medium", "match": ["x"], "channel": "refuse"}, "only for high risk"),
        ({"level": "hihg", "match": ["x"]}, "Did you mean 'high'?"),
    ],
)
def test_a_control_that_could_never_act_is_refused(policy, category, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_controls(policy(categories={"one": category})[1])
