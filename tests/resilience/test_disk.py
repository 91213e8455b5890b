"""A full disk stops a run, and is never the agent's fault."""

import subprocess
from contextlib import ExitStack, closing

import pytest

from milepost.records.run_folder import read_run
from soak.services import Model
from soak.soak import Soak
from support.disks import small_disk
from support.ladder import LADDER, ladder_task, verdicts
from support.runs import Finished, file_milestone, make_task


@pytest.fixture
def disk(tmp_path, do_without):
    with ExitStack() as stack:
        try:
            yield stack.enter_context(small_disk(tmp_path / "disk", 4))
        except subprocess.CalledProcessError:
            do_without("needs the right to mount a small disk")


def test_a_disk_that_fills_at_any_point_stops_the_run_and_changes_no_verdict(trial, milepost, quick_sandbox, disk):
    task, run = ladder_task(disk.folder.parent / "task"), Finished(None, disk.folder / "run")
    command = ["run", task, "--agent", LADDER, "--sandbox", quick_sandbox, "--out", run.out]
    for stops, pages in enumerate([0, *range(2, 100)]):
        disk.fill(but_pages=pages)
        done = milepost(*(["resume", run.out] if (run.out / "run.json").exists() else command))
        disk.make_room()
        if not done.returncode:
            break
        assert ("No space left" in done.stderr, "Traceback" in done.stderr) == (True, False), done.stderr
        assert stops < 2 or (done.returncode, read_run(run.out).records) == (3, ())
    assert stops > 4
    assert verdicts(run.record) == verdicts(trial(task, LADDER, supervisor="scripted").record)
    assert milepost("audit", run.out).returncode == 0


SWALLOWER = """
class Swallower:
    def work(self, current, bench):
        try:
            bench.transcribe("agent", "word " * 100_000)
        except Exception:
            return
        bench.run("touch a")
"""


def test_an_agent_that_a_failed_write_trips_up_is_not_judged(milepost, quick_sandbox, disk, tmp_path):
    (tmp_path / "mine.py").write_text(SWALLOWER)
    task, run = make_task(tmp_path / "task", [file_milestone("a")]), Finished(None, disk.folder / "run")
    disk.fill(but_pages=50)
    options = ["--agent", "python:mine:Swallower", "--sandbox", quick_sandbox, "--out", run.out]
    assert milepost("run", task, *options, cwd=tmp_path).returncode == 3
    disk.make_room()
    assert milepost("resume", run.out, "--jobs", 3).returncode == 0
    assert (run.record.outcome, run.record.rejections) == ("accepted", 0)


def test_a_short_soak(quick_sandbox, disk, tmp_path):
    with closing(Model(tmp_path / "bill")) as model:
        soak = Soak(tmp_path, disk, model, None, quick_sandbox, seed=1)
        soak.go(faults=6)
    assert soak.sittings
