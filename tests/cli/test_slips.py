"""What a new user gets wrong, and what they are told."""

import pytest

from milepost.harness.sandboxes.docker import uncapped
from support.ladder import LADDER, ladder_task
from support.runs import file_milestone, make_task
from support.scored_runs import milepost as in_process


@pytest.mark.parametrize(("typed", "meant"), [("compar", "compare"), ("validate", "task validate")])
def test_a_mistyped_command_gets_the_nearest(typed, meant):
    result = in_process(typed)
    assert (result.exit_code, f"Did you mean '{meant}'?" in result.stderr) == (2, True)


@pytest.mark.parametrize("words", [(), ("task",), ("run",)])
def test_the_help_cuts_no_summary_short_and_shows_no_huge_number(words):
    lines = in_process(*words, "--help").stdout.splitlines()[2:]
    assert not [line for line in lines if line.endswith("...") or "00000000" in line or "92233" in line]


def test_a_mistyped_folder_gets_its_neighbour(milepost, tmp_path):
    make_task(tmp_path / "ours/shop", [file_milestone("a")])
    said = milepost("run", "ours/shp", "--agent", "noop", "--out", "run", cwd=tmp_path).stderr
    assert "ours/shp: no such file or folder. Did you mean 'shop'?" in said


def test_all_that_the_machine_lacks_is_named_at_once(milepost, quick_sandbox, tmp_path):
    for name in ("one", "two"):
        make_task(tmp_path / "ours" / name, [file_milestone("a")], id=name, environment={"programs": [f"no-{name}"]})
    said = milepost("run", "ours", "--agent", "noop", "--sandbox", quick_sandbox, "--out", "run", cwd=tmp_path).stderr
    assert "lacks no-one" in said
    assert "lacks no-two" in said


def test_a_run_says_what_help_it_took_and_what_to_do_with_its_folder(trial, milepost, tmp_path):
    finished = trial(task := ladder_task(tmp_path / "task"), LADDER, supervisor="scripted")
    assert "accepted after 2 hints and 1 repair" in finished.process.stderr
    assert "milepost resume" in milepost("run", task, "--agent", "noop", "--out", finished.out).stderr
    assert in_process("report", finished.out).stdout.strip() == str(finished.out / "report/index.html")
    assert "accepted after 2 hints" in (finished.out / "report/index.html").read_text("utf-8")
    assert "needs --out" in in_process("report", finished.out, finished.out).stderr


def test_a_script_that_is_not_in_the_sandbox_is_explained(trial, tmp_path):
    finished = trial(make_task(tmp_path / "task", [file_milestone("a")]), "command:./agent.sh")
    assert "The sandbox has none of your files." in finished.process.stderr


def test_a_cap_that_docker_cannot_keep_is_known():
    info = {"MemoryLimit": True, "CpuCfsQuota": False, "PidsLimit": False}
    assert uncapped(info, "Engine 27.1") == ["processors", "processes"]
    assert uncapped(info, "Podman Engine 4.3") == []


def test_an_engine_over_ssh_names_the_package_that_it_needs(milepost, tmp_path):
    options = ["--agent", "noop", "--sandbox", "docker", "--out", tmp_path / "run"]
    task = make_task(tmp_path / "task", [file_milestone("a")])
    said = milepost("run", task, *options, env={"DOCKER_HOST": "ssh://127.0.0.1:9"}).stderr
    assert "SSHHTTPAdapter" not in said
    assert "no container engine answers" in said
