"""What the judge makes of the checks' findings, which are given here."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from milepost.harness.checks import judge as judging
from milepost.harness.checks.examiner import Examination
from milepost.harness.checks.judge import BrokenCheckError, Judge, Submission
from milepost.harness.checks.protocol import Finding, abnormal
from milepost.harness.checks.rubric import NoOpinionError
from milepost.harness.errors import BrokenTaskError
from milepost.harness.tasks.spec import CheckSpec
from milepost.harness.tasks.task import Check, Milestone, Solution
from milepost.records.workspaces.tree import TOOL_STATE, Entry, Kind

FILE = Entry(Kind.FILE, "1")
PASS, FAIL, CRASH = Finding(passed=True), Finding(passed=False), abnormal("crashed")
DOUBTFUL = Finding(passed=False, doubtful=True)


@pytest.fixture
def judged(monkeypatch):
    """A check named `opinion` is a model's, and has none unless it is given. One named `vouched` asks to be."""

    def judged(findings, files=(), *, start=(), reference=PASS, allowed=None, step=None, solved=True, **options):
        def examine(check):
            if not findings[check.spec.name]:
                raise NoOpinionError
            return Examination(findings[check.spec.name])

        examiner = SimpleNamespace(can_examine=lambda check: True, examine=examine)
        monkeypatch.setattr(judging, "Examiner", lambda *_: nullcontext(examiner))
        checks = tuple(
            Check("a", CheckSpec(name=it, kind="rubric" if it == "opinion" else "command", vouch=it == "vouched"), {})
            for it in findings
        )
        solution = Solution("", {"a": FILE} if solved else {})
        milestone = Milestone("a", "", None, allowed, {}, checks, solution, {}, {}, {}, step=step)
        known = SimpleNamespace(
            task=None,
            workspace=lambda milestone: {"pytest.ini": FILE},
            examine=lambda milestone, checks: [Examination(reference) for _ in checks],
        )
        return Judge(known, None).judge(Submission(milestone, dict(start), dict(files), {}, object()), **options)

    return judged


def names(examined):
    return [check.spec.name for check, _ in examined]


def test_every_check_is_run_with_a_models_last_unless_the_first_failure_is_enough(judged):
    findings = {"opinion": PASS, "one": PASS, "two": FAIL, "three": PASS}
    verdict = judged(findings)
    assert (names(verdict.examined), names(verdict.failures)) == (["one", "two", "three", "opinion"], ["two"])
    assert names(judged(findings, fail_fast=True).examined) == ["one", "two"]


@pytest.mark.parametrize("findings", [{"unit": CRASH}, {"unit": DOUBTFUL}, {"vouched": FAIL}])
def test_a_failure_in_doubt_is_the_agents_only_if_the_reference_passes(judged, findings):
    assert not judged(findings).passed
    with pytest.raises(BrokenCheckError):
        judged(findings, reference=FAIL)


@pytest.mark.parametrize(
    ("findings", "passed"), [({"unit": FAIL}, False), ({"vouched": PASS}, True), ({"opinion": CRASH}, False)]
)
def test_any_other_finding_stands_whatever_the_reference_would_do(judged, findings, passed):
    assert judged(findings, reference=FAIL).passed is passed


def test_a_crash_in_a_step_with_no_solution_is_missing_data(judged):
    assert not judged({"unit": CRASH}, step=True).passed
    assert not judged({"unit": CRASH}, solved=False).passed
    assert judged({"unit": PASS}, step=True, solved=False).passed
    with pytest.raises(BrokenTaskError, match="'a/unit' reached no verdict"):
        judged({"unit": CRASH, "other": CRASH}, step=True, solved=False)


def test_a_model_with_no_opinion_is_an_error_only_for_work_that_nothing_else_rejects(judged):
    assert not judged({"unit": FAIL, "opinion": None}).passed
    assert not judged({"opinion": None}, {"stray": FILE}, allowed=()).passed
    with pytest.raises(NoOpinionError):
        judged({"unit": PASS, "opinion": None})


def test_only_the_agents_changes_to_other_paths_are_out_of_scope(judged):
    files = dict.fromkeys(["a", "given", "stray", f"{TOOL_STATE}/state"], FILE)
    assert judged({}, files, start={"given": FILE, "gone": FILE}, allowed=("a",)).out_of_scope == ["gone", "stray"]
    assert judged({}, files).passed


def test_new_runner_hooks_and_unsafe_files_are_kept_from_the_checks_unless_they_run_in_place(judged):
    hooks = ["_pytest/x.py", "conftest.py", "pytest.ini", "src/deep/conftest.py", "sitecustomize.py"]
    files = dict.fromkeys([*hooks, "src/pytest/x.py"], FILE) | {
        "big": Entry(Kind.SKIPPED),
        "out": Entry(Kind.LINK, ".."),
    }
    verdict = judged({}, files, start={"usercustomize.py": FILE})
    assert (verdict.left_out, set(verdict.runner_hooks)) == (
        ["big", "conftest.py", "out", "sitecustomize.py"],
        set(hooks),
    )
    assert judged({}, files, step=True).left_out == []


@pytest.mark.parametrize(
    ("finding", "output", "said"),
    [
        (FAIL, "", "failed"),
        (CRASH, "first\nlast\n", "crashed: last"),
        (FAIL, "x" * 300, "failed: " + "x" * 200),
        (Finding(passed=False, feedback="y" * 600), "last", "failed: " + "y" * 500),
    ],
    ids=["silent", "output", "long output", "feedback"],
)
def test_a_broken_check_is_reported_with_its_last_words(finding, output, said):
    error = BrokenCheckError(Check("a", CheckSpec(name="unit", kind="command"), {}), Examination(finding, output))
    assert (str(error), error.output) == (f"the check 'a/unit' is broken: on the reference solution it {said}", output)
