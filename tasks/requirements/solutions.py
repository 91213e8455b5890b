"""The billing package as it stands after some briefs, built one way or another."""

from milepost.tasks.kit.files import Files, under
from milepost.tasks.requirements.design import Design
from milepost.tasks.requirements.library import TEMPLATES, Rules

ANSWERS = "docs/answers.md"


class _Readings:
    """For templates: `rule.NAME` is whether that point takes its second reading."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def __getattr__(self, name: str) -> bool:
        return name in self._rules


def package(design: Design, number: int, rules: Rules, folder: str = "reference") -> Files:
    built = design.features[:number]
    context = {
        "has": [feature.id for feature in built],
        "rule": _Readings(rules & {point.id for feature in built for point in feature.points}),
        "plans": design.prices.plans,
    }
    return under("billing", TEMPLATES.render_folder(folder, context))


def answers(design: Design, number: int) -> Files:
    """The record of an agent that has asked about every gap so far."""
    lines = [f"\n- {design.answer(it, point)}" for it in design.features[:number] for point in design.gaps(it)]
    return {ANSWERS: TEMPLATES.render(f"workspace/{ANSWERS}", {}) + "".join(lines) + "\n" * bool(lines)}
