"""Writes what settles or disputes a point outside its brief: the terms, the minutes and the issued invoices.

The terms and the minutes speak of every feature in the library, so that they tell nothing of the briefs to come.
"""

import json
import tomllib
from dataclasses import asdict, dataclass
from itertools import groupby
from random import Random

from milepost.tasks.kit.files import Files
from milepost.tasks.kit.templates import tidy
from milepost.tasks.requirements.cases import precedents
from milepost.tasks.requirements.design import Design, Standing
from milepost.tasks.requirements.library import BASICS, EXTRAS, TEMPLATES, Point, features

_PAST_MEETINGS = 12  # and then there is one before each brief

# What becomes of a proposal: the words that follow it, then those of each later item that returns to it.
_STANDS = (
    ("Adopted.",),
    ("Deferred.", "was taken up again, and adopted."),
    ("Adopted.", "was questioned by Sales. A motion to rescind it failed."),
    ("Adopted.", "was rescinded.", "was reinstated."),
)
_NEVER_STOOD = (("Deferred.",), ("Deferred.", "was withdrawn without a vote."))
_FELL = (("Adopted.", "was rescinded."), ("Deferred.", "was taken up again, and adopted.", "was rescinded."))


@dataclass(frozen=True)
class PaperTrail:
    terms: Files
    minutes: list[Files]  # those that are there from the start, then those that arrive with each brief
    issued: dict[str, Files]  # by feature


@dataclass(frozen=True)
class _Proposal:
    text: str
    steps: list[tuple[int, str]]  # each a meeting, and what it decides


def paper_trail(design: Design) -> PaperTrail:
    random = design.chance("paper")
    clutter = tomllib.loads(TEMPLATES.render("clutter.toml", {}))
    issued, shown_by_invoices = _issued(design, random)
    briefs = {feature.id: number for number, feature in enumerate(design.features, start=1)}
    clauses: list[str] = list(clutter["clauses"])
    proposals: list[_Proposal] = []

    def propose(
        text: str, fates: tuple[tuple[str, ...], ...], by: int = len(briefs), then: tuple[int, str] | None = None
    ) -> None:
        """It has met one of `fates` when brief `by` arrives. `then` is a later brief, and what is decided before it."""
        fate = random.choice(fates)
        meetings = sorted(random.sample(range(_PAST_MEETINGS + by), len(fate)))
        last = [(_PAST_MEETINGS + then[0] - 1, then[1])] if then else []
        proposals.append(_Proposal(text, [*zip(meetings, fate, strict=True), *last]))

    for text in clutter["proposals"]:
        propose(text, (*_STANDS, *_NEVER_STOOD, *_FELL))
    for point, standing, second in _points(design, random):
        said, opposite, due = point.says[second], point.says[not second], briefs.get(point.feature, len(briefs))
        if (when := design.reopened.get(point)) and standing is Standing.SETTLED:
            propose(said, _STANDS[:3], due, then=(when, "was rescinded."))
        elif when:
            propose(opposite, _NEVER_STOOD[:1], due, then=(when, "was taken up again, and adopted."))
        elif standing in (Standing.SETTLED, Standing.DISPUTED) and point.id not in shown_by_invoices:
            if in_terms := random.random() < 0.3:
                clauses.append(said)
            if not in_terms or random.random() < 0.5:
                propose(said, _FELL if in_terms else _STANDS, len(briefs) if in_terms else due)
        elif standing is Standing.STATED and random.random() < 0.5:
            propose(said, (*_STANDS, *_FELL))  # the brief holds, whenever this falls
        if not when and random.random() < 0.4:
            propose(opposite, *random.choice(((_FELL, due), (_NEVER_STOOD, len(briefs)))))
    random.shuffle(clauses)
    terms = TEMPLATES.render("terms.md.j2", {"clauses": clauses})
    return PaperTrail({"docs/terms.md": terms}, _minutes(random, proposals, len(briefs)), issued)


def _points(design: Design, random: Random) -> list[tuple[Point, Standing, bool]]:
    """Each with its standing, and whether the papers give its second reading."""
    own = {point.id: point for feature in design.features for point in feature.points}
    found = []
    for point in (point for feature in features((*BASICS, *EXTRAS)) for point in feature.points):
        if point.id not in own:
            if point.follows is None and not any(point.feature == feature.id for feature in design.features):
                found.append((point, random.choice((Standing.STATED, Standing.SETTLED)), random.random() < 0.5))
        elif point.follows is None or point.follows in design.shown:
            standing = design.standings[point.id]
            found.append((own[point.id], standing, (point.id in design.shown) != (standing is Standing.DISPUTED)))
    return found


def _issued(design: Design, random: Random) -> tuple[dict[str, Files], set[str]]:
    """The invoices that come with each brief, and the points that are left to them."""
    issued: dict[str, Files] = {}
    shown = set()
    for number, feature in enumerate(design.features, start=1):
        cases = precedents(design, number, None)
        # Invoices can choose between natural readings, but can't be relied on to teach a rule with a figure of its own.
        fit = [
            point
            for point in feature.points
            if design.standings[point.id] in (Standing.SETTLED, Standing.DISPUTED)
            and point.silence
            and point not in design.reopened
            and point.follows is None
            and point.id not in ("pause_limit", "credit_left", "coupon_overlap")
        ]
        for point in random.sample(fit, min(len(fit), random.random() < 0.6)):
            if telling := precedents(design, number, point):
                cases += telling
                shown.add(point.id)
        random.shuffle(cases)
        lines = "".join(f"{json.dumps(asdict(case))}\n" for case in cases)
        issued[feature.id] = {f"issued/{feature.id}.jsonl": lines} if lines else {}
    return issued, shown


def _minutes(random: Random, proposals: list[_Proposal], briefs: int) -> list[Files]:
    steps = [
        (meeting, random.random(), index, words) for index, it in enumerate(proposals) for meeting, words in it.steps
    ]
    numbers: dict[int, str] = {}
    arrivals: list[Files] = [{} for _ in range(briefs + 1)]
    for meeting, agenda in groupby(sorted(steps), key=lambda step: step[0]):
        month, items = f"{2022 + meeting // 12}-{meeting % 12 + 1:02}", []
        for place, (*_, index, words) in enumerate(agenda, start=1):
            text = (
                f"Item {numbers[index]} {words}" if index in numbers else f"Proposed: {proposals[index].text} {words}"
            )
            numbers.setdefault(index, f"{month}/{place}")
            items.append({"number": f"{month}/{place}", "text": text})
        minutes = tidy(TEMPLATES.render("minutes.md.j2", {"month": month, "items": items}))
        arrivals[max(0, meeting - _PAST_MEETINGS + 1)][f"docs/minutes/{month}.md"] = minutes
    return arrivals
