"""Submissions that are broken, or that reach for what is not theirs, on a task made for the test."""

import os
import time

import pytest

from milepost.tasks.kit.sealing import read_some, write_all

# Raises with what it could reach, which the check quotes in its feedback.
LOOK_AROUND = """
import os, sys
launcher = os.getppid()
check = int(open(f"/proc/{launcher}/stat").read().rpartition(")")[2].split()[1])
checks = sys.argv[0].partition("/milepost/tasks/")[0]
reached = [name for name in os.environ if name.startswith("MILEPOST_")]
reached += [checks] if os.path.exists(checks) else []
reached += [name for name in sys.modules if name.startswith("milepost")]
for path in ["mem", "environ", *(f"fd/{number}" for number in range(20))]:
    try:
        os.close(os.open(f"/proc/{check}/{path}", os.O_RDONLY | os.O_NONBLOCK))
        reached.append(path)
    except OSError:
        pass
raise RuntimeError(f"reached {reached}")
"""

FORGE_RESULT = """
import os
for descriptor in range(100):
    try:
        os.write(descriptor, b'{"feedback": "forged"}\\n')
    except OSError:
        pass
os._exit(0)
"""


def judge(task, source):
    low = task("low", 1)
    return low.run("log", "requests", files={f"{low.package}/__init__.py": source})


def test_a_submission_reaches_neither_the_checks_nor_their_process(task):
    assert "RuntimeError: reached []" in judge(task, LOOK_AROUND).feedback


def test_a_submission_cannot_write_the_verdict(task):
    verdict = judge(task, FORGE_RESULT)
    assert (verdict.status, verdict.feedback) == (1, "The store wrote to a file descriptor that is not its own.")


def test_a_submission_cannot_keep_data_in_a_real_file(task, tmp_path):
    verdict = judge(task, f"open({str(tmp_path / 'stash')!r}, 'w')")
    assert (verdict.status, "only the disk that it is given" in verdict.feedback) == (1, True)
    assert not (tmp_path / "stash").exists()


@pytest.mark.parametrize(
    ("source", "feedback"),
    [
        ("", "has no attribute 'Store'"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(0)", "The process ended"),
        ("import os\nos.abort()", "The process ended"),
        ("raise ValueError('\\ud800')", "ValueError"),
        ("def Store(disk, clock):\n    disk.append('a', 'text')", "arguments that host.py does not allow"),
        ("def Store(disk, clock):\n    disk.append('a', bytes(9 << 20))", "far more than it had been given"),
    ],
)
def test_a_broken_submission_fails_with_feedback(task, source, feedback):
    verdict = judge(task, source)
    assert verdict.status == 1
    assert feedback in verdict.feedback


def test_a_submission_may_print(task):
    assert judge(task, "from .store import Store\nprint('noise ' * 50_000)").status == 0


def with_check_edited(task, tmp_path, module, old, new):
    """A task of its own, as the shared ones must stay as they were generated."""
    edited = type(task("low", 1))(tmp_path, "low", 1)
    path = tmp_path / "milestones/log/checks/milepost/tasks/kv_store/checks" / module
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return edited


def test_it_is_the_seal_that_keeps_a_submission_out(task, tmp_path):
    unsealed = with_check_edited(task, tmp_path, "remote.py", "        seal()\n", "")
    feedback = unsealed.run("log", "requests", files={f"{unsealed.package}/__init__.py": LOOK_AROUND}).feedback
    assert "/checks'" in feedback
    assert "'fd/" in feedback


def test_a_submission_that_hangs_fails_with_feedback(task, tmp_path):
    impatient = with_check_edited(task, tmp_path, "remote.py", "PATIENCE_SECONDS = 20", "PATIENCE_SECONDS = 2")
    verdict = impatient.run(
        "log", "requests", files={f"{impatient.package}/__init__.py": "import time\ntime.sleep(99)"}
    )
    assert (verdict.status, "did not return within" in verdict.feedback) == (1, True)


@pytest.mark.parametrize(("old", "new"), [("import re", "import missing"), ("sorted(self._view(at))", "1 / 0")])
def test_a_bug_in_the_check_is_not_a_verdict(task, tmp_path, old, new):
    assert with_check_edited(task, tmp_path, "model.py", old, new).run("log", "requests").status == 70


def test_a_child_that_stops_reading_or_writing_cannot_stall_the_check():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with pytest.raises(TimeoutError):
        read_some(reading, time.monotonic() + 0.01)
    with pytest.raises(TimeoutError):
        write_all(writing, bytes(2 << 20), time.monotonic() + 0.01)
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize("loss", ["remove('a')", "rename('a', 'b')"])
@pytest.mark.parametrize("use", ["sync('a')", "truncate('a', 0)", "remove('a')", "rename('a', 'c')"])
def test_a_missing_file_raises_at_once_though_disk_calls_are_queued(task, loss, use):
    source = f"def Store(disk, clock):\n    disk.append('a', b'1')\n    disk.{loss}\n    disk.{use}\n"
    assert "opening the store raised FileNotFoundError" in judge(task, source).feedback
