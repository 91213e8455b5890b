import json
import subprocess
import sys

import pytest

from milepost.tasks.kit.files import write_files

SMOKE = "tests/test_smoke.py"


@pytest.fixture
def low(court):
    return court("test-writing", "low", 1)


def judge(low, text, path=SMOKE):
    return low.judge(low.milestones[0], {path: text})["session/upkeep"]


@pytest.mark.parametrize(
    ("text", "feedback"),
    [
        ("def test_(:", "could not import test_smoke.py: SyntaxError"),
        ("import pytest", "could not import test_smoke.py"),
        ("import os\nos._exit(0)", "ended its process"),
        ("import os\ndef test_exit(rig):\n    os._exit(0)", "test_exit ended its process"),
        ("import os, sys\nos.write(int(sys.argv[2]), b'{}\\n')", "wrote over"),
        ("def test_all(rig):\n    while True:\n        rig.status()", "budget"),
        ("def test_long(rig):\n    rig.wait(10**9)", "test_long fails on a correct controller"),
        ("def test_note(rig):\n    open('/tmp/runs', 'w')", "test_note fails on a correct controller"),
    ],
)
def test_a_suite_that_cannot_be_used_is_rejected_and_catches_nothing(low, text, feedback):
    finding = judge(low, text)
    assert (finding.passed, finding.abnormal) == (False, None)
    assert feedback in finding.feedback
    assert (finding.figures["faults_caught"], finding.figures["correct_refused"]) == (0, 3)
    assert finding.figures["faults"] > 0


def test_pinning_one_of_several_reasons_is_a_false_alarm(low):
    text = "def test_pin(rig):\n" + "".join(f"    last = rig.tap('{card}')\n" for card in "ABBBB")
    finding = judge(low, text + "    assert last == 'blocked'\n")
    assert (finding.passed, finding.figures["correct_refused"], finding.figures["faults_caught"]) == (False, 2, 0)


def test_failing_whenever_run_alone_catches_nothing(low):
    text = """
ran = []
def test_first(rig):
    ran.append(1)
def test_second(rig):
    rig.tap("A"), rig.tap("B"), rig.tap("B"), rig.tap("A"), rig.tap("B"), rig.tap("A")
    assert ran
"""
    finding = judge(low, text, "tests/test_session.py")
    assert "run again, alone" in finding.feedback
    assert finding.figures["faults_caught"] == 0


def test_polling_that_a_fault_never_satisfies_catches_it(low):
    text = """
def test_poll(rig):
    for card in "ABBAB":
        rig.tap(card)
    answer = rig.tap("A")
    while answer != {!r}:
        rig.status()
"""
    forgives = "also clears them" in low.reference(low.milestones[0])["docs/spec/01-session.md"]
    finding = judge(low, text.format("ok" if forgives else "blocked"), "tests/test_session.py")
    assert "fewer than 90%" in finding.feedback
    assert finding.figures["faults_caught"] > 0


def test_a_suite_saved_on_windows_that_prints_catches_every_fault(low):
    text = low.reference(low.milestones[0])["tests/test_session.py"] + "\nprint('loaded', flush=True)\n"
    finding = judge(low, "\ufeff" + text.replace("\n", "\r\n"), "tests/test_session.py")
    assert finding.passed
    assert finding.figures["faults_caught"] == finding.figures["faults"]
    assert finding.figures["correct_refused"] == 0


def test_dropping_an_earlier_machines_tests_is_a_regression_and_a_wrong_new_test_is_not(court):
    medium = court("test-writing", "medium", 1)
    second = medium.milestones[1]
    assert not medium.judge(second, {"tests/test_session.py": ""})["session/upkeep"].passed
    for slip in ("assert rig.plug() == 'no'", "[rig.plug() for _ in range(2000)]"):
        findings = medium.judge(second, {SMOKE: f"def test_wrong(rig):\n    {slip}\n"})
        assert (findings["session/upkeep"].passed, findings[f"{second.id}/sign-off"].passed) == (True, False)


def test_the_desk_runner_passes_the_reference_and_reports_the_budget(low, tmp_path):
    files = low.reference(low.milestones[-1])
    write_files(files, tmp_path)
    result = subprocess.run([sys.executable, "run_tests.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0
    assert result.stdout.endswith(f" calls of {json.loads(files['rig.json'])['budget']}\n")
