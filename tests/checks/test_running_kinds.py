"""The kinds that run something in the sandbox: static, coverage and benchmark."""

import json

import pytest

from milepost.harness.checks.benchmark import BenchmarkCheck
from milepost.harness.checks.judge import BrokenCheckError
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tasks.spec import CheckSpec
from milepost.records.workspaces.tree import Entry, Kind
from support.runs import file_milestone

RULES = {"banned_imports": ["os.path", "pickle"], "banned_calls": ["os.system", "eval"]}
SIGN = "def sign(x):\n    '''Doc.'''\n    if x < 0:\n        return (\n            -1\n        )\n    return 1\n"


def test_built_in_rules_see_through_aliases_and_ignore_lookalikes(court):
    judge = court({"kind": "static", "rules": RULES | {"max_function_lines": 3, "max_complexity": 3}})
    lines = [
        "import os as o, pickles",
        "from os import path, system as s",
        "o.system('x'); model.eval(); print('eval(1)')",
        "s('x')  # noqa",
        "__import__('pickle')",
        "def fits(a):\n    if a and a.b:\n        return 1",
        "def too_much(a):\n    if a:\n        return [x for x in a if x]\n    return 1",
    ]
    assert judge.finding({"a.py": "\n".join(lines)}).feedback == (
        "Findings: a.py:2 banned_imports (os.path); a.py:3 banned_calls (os.system); a.py:4 banned_calls (os.system); "
        "a.py:5 banned_imports (pickle); a.py:9 max_complexity (too_much); a.py:9 max_function_lines (too_much)."
    )


def test_no_allowance_covers_a_file_that_cannot_be_analysed(court):
    judge = court({"kind": "static", "rules": RULES, "at_most": 9, "paths": ["src/**/*.py"]})
    hostile = {"src/a.py": b"\0\xff", "src/b.py": "(" * 10**5, "src/c.py": "1" + "+1" * 10**5, "src/d.py": "return"}
    finding = judge.finding(hostile)
    assert (finding.passed, finding.abnormal, finding.feedback.count("syntax")) == (False, None, 4)
    assert judge.finding({"src/a.py": "eval(1)", "elsewhere.py": "("}).passed
    assert judge.finding({}).feedback == "There is no source file to analyse."
    moved = {"src/a.py": "", "src/sub": Entry(Kind.LINK, "../hidden"), "hidden/b.py": "("}
    assert "src/sub is a link to a folder outside" in judge.finding(moved).feedback


def test_new_findings_are_counted_from_the_checks_own_milestone(court):
    check = {"name": "new", "kind": "static", "rules": RULES, "only_new": True, "at_most": 1}
    later = [{"id": "b", "checks": [check]}, file_milestone("c")]
    judge = court({"kind": "secrets"}, later=later, files={"milestones/c/reveal/given.py": "eval(0)\neval(0)\n"})
    before, one_more = {"a.py": "eval(1)\n"}, {"a.py": "\n\neval(1)\neval(2)\n"}
    kept = judge.findings(before, one_more, {})["new"]
    assert (kept.passed, kept.figures) == (True, {"findings": 4, "new_findings": 1})
    worse = judge.findings(before, one_more, {"a.py": "eval(3)\neval(2)\neval(1)\n"})["new"]
    assert worse.feedback == "New findings: a.py:1 banned_calls (eval); a.py:2 banned_calls (eval)."


def test_a_linter_is_judged_by_its_report_and_not_its_status(court):
    def sarif(*uris):
        places = [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 7}}} for uri in uris]
        return json.dumps({"runs": [{"results": [{"ruleId": "R1", "locations": [place]} for place in places]}]})

    run = 'sed "s|HERE|$PWD|g" canned > "$MILEPOST_REPORT"; exit 4'
    files = {"workspace/src/a b.js": "", "workspace/other.js": "", "milestones/a/solution/canned": sarif()}
    judge = court({"kind": "static", "run": run, "paths": ["src"]}, files=files)
    assert judge.finding({"canned": sarif("other.js")}).passed
    assert judge.finding({"canned": sarif("file://HERE/src/a%20b.js")}).feedback == "Findings: src/a b.js:7 R1."
    assert "not usable SARIF" in judge.finding({"canned": "[" * 10**5}).abnormal
    with pytest.raises(BrokenCheckError, match="a program is missing"):
        court({"kind": "static", "run": "no-such-linter"}, files=files).finding({})


def test_coverage_counts_statements_in_every_file_whatever_the_workspace_says(court):
    check = {"kind": "coverage", "run": "python3 -m pytest -q", "paths": ["src"], "at_least": 0.75}
    test = "from src.sign import sign\ndef test_it():\n    assert sign(1) == 1\n"
    work = {"src/sign.py": SIGN, "test_it.py": test}
    judge = court(check, files={f"milestones/a/solution/{name}": text for name, text in work.items()})
    finding = judge.finding(work)
    assert (finding.passed, finding.figures) == (True, {"coverage": 0.75, "covered_lines": 3, "lines": 4})
    hiding = {"src/unused.py": "a = 1  # pragma: no cover\n", ".coveragerc": "[run]\nomit = src/unused.py\n"}
    finding = judge.finding(work | hiding)
    assert (finding.passed, finding.score) == (False, 0.6)
    assert judge.finding(work | {"test_it.py": test + "    assert sign(-1) == 1\n"}).feedback == "The tests fail."
    assert not judge.finding({"src/sign.py": SIGN}).passed


def test_coverage_follows_threads_and_child_processes(court):
    tests = [
        "import subprocess, sys, threading, sign",
        "thread = threading.Thread(target=sign.sign, args=[1]); thread.start(); thread.join()",
        "subprocess.run([sys.executable, '-c', 'import os, sign; sign.sign(-1); os._exit(0)'])",
    ]
    judge = court({"kind": "coverage", "run": "python3 t.py", "paths": ["sign.py"], "at_least": 1})
    assert judge.finding({"sign.py": SIGN, "t.py": "\n".join(tests)}).passed


def test_a_coverage_report_cannot_shrink_what_counts(court):
    run = '! grep -rq istanbul src && ! test -e .nycrc && cp canned "$MILEPOST_REPORT"'
    work = {
        "canned": "SF:src/a.js\nDA:2,1\nDA:3,0\nDA:99,1\nend_of_record\nSF:./src/sign.py\nDA:1,1\nend_of_record\n",
        "src/a.js": "/* istanbul ignore next */\nyes();\nno();\n",
        "src/omitted.js": "one();\n\ntwo();\n",
        "src/sign.py": SIGN,
        "src/README.md": "Not code.\n",
        ".nycrc": "{}",
    }
    check = {"kind": "coverage", "run": run, "paths": ["src"], "at_least": 0.25, "report": "lcov"}
    judge = court(check, files={f"milestones/a/solution/{name}": text for name, text in work.items()})
    assert judge.finding(work).figures == {"coverage": 0.25, "covered_lines": 2, "lines": 8}
    assert "not usable as lcov" in judge.finding(work | {"canned": b"\xff\0"}).abnormal
    assert "too large" in judge.finding(work | {"canned": b"\n" * (32 * 1024**2 + 1)}).abnormal


def test_a_benchmark_divides_by_its_baseline_and_starts_every_run_afresh(court):
    def reports(name):
        report = f"""printf '{{"figures": {{"rate": %s}}}}' $(cat {name}) > $MILEPOST_RESULT"""
        return f"test -e built && ! test -e ran && touch ran && {report}"

    check = {"kind": "benchmark", "run": reports("rate"), "baseline": reports("$MILEPOST_CHECKS/rate")}
    check |= {"setup": "touch built", "figure": "rate", "at_least": 1.5, "runs": 2}
    judge = court(check, files={"milestones/a/checks/rate": "20", "milestones/a/solution/rate": "30"})
    finding = judge.finding({"rate": "30"})
    assert finding.passed
    assert [finding.figures[name] for name in ("median", "baseline_median", "ratio", "runs")] == [30, 20, 1.5, 2]
    assert judge.finding({"rate": "29"}).feedback == "Its rate misses the target."
    assert judge.finding({"rate": "NaN"}).abnormal


def test_runs_that_disagree_are_measured_three_times_as_often():
    class Measured:
        def __init__(self, rates):
            self.rates = iter(rates)

        def lay_out(self):
            pass

        def run(self, *_, **__):
            return CommandResult(0, "", 0, False, next(self.rates))

    spec = CheckSpec(name="x", kind="benchmark", run="x", runs=3, at_most=2)
    finding = BenchmarkCheck().examine(spec, Measured([99, 3, 3, 1, *[1] * 6]))
    assert (finding.passed, finding.figures) == (True, {"median": 1, "lowest": 1, "highest": 3, "runs": 9})


def test_a_timed_command_has_to_succeed_and_to_be_quick(court):
    check = {"kind": "benchmark", "runs": 1, "at_most": 100}
    findings = court(
        check | {"name": "quick", "run": "true"},
        check | {"name": "slow", "run": "sleep 0.05", "at_most": 0.04},
        check | {"name": "wrong", "run": "false"},
    ).findings({})
    assert {name: (finding.passed, finding.feedback) for name, finding in findings.items()} == {
        "quick": (True, None),
        "slow": (False, "It is too slow."),
        "wrong": (False, "The measured command fails."),
    }
