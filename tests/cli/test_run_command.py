"""`milepost run` and `milepost task` as a user meets them."""

import json
import os
import pty
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest

from milepost.cli import import_, run_options
from milepost.harness.agents import parse_agents
from milepost.harness.sandboxes import BACKENDS
from milepost.harness.supervisors import SUPERVISORS
from milepost.harness.tasks.targets import Selection, load_tasks
from milepost.records import importers
from milepost.records.errors import InputError
from milepost.records.record import Workload
from milepost.records.workspaces.store import Store
from support.cli import PROGRAM, clean_environment
from support.runs import SPLIT_BILL, copy_split_bill, file_milestone, make_task, write_files


@pytest.fixture
def ids(tmp_path_factory):
    def load(*targets, **more):
        scratch = tmp_path_factory.mktemp("tasks")
        tasks = load_tasks(Selection(list(map(str, targets)), **more), scratch, Store(scratch / "objects")).tasks
        return [task.id for task in tasks]

    return load


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["smok", "-a", "noop"], "Did you mean 'smoke'?"),
        ([SPLIT_BILL, "-a", "refrence"], "Did you mean 'reference'?"),
        ([SPLIT_BILL, "-a", "noop", "-a", "noop"], "NAME=SPEC"),
        ([SPLIT_BILL, "-a", "simulated:skil=1"], "Did you mean 'skill'?"),
        ([SPLIT_BILL, "-a", "simulated:skill=90"], "from 0 to 1"),
        ([SPLIT_BILL, "-a", "simulated:skill=nan"], "from 0 to 1"),
        ([SPLIT_BILL, "-a", "command:"], "the command is missing"),
        ([SPLIT_BILL, "-a", "noop", "--workload", "high"], "none of the tasks"),
        ([SPLIT_BILL, "-a", "\udcff=noop"], "not UTF-8"),
        ([SPLIT_BILL, "-a", "noop", "--budget", "nan"], "not a number above 0"),
        ([SPLIT_BILL, "-a", "noop", "--rates", "absent.toml"], "absent.toml: No such file"),
        ([SPLIT_BILL, "-a", "noop", "--rates", SPLIT_BILL / "task.toml"], "unknown key"),
        ([SPLIT_BILL / "workspace", "-a", "noop"], "no task.toml"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_clear_error_and_writes_nothing(milepost, tmp_path, args, words):
    result = milepost("run", *args, "--sandbox", "process", "--out", tmp_path / "run")
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "run").exists()


def test_a_run_is_never_written_over(milepost, tmp_path):
    write_files(tmp_path, {"records.jsonl": "precious"})
    result = milepost("run", SPLIT_BILL, "-a", "noop", "--out", tmp_path)
    assert (result.returncode, (tmp_path / "records.jsonl").read_text()) == (2, "precious")


def test_a_task_whose_programs_are_missing_is_refused_before_the_run(trial, tmp_path):
    task = make_task(
        tmp_path, [file_milestone("a")], environment={"programs": ["no-such-tool"], "packages": ["its-package"]}
    )
    assert "its-package" in trial(task, "reference", status=2).process.stderr


def test_a_run_ends_with_a_table_and_a_next_command_that_works(trial, milepost):
    run = trial(SPLIT_BILL, "mine=reference")
    assert "mine [scripted]" in run.process.stdout
    assert milepost(*shlex.split(run.process.stderr.rpartition("Next: milepost")[2])).returncode == 0
    assert (run.out / "report/index.html").exists()


def test_a_terminal_gets_a_bar_with_spend(tmp_path, quick_sandbox):
    task = make_task(tmp_path / "t", [file_milestone("a"), file_milestone("b")])
    ours, theirs = pty.openpty()
    argv = [PROGRAM, "run", task, "-a", "noop", "--sandbox", quick_sandbox, "--out", tmp_path / "run"]
    subprocess.run(["stty", "rows", "24", "cols", "100"], stdin=theirs, check=True)
    shown = b""
    with subprocess.Popen(argv, stdout=theirs, stderr=theirs, env=clean_environment()), suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert b"0/1 trials" in shown
    assert b"spent $0.00 + $91.67 assumed help" in shown


def test_names_stay_text_in_the_terminal_and_the_run_folder(trial, tmp_path):
    task = make_task(tmp_path, [file_milestone("a")], id="../\x1b[31m$(x)")
    run = trial(task, "../\x1b]0;x\x07=reference")
    assert "\x1b" not in run.process.stdout + run.process.stderr
    assert (run.record.task_id, run.folder.parent) == ("../\x1b[31m$(x)", run.out / "trials")


@pytest.mark.parametrize(
    ("option", "name", "spec"),
    [
        ("simulated:skill=0.5", "simulated:skill=0.5", "simulated:skill=0.5"),
        ("a=simulated:skill=0.5", "a", "simulated:skill=0.5"),
        ("command:X=1 run", "command:X=1 run", "command:X=1 run"),
        ("v2: new=command:X=1\nrun", "v2: new", "command:X=1\nrun"),
    ],
)
def test_an_agents_name_is_told_apart_from_its_spec(option, name, spec):
    assert [(agent.name, agent.spec) for agent in parse_agents([option])] == [(name, spec)]


def test_a_family_is_expanded_by_workload_and_seed(ids):
    assert ids("kv-store", workloads=[Workload.LOW], seeds=[4, 5]) == ["kv-store-low-4", "kv-store-low-5"]


def test_a_suite_names_families_and_folders_beside_it(ids, tmp_path):
    copy_split_bill(tmp_path / "ours" / "one")
    suite = 'schema_version = 1\nfolders = ["ours"]\n[[families]]\nname = "kv-store"\nworkloads = ["low"]\nseeds = [3]'
    write_files(tmp_path, {"suite.toml": suite, "typo.toml": suite.replace("kv-store", "kvstore")})
    assert ids(tmp_path / "suite.toml", SPLIT_BILL) == ["kv-store-low-3", "split-bill"]
    with pytest.raises(InputError, match=r"typo.toml: families\[0\].name: .* Did you mean 'kv-store'"):
        ids(tmp_path / "typo.toml")


def test_no_task_in_a_folder_is_passed_over_in_silence(ids, tmp_path, monkeypatch):
    copy_split_bill(tmp_path / "smoke/one")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"Write \./smoke"):
        ids("smoke")
    assert ids("./smoke") == ["split-bill"]
    (copy_split_bill(tmp_path / "smoke/two") / "task.toml").unlink()
    with pytest.raises(InputError, match="two: looks like a task"):
        ids("./smoke")


def test_two_different_tasks_may_not_share_an_id(ids, tmp_path):
    write_files(copy_split_bill(tmp_path / "other"), {"workspace/more": ""})
    with pytest.raises(InputError, match="also the id of"):
        ids(SPLIT_BILL, tmp_path / "other")


def test_a_generated_folder_is_the_task_that_the_family_runs(milepost, tmp_path):
    (family,) = [
        row for row in json.loads(milepost("task", "list", "--format", "json").stdout) if row["family"] == "kv-store"
    ]
    assert family["workloads"] == ["low", "medium", "high", "extreme"]
    assert (
        milepost("task", "generate", "kv-store", "--workload", "low", "--seed", 9, "--out", tmp_path / "t").returncode
        == 0
    )
    both = Selection([str(tmp_path / "t"), "kv-store"], [Workload.LOW], [9])
    assert len(load_tasks(both, tmp_path, Store(tmp_path / "objects")).tasks) == 1


def test_the_options_choices_are_the_real_ones():
    assert tuple(importers.FORMATS) == import_.FORMATS
    assert (tuple(Workload), ("auto", *BACKENDS), tuple(SUPERVISORS)) == (
        run_options.WORKLOADS,
        run_options.SANDBOXES,
        run_options.SUPERVISORS,
    )


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from milepost.cli.main import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"pandas", "numpy", "matplotlib", "docker", "jsonschema", "msgspec", "openai", "anthropic"}.isdisjoint(
        loaded
    )
