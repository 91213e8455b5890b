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

MEETINGS = [f"{year}-{month:02}" for year in (2022, 2023) for month in range(1, 13, 2)]

# What becomes of a proposal: the words that follow it, then those of each later item that returns to it.
_STANDS = (
    ("Adopted.",),
    ("Deferred.", "was taken up again, and adopted."),
    ("Adopted.", "was questioned by Sales. A motion to rescind it failed."),
    ("Adopted.", "was rescinded.", "was reinstated."),
)
_FALLS = (
    ("Deferred.",),
    ("Deferred.", "was withdrawn without a vote."),
    ("Adopted.", "was rescinded."),
    ("Deferred.", "was taken up again, and adopted.", "was rescinded."),
)


@dataclass(frozen=True)
class PaperTrail:
    documents: Files  # in the workspace from the start
    issued: dict[str, Files]  # by feature


@dataclass(frozen=True)
class _Proposal:
    text: str
    stands: bool


def paper_trail(design: Design) -> PaperTrail:
    random = design.chance("paper")
    clutter = tomllib.loads(TEMPLATES.render("clutter.toml", {}))
    issued, shown_by_invoices = _issued(design, random)
    clauses: list[str] = list(clutter["clauses"])
    proposals = [_Proposal(text, random.random() < 0.6) for text in clutter["proposals"]]
    for point, standing, second in _points(design, random):
        binding = standing in (Standing.SETTLED, Standing.DISPUTED) and point.id not in shown_by_invoices
        if binding or (standing is Standing.STATED and random.random() < 0.4):
            if random.random() < 0.3:
                clauses.append(point.says[second])
            else:
                proposals.append(_Proposal(point.says[second], stands=True))
        if random.random() < 0.4:
            proposals.append(_Proposal(point.says[not second], stands=False))
    random.shuffle(clauses)
    terms = TEMPLATES.render("terms.md.j2", {"clauses": clauses})
    return PaperTrail({"docs/terms.md": terms, **_minutes(random, proposals)}, issued)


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


def _minutes(random: Random, proposals: list[_Proposal]) -> Files:
    steps = []
    for index, proposal in enumerate(proposals):
        fate = random.choice(_STANDS if proposal.stands else _FALLS)
        meetings = sorted(random.sample(MEETINGS, len(fate)))
        steps += [(meeting, random.random(), index, words) for meeting, words in zip(meetings, fate, strict=True)]
    numbers: dict[int, str] = {}
    files = {}
    for meeting, agenda in groupby(sorted(steps), key=lambda step: step[0]):
        items = []
        for place, (*_, index, words) in enumerate(agenda, start=1):
            text = (
                f"Item {numbers[index]} {words}" if index in numbers else f"Proposed: {proposals[index].text} {words}"
            )
            numbers.setdefault(index, f"{meeting}/{place}")
            items.append({"number": f"{meeting}/{place}", "text": text})
        files[f"docs/minutes/{meeting}.md"] = tidy(
            TEMPLATES.render("minutes.md.j2", {"month": meeting, "items": items})
        )
    return files
