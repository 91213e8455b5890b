"""How often a person's verdicts agree with the machine's."""

from collections.abc import Iterator, Sequence
from math import fsum, sqrt
from statistics import NormalDist
from typing import Literal

from msgspec import Struct

from milepost.harness.spot_check.answers import Answers
from milepost.harness.spot_check.sample import Sample
from milepost.records.text import printable

Z = NormalDist().inv_cdf(0.975)


class Rate(Struct, frozen=True):
    value: float
    low: float
    high: float


class Disagreement(Struct, frozen=True, kw_only=True):
    trial_id: str
    submission: str
    machine_passed: bool
    note: str
    risks: tuple[str, ...]


class Agreement(Struct, frozen=True, kw_only=True):
    schema_version: Literal[1] = 1
    by: str
    seed: int
    submissions: int
    sampled: int
    compared: int
    unsure: int
    unanswered: int
    raw: Rate | None  # of the sample, which leans to risk
    reweighted: Rate | None  # of the whole run
    disagreements: tuple[Disagreement, ...]


def agreement(sample: Sample, answers: Answers) -> Agreement:
    given = [(case, chance, answer) for case, chance in sample.drawn if (answer := answers.on(case))]
    compared = [(case, chance, answer) for case, chance, answer in given if answer.passed is not None]
    agreed = [answer.passed == case.passed for case, _, answer in compared]
    return Agreement(
        by=answers.by,
        seed=sample.seed,
        submissions=sample.population,
        sampled=len(sample.drawn),
        compared=len(compared),
        unsure=len(given) - len(compared),
        unanswered=len(sample.drawn) - len(given),
        raw=weighted_rate(agreed, [1] * len(agreed)),
        reweighted=weighted_rate(agreed, [1 / chance for _, chance, _ in compared]),
        disagreements=tuple(
            Disagreement(
                trial_id=answer.trial_id,
                submission=case.name,
                machine_passed=case.passed,
                note=answer.note,
                risks=case.risks,
            )
            for case, _, answer in compared
            if answer.passed != case.passed
        ),
    )


def weighted_rate(hits: Sequence[bool], weights: Sequence[float]) -> Rate | None:
    """Hájek's estimate, with Wilson's 95% interval at Kish's effective size."""
    if not hits:
        return None
    rate = fsum(weight for hit, weight in zip(hits, weights, strict=True) if hit) / fsum(weights)
    size = fsum(weights) ** 2 / fsum(weight**2 for weight in weights)
    centre = (rate + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * sqrt(rate * (1 - rate) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return Rate(rate, max(min(centre - half, rate), 0), min(max(centre + half, rate), 1))


def as_lines(found: Agreement) -> Iterator[str]:
    yield printable(
        f"{found.by} judged {found.compared} of a sample of {found.sampled} (seed {found.seed}) from "
        f"{found.submissions} submissions; {found.unsure} unsure, {found.unanswered} unanswered."
    )
    for title, rate in (("in the sample", found.raw), ("reweighted to the run", found.reweighted)):
        if rate:
            yield f"Agreement with the machine, {title}: {rate.value:.0%} (95%: {rate.low:.0%} to {rate.high:.0%})"
    for each in found.disagreements:
        verdicts = "passed it, and you failed it" if each.machine_passed else "rejected it, and you passed it"
        yield printable(f"  {each.trial_id} at {each.submission}: the machine {verdicts}. {each.note}".rstrip())
