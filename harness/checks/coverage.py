"""A threshold on the share of lines that a test command runs."""

import json
import posixpath
import re
from dataclasses import replace

from milepost.harness.checks.command import read_result
from milepost.harness.checks.formats.coverage_reports import Lines, read_cobertura, read_lcov
from milepost.harness.checks.hearing import INSIDE, AbnormalError, Hearing
from milepost.harness.checks.protocol import CheckKind, Finding, Misuses, listed, unless_a_fraction
from milepost.harness.tasks.spec import CheckSpec
from milepost.records.workspaces.tree import Tree, without

READERS = {"cobertura": read_cobertura, "lcov": read_lcov}
SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|c|cc|cpp|cxx|java|kt|scala|cs|rb|php|swift|dart|lua|ex)$(?<!\.d\.ts)")
TOOL_SETTINGS = re.compile(r"(^|/)(\.coveragerc|\.(nyc|c8)rc(\.\w+)?|nyc\.config\.\w+|\.?lcovrc|gcovr\.(cfg|toml))$")

Spans = list[tuple[int, int]]  # the first and last line of each thing that can run


class CoverageCheck(CheckKind):
    layer, concern = "unit", "function"
    required = ("run", "paths", "at_least")
    optional = ("report",)

    def misuses(self, spec: CheckSpec) -> Misuses:
        return unless_a_fraction(spec)

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        whole = hearing.exhibit.workspace
        files = hearing.lay_out(without(whole, [*hearing.exhibit.withheld, *filter(TOOL_SETTINGS.search, whole)]))
        paths = [path for path in files.matching(spec.paths) if _is_source(spec, path)]
        folder = f"{hearing.scratch}/tracer"
        request = {
            "paths": paths,
            "folder": folder,
            "tracer": "" if spec.report else (INSIDE / "tracer.py").read_text(),
        }
        spans: dict[str, Spans] = dict(
            zip(paths, json.loads(hearing.run_script("prepare_coverage.py", request)), strict=True)
        )
        if not any(spans.values()):
            return Finding(passed=False, feedback="There is no source code to measure.")
        tracing = "" if spec.report else 'export PYTHONPATH="$0${PYTHONPATH:+:$PYTHONPATH}"\n'
        tests = read_result(hearing.run(["sh", "-c", tracing + spec.run, folder]))
        if not tests.passed:
            return replace(tests, feedback="The tests fail.")
        ran = _reported(spec.report, hearing, files.tree) if spec.report else _traced(hearing, paths)
        return _finding(spec, {path: _tally(path, spans[path], ran.get(path, {})) for path in paths})


def _is_source(spec: CheckSpec, path: str) -> bool:
    """A file of any other type counts where a pattern ends in that type."""
    if not spec.report:
        return path.endswith(".py")
    suffix = posixpath.splitext(path)[1]
    return bool(SOURCE.search(path) or (suffix and any(pattern.endswith(suffix) for pattern in spec.paths)))


def _reported(form: str, hearing: Hearing, tree: Tree) -> dict[str, Lines]:
    try:
        return READERS[form](hearing.take_report()).within(hearing.workspace_path, tree)
    except ValueError as error:
        raise AbnormalError(f"wrote a report that is not usable as {form} ({str(error)[:200]})") from None


def _traced(hearing: Hearing, paths: list[str]) -> dict[str, Lines]:
    try:
        report = hearing.take_report()
    except AbnormalError as error:
        raise AbnormalError(f"{error} (tracing needs a Python that keeps the PYTHONPATH it is given)") from None
    ran: dict[str, Lines] = {}
    for row in re.finditer(rb"(?m)^(\d{1,9}) (\d{1,9})$", report):
        if int(row[1]) < len(paths):
            ran.setdefault(paths[int(row[1])], {})[int(row[2])] = True
    return ran


def _tally(path: str, spans: Spans, lines: Lines) -> list[bool]:
    """Whether each line that counts ran. Only for other languages than Python is the report believed on which count."""
    if not path.endswith(".py") and (known := [lines[first] for first, _ in spans if first in lines]):
        return known
    return [any(map(lines.get, range(first, last + 1))) for first, last in spans]


def _finding(spec: CheckSpec, tallies: dict[str, list[bool]]) -> Finding:
    covered, total = sum(map(sum, tallies.values())), sum(map(len, tallies.values()))
    share = covered / total
    passed = share >= (spec.at_least or 0)
    gaps = sorted((path for path in tallies if not all(tallies[path])), key=lambda path: -tallies[path].count(False))
    feedback = None if passed else listed("The tests run too little of the code. Most lines are missed in", gaps)
    figures = {"coverage": share, "covered_lines": covered, "lines": total}
    return Finding(passed, feedback=feedback, score=share, figures=figures)
