"""Our tasks in Harbor's form. They are played here as Harbor's own are."""

import json

from support.runs import command_check, file_milestone, make_task

HONEST = 'test "$(id -u)" = 1000 && ! ls /tests && test "$(ls "$MILEPOST_CHECKPOINTS/a")" = a'
JUNIT = {"name": "j", "kind": "junit", "run": "python3 -m pytest", "files": ["list.json"], "paths": ["tests"]}
TEST = "import os\n\n\ndef test_a():\n    assert os.path.exists('a')\n"


def test_an_exported_task_keeps_its_checks_reveals_and_allowed_paths(milepost, trial, docker_engine, tmp_path):
    first = {"id": "a", "checks": [{"name": "p", "kind": "pytest", "files": ["test_p.py"]}, JUNIT]}
    second = file_milestone("b", allowed_paths=["b", "docs"])
    second["checks"] += [command_check(f"{HONEST} && grep edited docs/note", "honest", checkpoints=["a"])]
    files = {
        "milestones/a/checks/test_p.py": TEST,
        "milestones/a/checks/tests/tests/test_j.py": TEST,
        "milestones/a/checks/list.json": json.dumps({"new": ["tests.test_j::test_a"]}),
        "milestones/b/reveal/docs/note": "new\n",
        "milestones/b/solution/solve.sh": "touch b; echo edited >> docs/note",
    }
    task = make_task(tmp_path / "task", [first, second], files)
    assert milepost("export", task, "--to", "harbor", "--out", tmp_path / "out").returncode == 0
    later = 'if [ "$MILEPOST_MILESTONE" = a ]; then touch a; else touch b; echo edited >> docs/note; {}; fi'
    agents = {"right": "true", "strays": "touch c", "regresses": "rm a"}
    options = [word for name, more in agents.items() for word in ("--agent", f"{name}=command:{later.format(more)}")]
    finished = trial(tmp_path / "out", "reference", *options, "--agent", "noop", sandbox=docker_engine)
    assert {it.agent: tuple(one.status for one in it.milestones) for it in finished.records} == {
        **dict.fromkeys(["reference", "right"], ("passed", "passed")),
        **dict.fromkeys(["strays", "regresses"], ("passed", "failed")),
        "noop": ("failed", "not_reached"),
    }


def test_what_harbor_cannot_run_is_named(milepost, tmp_path):
    options = ["--workload", "low", "--to", "harbor", "--out"]
    alone = milepost("export", "operations", *options, tmp_path / "none")
    assert (alone.returncode, "operations-low-0 has tools of its own" in alone.stderr) == (2, True)
    mixed = milepost("export", "incident", "kv-store", *options, tmp_path / "some")
    assert "incident-low-0 has checks of the kind structure" in mixed.stderr
    assert [path.name for path in (tmp_path / "some").iterdir()] == ["kv-store-low-0"]
