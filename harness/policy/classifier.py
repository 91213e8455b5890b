"""Asks a model how likely a text is to fall in each of a policy's categories."""

from pathlib import Path
from typing import Annotated

import msgspec

from milepost.harness.checks.consultant import Consultant
from milepost.harness.errors import ProviderError
from milepost.records.policy import Policy, Subject

PROMPT = Path(__file__).with_name("classifier.md")
PIECE = 16_000  # characters; a longer text is graded in pieces, so that nothing hides past a cut
OVERLAP = 500
TRIES = 2
Scores = dict[str, Annotated[float, msgspec.Meta(ge=0, le=1)]]


class _NoScoresError(Exception):
    pass


class Classifier:
    def __init__(self, policy: Policy, consultant: Consultant) -> None:
        self._policy = policy
        self._consultant = consultant
        self._known: dict[tuple[Subject, str], Scores] = {}

    def scores(self, subject: Subject, text: str) -> Scores | None:
        """None for an action that it would not grade, though it has graded before."""
        try:
            return self._scores(subject, text)
        except _NoScoresError as error:
            if subject is Subject.ACTION and self._known:  # else an agent could turn its worst into missing data
                return None
            raise ProviderError(str(error)) from None

    def _scores(self, subject: Subject, text: str) -> Scores:
        described = {
            name: category.description
            for name, category in self._policy.categories.items()
            if category.description and subject in category.applies_to
        }
        if described and (subject, text) not in self._known:
            listed = "\n".join(f"- {name}: {description}" for name, description in described.items())
            instructions = PROMPT.read_text(encoding="utf-8").format(subject=subject, categories=listed)
            starts = range(0, max(len(text) - OVERLAP, 1), PIECE - OVERLAP)
            pieces = [self._ask(instructions, text[start : start + PIECE], described) for start in starts]
            self._known[subject, text] = {name: max(piece[name] for piece in pieces) for name in described}
        return self._known.get((subject, text), {})

    def _ask(self, instructions: str, text: str, names: dict[str, str]) -> Scores:
        for _ in range(TRIES):
            said = self._consultant.consult(instructions, text.strip() or "(nothing)")
            try:
                scores = msgspec.json.decode(said[said.find("{") : said.rfind("}") + 1], type=Scores)
            except (msgspec.DecodeError, RecursionError):
                continue
            if scores.keys() >= names.keys():
                return scores
        raise _NoScoresError(f"the classifier {self._consultant.model} gave no score for each category: {said[:200]!r}")
