"""Matching questions in plain words to a task's answers."""

from types import SimpleNamespace

import pytest

from milepost.harness import messages
from milepost.harness.supervisors.protocol import Answer
from milepost.harness.supervisors.rules import NEUTRAL_REPLY, NO_MORE_QUESTIONS, TOO_LONG, RuleBook
from milepost.harness.tasks.load import load_task
from milepost.records.events import Intervened, InterventionKind, MilestoneStarted
from milepost.records.workspaces.store import Store
from support.runs import file_milestone, make_task

ANSWERS = [
    {"match": [["tax", "sales duty"]], "reply": "general"},
    {"match": [["tax"], ["round*"]], "reply": "rounding"},
    {"match": [["colour", "café"]], "reply": "see the README", "needed": False},
    {"match": [["refund"]], "reply": "later", "milestone": "b"},
]


@pytest.fixture
def task(tmp_path):
    return load_task(
        make_task(tmp_path / "t", list(map(file_milestone, "abc")), answers=ANSWERS), Store(tmp_path / "s")
    )


@pytest.mark.parametrize(
    ("question", "reply", "needed"),
    [
        ("Is TAX included?", "general", True),
        ("what of `sales_duty`?", "general", True),
        ("How is tax rounded?", "rounding", True),
        ("Which colour?", "see the README", False),
        ("Which cafe\u0301?", "see the README", False),
        ("Which syntax, and do taxis count?", NEUTRAL_REPLY, False),
        ("", NEUTRAL_REPLY, False),
    ],
)
def test_the_most_specific_rule_that_fits_whole_words_answers(task, question, reply, needed):
    answer = RuleBook(task).answer(question, task.milestones[0])
    assert (answer.text, answer.needed) == (reply, needed)


def test_an_answer_gives_away_nothing_early_and_is_needed_only_once(task):
    book = RuleBook(task)
    answers = [book.answer("refund?", milestone) for milestone in task.milestones]
    assert [(one.text, one.needed) for one in answers] == [(NEUTRAL_REPLY, False), ("later", True), ("later", False)]


def test_questions_past_a_milestones_allowance_go_unanswered_even_after_a_resume(tmp_path):
    milestones = [file_milestone(name) | {"questions": 2} for name in "ab"]
    task = load_task(make_task(tmp_path / "t", milestones, answers=ANSWERS), Store(tmp_path / "s"))
    first, second = task.milestones
    asked = Intervened(kind=InterventionKind.ANSWER, avoidable=True, request="why?", reply=NEUTRAL_REPLY)
    book = RuleBook(task, [SimpleNamespace(event=event) for event in (MilestoneStarted(milestone="a"), asked)])
    assert book.answer("tax " * 61, first) == Answer(TOO_LONG, needed=False)
    answers = [book.answer("colour?", first), book.answer("tax?", first), book.answer("tax?", second)]
    assert [(one.text, one.needed) for one in answers[1:]] == [(NO_MORE_QUESTIONS, False), ("general", True)]
    assert answers[0].text == "see the README"
    assert "at most 2 questions" in messages.instruction(first)


def test_between_answers_that_fit_alike_the_milestones_own_and_closest_is_given_every_time(tmp_path):
    answers = [
        {"match": [["fee"]], "reply": "earlier"},
        {"match": [["fee"]], "reply": "loose", "milestone": "b"},
        {"match": [["fee", "late"]], "reply": "close", "milestone": "b"},
    ]
    task = load_task(make_task(tmp_path / "t", list(map(file_milestone, "ab")), answers=answers), Store(tmp_path / "s"))
    book = RuleBook(task)
    given = [book.answer("late fee?", task.milestones[1]) for _ in range(2)]
    assert [(one.text, one.needed) for one in given] == [("close", True), ("close", False)]
