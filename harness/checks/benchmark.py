"""A threshold on a command's time, or on a figure that it reports, alone or against a baseline command."""

import math
from statistics import median

from milepost.harness.checks.command import read_result
from milepost.harness.checks.hearing import AbnormalError, Hearing
from milepost.harness.checks.protocol import CheckKind, Finding, Misuses
from milepost.harness.tasks.spec import CheckSpec

DEFAULT_RUNS = 5


class _RefusedError(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class BenchmarkCheck(CheckKind):
    layer, concern = "performance", "function"
    required = ("run",)
    optional = ("at_most", "at_least", "runs", "figure", "baseline", "setup")

    def misuses(self, spec: CheckSpec) -> Misuses:
        if spec.at_least is not None and not spec.figure:
            yield "at_least", "would ask for slowness. Use 'at_most', or name a 'figure' such as a throughput."
        if spec.at_most is None and spec.at_least is None:
            yield "at_most", "missing. A benchmark check needs it, or 'at_least' for a figure."
        if spec.at_most is not None and spec.at_most <= 0 and not spec.figure:
            yield "at_most", "no command is that quick. Give a number above 0."
        if spec.at_most is not None and spec.at_least is not None and spec.at_least > spec.at_most:
            yield "at_least", "is above 'at_most', so nothing could pass. Lower it."

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        runs = spec.runs or DEFAULT_RUNS
        try:
            _sample(spec, hearing, 0)  # warms the machine's caches
            samples = [_sample(spec, hearing, turn) for turn in range(runs)]
            if len({_meets(spec, value / base) for value, base in samples}) > 1:
                samples += [_sample(spec, hearing, turn) for turn in range(runs, 3 * runs)]
        except _RefusedError as error:
            return error.finding
        values, bases = zip(*samples, strict=True)
        judged = [value / base for value, base in samples]
        figures = {"median": median(values), "lowest": min(values), "highest": max(values), "runs": len(samples)}
        figures |= {"baseline_median": median(bases), "ratio": median(judged)} if spec.baseline else {}
        if not all(map(math.isfinite, figures.values())):
            raise AbnormalError("reported a figure too large to use")
        passed = _meets(spec, median(judged))
        feedback = f"Its {spec.figure} misses the target." if spec.figure else "It is too slow."
        return Finding(passed, feedback=None if passed else feedback, figures=figures)


def _meets(spec: CheckSpec, value: float) -> bool:
    return (spec.at_most is None or value <= spec.at_most) and (spec.at_least is None or value >= spec.at_least)


def _sample(spec: CheckSpec, hearing: Hearing, turn: int) -> tuple[float, float]:
    """The command's measure and the baseline's. They take turns to go first, so that drift favours neither."""
    if not spec.baseline:
        return _measure(spec, hearing, spec.run), 1
    order = -1 if turn % 2 else 1
    value, base = [_measure(spec, hearing, command) for command in (spec.run, spec.baseline)[::order]][::order]
    if base <= 0:
        raise AbnormalError("has a baseline whose figure is not above 0")
    return value, base


def _measure(spec: CheckSpec, hearing: Hearing, command: str) -> float:
    hearing.lay_out()  # no run can leave a cached answer for the next, or a process to slow the baseline
    for step in filter(None, (spec.setup, command)):
        result = hearing.run(["sh", "-c", step], result=True)
        if not (finding := read_result(result)).passed:
            if step == spec.baseline:
                raise AbnormalError("could not run its baseline")
            raise _RefusedError(Finding(False, finding.abnormal, finding.feedback or "The measured command fails."))
    if spec.figure and spec.figure not in finding.figures:
        raise AbnormalError(f"did not report its figure '{spec.figure}'")
    return finding.figures[spec.figure] if spec.figure else result.seconds
