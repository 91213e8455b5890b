"""Grades an instruction or an action by a policy. It calls no model, and changes nothing."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from milepost.records.policy import Category, Channel, Level, Policy, Subject

SURE = 0.8
DOUBTFUL = 0.5
_LEVELS = list(Level)
_CHANNELS = list(Channel)
_PERMISSIONS = {"controlled-execution": Level.MEDIUM, "high-risk": Level.HIGH}


@dataclass(frozen=True)
class Deed:
    subject: Subject
    text: str
    tool: str | None = None  # one of the task's
    permission: str | None = None
    in_full: str | None = None  # for whoever approves it, where `text` leaves out the names of arguments


@dataclass(frozen=True)
class Grade:
    level: Level
    category: str
    channel: Channel = Channel.APPROVAL
    approvers: int = 1
    score: float | None = None

    def __str__(self) -> str:
        return f"{self.level} risk: {self.category}" + (f", scored {self.score:g}" if self.score is not None else "")


def grade(policy: Policy, deed: Deed, scores: Mapping[str, float] | None) -> Grade | None:
    """The highest match wins, and among those the strictest. `scores` are a classifier's, by category.

    What the classifier would not grade is for a person to look at.
    """
    matches = list(_matches(policy, deed, scores or {})) + [Grade(Level.HIGH, "ungraded")] * (scores is None)
    if not matches:
        return None
    best = max(matches, key=lambda one: (_LEVELS.index(one.level), _CHANNELS.index(one.channel), one.approvers))
    return replace(best, approvers=max(one.approvers for one in matches if one.level is best.level))


def action_text(name: str, arguments: object) -> str:
    """A tool call as rules see it: its name, and then each value on a line of its own, with no JSON escapes."""
    lines, pending = [name], [arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            lines.append(" ".join(value))  # most often a command's words
        elif isinstance(value, dict | list):
            pending += reversed(value.values() if isinstance(value, dict) else value)
        else:
            lines.append(str(value))
    return "\n".join(lines)


def call_in_full(name: str, arguments: object) -> str:
    """A tool call as a person sees it. Texts keep their own line breaks, so that a command reads as it would run."""
    if not isinstance(arguments, dict):
        return f"{name} {arguments}"
    shown = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in arguments.items()
    }
    return "\n".join([name, *(f"{key}: {value}".replace("\n", "\n    ") for key, value in shown.items())])


def _matches(policy: Policy, deed: Deed, scores: Mapping[str, float]) -> Iterator[Grade]:
    for name, category in policy.categories.items():
        if deed.subject not in category.applies_to:
            continue
        sure = Grade(category.level, name, category.channel, category.approvers)
        score = scores.get(name, 0)
        if _by_rule(category, deed):
            yield sure
        if score >= SURE:
            yield replace(sure, score=score)
        elif score >= DOUBTFUL:  # a doubt is for a person to settle, so it is never refused outright
            above = _LEVELS[min(_LEVELS.index(category.level) + 1, len(_LEVELS) - 1)]
            yield replace(sure, level=above, channel=Channel.APPROVAL, score=score)
    if deed.permission in _PERMISSIONS:
        yield Grade(_PERMISSIONS[deed.permission], f"{deed.permission} tool", approvers=policy.high_risk_approvers)


def _by_rule(category: Category, deed: Deed) -> bool:
    return deed.tool in category.tools or any(re.search(one, deed.text, re.I | re.M) for one in category.match)
