"""What a kind of check has to provide."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from milepost.harness.checks.hearing import Hearing
from milepost.harness.tasks.spec import CheckSpec
from milepost.records.secrets import mask
from milepost.records.text import printable

MAX_LISTED = 20
MAX_ITEM = 200

Misuses = Iterator[tuple[str, str]]  # a key of `task.toml`, and its problem with the remedy


@dataclass(frozen=True)
class Finding:
    """What one run of a check showed. The agent may be told all but the score and figures."""

    passed: bool
    abnormal: str | None = None  # completes "the check …"
    feedback: str | None = None
    score: float | None = None
    figures: Mapping[str, float] = field(default_factory=dict)
    judged_by: str | None = None  # the model, where this is a model's opinion
    doubtful: bool = False  # an ordinary fail, which is believed only if the reference passes


def abnormal(how: str) -> Finding:
    return Finding(passed=False, abnormal=how)


def listed(lead: str, items: Sequence[str]) -> str:
    """A sentence of feedback, or nothing if there are no items. They may hold the agent's own text."""
    shown = "; ".join(printable(mask(item[: 10 * MAX_ITEM]))[:MAX_ITEM] for item in items[:MAX_LISTED])
    more = f"; and {len(items) - MAX_LISTED} more" if len(items) > MAX_LISTED else ""
    return f"{lead}: {shown}{more}." if items else ""


def told(*sentences: str) -> str | None:
    return " ".join(filter(None, sentences)) or None


class CheckKind(Protocol):
    layer: str  # this and `concern` are defaults
    concern: str
    required: tuple[str, ...] = ()  # keys of `task.toml`, beyond those that every check has
    optional: tuple[str, ...] = ()
    model_judged: bool = False

    def misuses(self, spec: CheckSpec) -> Misuses:
        """What is wrong with the keys, beyond one that is missing or another kind's."""
        return iter(())

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        """May raise `AbnormalError` or `UnreadableError`, each of which is a fail."""


def unless_a_fraction(spec: CheckSpec) -> Misuses:
    if spec.at_least is not None and not 0 < spec.at_least <= 1:
        yield "at_least", f"{spec.at_least:g} is not above 0 and at most 1. For 80%, write 0.8."
