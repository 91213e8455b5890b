"""Draws submissions by their risk, each with a known chance."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import ceil, fsum
from pathlib import Path

from milepost.harness.recording import RecordedRound, Recording
from milepost.records import events as e
from milepost.records.errors import InputError
from milepost.records.history import events_of
from milepost.records.record import Record
from milepost.records.run_folder import TRIALS, read_run

# Each adds to a weight of 1. They are a judgement of where the machine is least to be trusted, not measured.
RISKS = {"rubric pass": 3, "structure pass": 2, "flagged": 2, "risky action": 1, "security check": 1}


@dataclass(frozen=True)
class Case:
    """One judged submission."""

    folder: Path  # its trial's
    name: str
    passed: bool
    risks: tuple[str, ...]

    @property
    def weight(self) -> int:
        return 1 + sum(RISKS[risk] for risk in self.risks)


@dataclass(frozen=True)
class Sample:
    seed: int
    population: int
    drawn: list[tuple[Case, float]]  # each with the chance that it had


def draw_sample(path: Path, size: int, seed: int) -> Sample:
    run = read_run(path)
    if run.unfinished:
        raise InputError(f"{path}: not all its trials have ended. Wait for them, or resume the run.")
    records = sorted(run.records if run.plan.options else (), key=lambda record: record.trial_id)
    cases = [case for record in records for case in _cases(path, record)]
    if not cases:
        raise InputError(f"{path}: holds no judged submissions. Name a run that `milepost run` wrote.")
    drawn = draw([case.weight for case in cases], size, random.Random(seed))
    return Sample(seed, len(cases), [(cases[at], chance) for at, chance in drawn])


def draw(weights: Sequence[float], size: int, chance: random.Random) -> list[tuple[int, float]]:
    """Systematic sampling from a shuffled list, which gives each index exactly its share, and no index twice.

    They come in a random order, so that the order hints at no risk, and stopping early leaves a fair sample.
    """
    shares = _shares(weights, min(size, len(weights)))
    uncertain = [at for at, share in enumerate(shares) if share < 1]
    chance.shuffle(uncertain)
    edges = pairwise(accumulate((shares[at] for at in uncertain), initial=-chance.random()))
    drawn = [at for at, (low, high) in zip(uncertain, edges, strict=True) if ceil(low) < high]
    drawn += [at for at, share in enumerate(shares) if share >= 1]
    chance.shuffle(drawn)
    return [(at, shares[at]) for at in drawn]


def _shares(weights: Sequence[float], size: int) -> list[float]:
    """In proportion to the weights, but never above 1, and summing to `size`."""
    rest = fsum(weights)
    for weight in sorted(weights, reverse=True):
        if weight * size < rest:
            return [min(each * size / rest, 1) if each <= weight else 1 for each in weights]
        rest, size = rest - weight, size - 1
    return [1] * len(weights)


def _cases(run: Path, record: Record) -> Iterator[Case]:
    if Path(record.trial_id).name != record.trial_id or record.trial_id == "..":
        raise InputError(f"{run}: '{record.trial_id}' is not the id of a trial. Restore the run from a copy.")
    recording = Recording(run / TRIALS / record.trial_id)
    recording.require_whole()
    for each in recording.rounds:
        if (judged := each.find(e.Judged)) and each.name in recording.checkpoints:
            yield Case(recording.folder, each.name, judged.passed, _risks(record, each, judged))


def _risks(record: Record, current: RecordedRound, judged: e.Judged) -> tuple[str, ...]:
    place = current.milestone, current.number
    found = {
        "rubric pass": judged.passed and any(check.judged_by for check in judged.checks),
        "structure pass": judged.passed and any(check.kind == "structure" for check in judged.checks),
        "flagged": judged.runner_hooks or any((flag.milestone, flag.round) == place for flag in record.flags or ()),
        "risky action": events_of(current.lines, e.Graded),
        "security check": any(check.concern == "security" for check in judged.checks),
    }
    return tuple(risk for risk in RISKS if found[risk])
