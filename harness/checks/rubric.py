"""A model's opinion of written work, criterion by criterion."""

import json
from collections.abc import Collection
from pathlib import Path
from string import Template
from typing import Annotated

import msgspec

from milepost.harness.checks.files import UnreadableError
from milepost.harness.checks.hearing import Hearing
from milepost.harness.checks.protocol import CheckKind, Finding, Misuses, listed, unless_a_fraction
from milepost.harness.errors import HarnessError
from milepost.harness.tasks.spec import CheckSpec

PROMPT = Path(__file__).with_name("rubric.md")
TOP_SCORE = 4
MAX_BYTES = 64 * 1024


class NoOpinionError(HarnessError):
    """The judge's replies made no sense."""


class _Mark(msgspec.Struct):
    score: Annotated[int, msgspec.Meta(ge=0, le=TOP_SCORE)]


class RubricCheck(CheckKind):
    layer, concern = "end-to-end", "function"
    required = ("paths", "criteria", "at_least")
    model_judged = True

    def misuses(self, spec: CheckSpec) -> Misuses:
        return unless_a_fraction(spec)

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        assert hearing.consultant, "without a judge model, the check is left out"
        assert spec.criteria
        documents = hearing.submitted().documents(spec.paths, MAX_BYTES)
        work = json.dumps(documents, ensure_ascii=False, indent=1).encode(errors="replace")
        if len(work) > MAX_BYTES:
            raise UnreadableError(f"the text to be judged is longer than {MAX_BYTES // 1024} KB")
        form = ", ".join(f'"{name}": {{"reason": "<one sentence>", "score": <0-4>}}' for name in spec.criteria)
        criteria = "\n".join(f"- {name}: {text}" for name, text in spec.criteria.items())
        instructions = Template(PROMPT.read_text()).substitute(criteria=criteria, form=f"{{{form}}}")
        for _ in range(2):
            reply = hearing.consultant.consult(instructions, work.decode())
            hearing.note(f"{reply}\n")
            if marks := read_marks(reply, spec.criteria):
                return _finding(marks, spec.at_least or 0, hearing.consultant.model)
        raise NoOpinionError(
            f"the judge model {hearing.consultant.model} twice gave no usable scores for '{spec.name}'"
        )


def read_marks(reply: str, criteria: Collection[str]) -> dict[str, int] | None:
    """Words or a code fence may surround the object. A second object, as where the work is quoted, spoils it."""
    try:
        marks = msgspec.json.decode(reply[reply.find("{") : reply.rfind("}") + 1], type=dict[str, _Mark], strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    return {name: marks[name].score for name in criteria} if marks.keys() == set(criteria) else None


def _finding(marks: dict[str, int], at_least: float, model: str) -> Finding:
    """The model's reasons stay in the log, since they may quote the criteria."""
    score = sum(marks.values()) / (TOP_SCORE * len(marks))
    figures = {name: mark / TOP_SCORE for name, mark in marks.items()}
    weak = [name for name in figures if figures[name] < at_least]
    feedback = None if score >= at_least else listed("A model judged it weak on", weak)
    return Finding(score >= at_least, feedback=feedback, score=score, figures=figures, judged_by=model)
