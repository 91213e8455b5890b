"""Static analysis: built-in rules for Python, a linter that writes SARIF, or both."""

from collections import Counter

import msgspec

from milepost.harness.checks.files import Files, UnreadableError
from milepost.harness.checks.formats.sarif import Breach, read_sarif
from milepost.harness.checks.hearing import AbnormalError, Hearing, ended_with
from milepost.harness.checks.protocol import CheckKind, Finding, Misuses, listed
from milepost.harness.globs import covered
from milepost.harness.tasks.spec import CheckSpec, StaticRules

SYNTAX = "syntax"
FIRST_SHELL_STATUS = 126  # linters use the statuses below it to say what they found


class StaticCheck(CheckKind):
    layer, concern = "static", "function"
    optional = ("paths", "rules", "run", "at_most", "only_new")

    def misuses(self, spec: CheckSpec) -> Misuses:
        if spec.at_most is not None and (spec.at_most < 0 or spec.at_most % 1):
            yield "at_most", f"{spec.at_most:g} is not a count of findings. Give a whole number, 0 or more."

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        files = hearing.lay_out()
        if not _sources(spec, files):
            return Finding(passed=False, feedback="There is no source file to analyse.")
        found = _analyse(spec, hearing, files)
        counted = _new(spec, hearing, files, found) if spec.only_new and found else found
        # A file that can't be parsed hides all its other findings, so no allowance covers it.
        passed = len(counted) <= (spec.at_most or 0) and all(breach.rule != SYNTAX for breach in counted)
        feedback = listed("New findings" if spec.only_new else "Findings", [_worded(breach) for breach in counted])
        figures = {"findings": len(found)} | ({"new_findings": len(counted)} if spec.only_new else {})
        return Finding(passed, feedback=None if passed else feedback, figures=figures)


def _sources(spec: CheckSpec, files: Files) -> list[str]:
    return [path for path in files.matching(spec.paths) if path.endswith(".py") or not _built_in(spec)]


def _built_in(spec: CheckSpec) -> bool:
    return spec.rules is not None or not spec.run


def _analyse(spec: CheckSpec, hearing: Hearing, files: Files) -> list[Breach]:
    found = []
    if _built_in(spec):
        paths = _sources(spec, files)
        request = {"paths": paths, "rules": msgspec.to_builtins(spec.rules or StaticRules())}
        rows = msgspec.json.decode(hearing.run_script("python_rules.py", request))
        found += [Breach(paths[number], *rest) for number, *rest in rows]
    if spec.run:
        if (status := hearing.run(["sh", "-c", spec.run]).status) >= FIRST_SHELL_STATUS:
            raise ended_with(status)
        try:
            reported = read_sarif(hearing.take_report(), hearing.workspace_path)
        except ValueError as error:
            raise AbnormalError(f"wrote a report that is not usable SARIF ({str(error)[:200]})") from None
        # A finding that can't be placed in the workspace counts, or a strange path would hide it.
        found += [one for one in reported if one.path not in files.tree or covered(one.path, spec.paths or ["**"])]
    return sorted(found)


def _new(spec: CheckSpec, hearing: Hearing, files: Files, found: list[Breach]) -> list[Breach]:
    """Findings are paired by file, rule and subject, so lines may move. Those on unchanged lines are paired first."""
    try:
        start = hearing.lay_out(hearing.start().tree)
        old = _analyse(spec, hearing, start) if _sources(spec, start) else []
    except (AbnormalError, UnreadableError) as error:
        hearing.note(f"\nEvery finding counts as new, since the milestone's start could not be analysed: {error}\n")
        return found
    old = [one for one in old if one.rule != SYNTAX or start.entry(one.path) == files.entry(one.path)]
    spare = Counter(breach._replace(line=0) for breach in old)
    old_lines = set(zip((breach.path for breach in old), _source_lines(start, old), strict=True))
    edited = [(one.path, text) not in old_lines for one, text in zip(found, _source_lines(files, found), strict=True)]
    new = []
    for _, breach in sorted(zip(edited, found, strict=True)):
        spare[key := breach._replace(line=0)] -= 1
        if spare[key] < 0:
            new.append(breach)
    return sorted(new)


def _source_lines(files: Files, breaches: list[Breach]) -> list[str]:
    texts, path, lines = [], None, dict[int, str]()
    for breach in breaches:
        if breach.path != path:
            path = breach.path
            try:
                lines = dict(enumerate(files.text(path, 1024**2).split("\n"), 1))
            except UnreadableError:
                lines = {}
        texts.append(lines.get(breach.line, "").strip())
    return texts


def _worded(breach: Breach) -> str:
    place = f"{breach.path}:{breach.line} " if breach.path else ""
    return f"{place}{breach.rule}" + (f" ({breach.subject})" if breach.subject else "")
