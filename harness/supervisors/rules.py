"""Serves questions and approvals from the rules in a task."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar
from unicodedata import normalize

from milepost.harness.supervisors.protocol import Answer, Approval, ApprovalRequest
from milepost.harness.tasks.spec import AnswerRule, Rule
from milepost.harness.tasks.task import QUESTION_WORDS, Milestone, Task
from milepost.records.events import Intervened, InterventionKind, LoggedEvent, MilestoneStarted
from milepost.records.history import less_lost_work

NEUTRAL_REPLY = "I have nothing to add to what you were given. Use your own judgment."
NO_MORE_QUESTIONS = "I can take no more questions in this milestone."
TOO_LONG = f"Ask about one point, in {QUESTION_WORDS} words or fewer. That did not use up a question."

AnyRule = TypeVar("AnyRule", bound=Rule)


class RuleBook:
    def __init__(self, task: Task, log: Sequence[LoggedEvent] = ()) -> None:
        """It hears the questions in `log` again, since they are counted, and one that is repeated is needless."""
        self._task = task
        self._answered: set[AnswerRule] = set()
        self._asked: Counter[str] = Counter()
        milestones = {milestone.id: milestone for milestone in task.milestones}
        for line in less_lost_work(log):
            match line.event:
                case MilestoneStarted(milestone=name):
                    current = milestones[name]
                case Intervened(kind=InterventionKind.ANSWER, request=str(question)):
                    self.answer(question, current)

    def answer(self, question: str, milestone: Milestone) -> Answer:
        if milestone.questions is not None and len(_spaced_words(question).split()) > QUESTION_WORDS:
            return Answer(TOO_LONG, needed=False)
        self._asked[milestone.id] += 1
        if milestone.questions is not None and self._asked[milestone.id] > milestone.questions:
            return Answer(NO_MORE_QUESTIONS, needed=False)
        rule = max(
            self._fitting(self._task.spec.answers, question, milestone),
            key=lambda rule: (
                len(rule.match),
                rule.milestone == milestone.id,
                sum(map(len, _found(rule, question))),
            ),
            default=None,
        )
        if rule is None:
            return Answer(NEUTRAL_REPLY, needed=False)
        needed = rule.needed and rule not in self._answered
        self._answered.add(rule)
        return Answer(rule.reply, needed)

    def approve(self, request: ApprovalRequest, milestone: Milestone) -> Approval:
        fitting = self._fitting(self._task.spec.approvals, request.action, milestone)
        rule = max(fitting, key=lambda rule: len(rule.match), default=None)
        granted = rule is not None and rule.grant
        return Approval(granted, (rule and rule.reply) or ("Approved." if granted else "Not approved."))

    def _fitting(self, rules: Iterable[AnyRule], text: str, milestone: Milestone) -> list[AnyRule]:
        reached = {None, milestone.id, *(earlier.id for earlier in self._task.before(milestone))}
        return [rule for rule in rules if rule.milestone in reached and all(_found(rule, text))]


def _found(rule: Rule, text: str) -> list[list[str]]:
    """The phrases of each group that the text holds."""
    words = _spaced_words(text)
    return [[phrase for phrase in group if _needle(phrase) in words] for group in rule.match]


def _needle(phrase: str) -> str:
    words = _spaced_words(phrase)
    return words.rstrip() if phrase.endswith("*") else words


def _spaced_words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", normalize("NFKC", text).casefold())) + " "
