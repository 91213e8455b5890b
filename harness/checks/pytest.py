"""Test files, judged by the runner's summary and never by console text or exit status."""

from pathlib import Path

import msgspec

from milepost.harness.checks.hearing import Hearing
from milepost.harness.checks.protocol import CheckKind, Finding, abnormal
from milepost.harness.tasks.spec import CheckSpec

RUNNER = Path(__file__).with_name("pytest_runner.py")
MAX_NAMED = 20


class Summary(msgspec.Struct):
    status: int
    collected: int
    passed: int
    files: list[str]
    names: list[str]
    failed: dict[str, str]  # test function to the type of its exception
    problems: list[str]


class PytestCheck(CheckKind):
    layer, concern = "unit", "function"
    required = ("files",)
    optional = ("tests",)

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        hearing.lay_out()
        result = hearing.run(["python3", "-I", "-c", RUNNER.read_text(), *spec.files], result=True)
        try:
            summary = msgspec.json.decode(result.report, type=Summary)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return abnormal(f"ended with status {result.status} before its tests were done")
        if problem := _first_problem(spec, summary):
            return abnormal(problem[:300])
        score = summary.passed / summary.collected
        if summary.failed:
            named = ", ".join(f"{name[:100]} ({how[:50]})" for name, how in list(summary.failed.items())[:MAX_NAMED])
            count = f"{summary.collected - summary.passed} of {summary.collected}"
            return Finding(passed=False, feedback=f"{count} tests failed: {named}.", score=score)
        if summary.status != 0 or summary.passed != summary.collected:
            return abnormal(f"stopped after {summary.passed} of {summary.collected} tests")
        return Finding(passed=True, score=score)


def _first_problem(spec: CheckSpec, summary: Summary) -> str | None:
    problems = list(summary.problems)
    for wanted in spec.files:
        if not any(file == wanted or file.startswith(f"{wanted}/") for file in summary.files):
            problems.append(f"collected no tests from {wanted}")
    problems += [f"did not collect {name}" for name in spec.tests if name not in summary.names]
    if not 0 <= summary.passed <= summary.collected > 0:
        problems.append("wrote a summary that makes no sense")
    return problems[0] if problems else None
