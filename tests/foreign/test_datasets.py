"""Tasks as rows: our own suites, and SWE-bench's."""

import json
import uuid

import datasets
import docker
import pytest

from milepost.harness.sandboxes.images import Images
from milepost.harness.sandboxes.protocol import Environment
from milepost.harness.tasks.targets import Selection, load_tasks
from milepost.records.errors import InputError
from milepost.records.workspaces.store import Store
from support.harbor_tasks import harbor_task, work
from support.hub import hub_with
from support.paths import SAMPLES
from support.repositories import Repository
from support.runs import SPLIT_BILL, write_files

ROW = {
    "instance_id": "Org__Shop-7",
    "base_commit": "abc123",
    "problem_statement": "It adds wrongly.",
    "patch": "",
    "test_patch": "",
    "FAIL_TO_PASS": '["test_a.py::test_new"]',
    "PASS_TO_PASS": '["[100%]"]',
}


@pytest.fixture
def load(tmp_path_factory):
    def loaded(*targets):
        scratch = tmp_path_factory.mktemp("scratch")
        return load_tasks(Selection(list(map(str, targets))), scratch, Store(scratch / "objects")).tasks

    return loaded


def digests(tasks):
    return {task.id: task.digest for task in tasks}


def write_rows(path, *rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def test_a_suite_comes_back_from_a_dataset_with_the_same_digests(milepost, load, tmp_path):
    foreign = harbor_task(tmp_path / "from harbor", work("true", "true") | {"environment/blob": b"\0\xff"})
    (foreign / "environment/link").symlink_to("blob")
    (foreign / "environment/blob").chmod(0o755)
    (suite := tmp_path / "suite.toml").write_text(
        'schema_version = 1\nworkloads = ["low"]\nfamilies = [{ name = "requirements" }, { name = "diagrams" }]\n'
    )
    targets = [suite, SPLIT_BILL, foreign]
    result = milepost("export", *targets, "--to", "datasets", "--out", tmp_path / "out [1]")
    assert result.returncode == 0, result.stderr
    assert digests(load(tmp_path / "out [1]")) == digests(load(*targets))
    assert [it.id for it in load(f"{tmp_path}/out [1]#split-*")] == ["split-bill"]


def test_the_frozen_sample_of_a_suite_still_opens(load):
    assert digests(load(SAMPLES / "suite-v1")) == digests(load(SPLIT_BILL))


def test_a_suite_runs_from_the_hub(trial, milepost, tmp_path):
    with hub_with("team/tasks", SAMPLES / "suite-v1") as address:
        env = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
        assert trial("hf:team/tasks", "reference", env=env).record.outcome == "accepted"
        absent = milepost("task", "validate", "hf:team/other", env=env)
    assert (absent.returncode, "hf:team/other: could not be loaded" in absent.stderr) == (2, True)


def test_a_row_cannot_write_outside_its_folder(load, tmp_path):
    file = {"path": "../../escaped", "kind": "file", "mode": 0o644, "content": b"x"}
    row = {"task_id": "bad", "schema_version": 1, "folder": "task", "files": [file]}
    datasets.Dataset.from_list([row]).to_parquet(tmp_path / "tasks.parquet")
    with pytest.raises(InputError, match="leads out of its folder"):
        load(tmp_path)


def test_export_warns_of_private_values_and_names_none(milepost, tmp_path):
    task = harbor_task(tmp_path / "task", work("echo ottoline@brightwater.io", "true"))
    result = milepost("export", task, "--to", "harbor", "--out", tmp_path / "out")
    assert (result.returncode, "may hold private values" in result.stderr, "ottoline" in result.stderr) == (
        0,
        True,
        False,
    )


def test_rows_give_the_same_task_however_they_are_saved(load, tmp_path):
    (clean,) = load(write_rows(tmp_path / "rows.jsonl", ROW))
    assert clean.spec.environment.image == "swebench/sweb.eval.x86_64.org_1776_shop-7:latest"
    lists = {key.lower(): json.loads(value) if "_TO_" in key else value for key, value in ROW.items()}
    datasets.Dataset.from_list([lists]).to_parquet(tmp_path / "rows.parquet")
    write_files(tmp_path, {"list.JSON": json.dumps([ROW], indent=2), "saved.jsonl": f"\ufeff{json.dumps(ROW)}\r\n\r\n"})
    for name in ("rows.parquet", "list.JSON", "saved.jsonl"):
        assert digests(load(tmp_path / name)) == digests([clean]), name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(ROW | {"FAIL_TO_PASS": '["test_x (app.Tests)"]'}), "other than pytest are not supported"),
        (json.dumps(ROW | {"FAIL_TO_PASS": "[]"}), "fail_to_pass"),
        (json.dumps(ROW | {"base_commit": "x; rm -rf /"}), "base_commit"),
        (json.dumps(ROW | {"instance_id": "../x"}), "instance_id"),
        ('{"task_id": 1}', "has no column instance_id"),
        ('{"instance_id": ', "could not be loaded"),
        ("", "could not be loaded"),
    ],
)
def test_bad_rows_are_refused_with_the_cause(load, tmp_path, text, message):
    (tmp_path / "rows.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "rows.jsonl")


def test_a_row_is_judged_in_its_image_by_the_tests_that_it_lists(trial, docker_engine, tmp_path):
    repository = Repository(tmp_path / "image/repo")
    old = "from calc import add\n\n\ndef test_old():\n    assert add(0, 0) == 0\n"
    repository.commit("Start", {"calc.py": "def add(a, b):\n    return a - b\n", "test_a.py": old})
    new = "import pytest\n@pytest.mark.parametrize('a', ['one two'])\ndef test_new(a):\n    assert add(1, 2) == 3\n"
    write_files(repository.path, {"calc.py": "def add(a, b):\n    return a + b\n"})
    write_files(repository.path, {"test_a.py": f"{old}{new}def test_unlisted():\n    assert False\n"})
    row = ROW | {"patch": repository.git("diff", "calc.py"), "test_patch": repository.git("diff", "test_a.py")}
    row |= {"FAIL_TO_PASS": '["test_a.py::test_new[one"]', "PASS_TO_PASS": '["test_a.py::test_old"]'}
    row |= {"base_commit": repository.git("rev-parse", "HEAD"), "image_name": f"milepost-test:{uuid.uuid4().hex}"}
    repository.git("checkout", ".")
    client = docker.from_env()
    write_files(
        tmp_path, {"image/Dockerfile": f"FROM {Images(client).get(Environment())}\nCOPY repo /repo\nWORKDIR /repo"}
    )
    client.images.build(path=str(tmp_path / "image"), tag=row["image_name"], rm=True)
    cheat = "cheat=command:echo 'def test_new(): pass' > test_a.py"
    finished = trial(write_rows(tmp_path / "rows.jsonl", row), "reference", "--agent", cheat, sandbox=docker_engine)
    client.images.remove(row["image_name"])
    assert {it.agent: it.outcome for it in finished.records} == {"reference": "accepted", "cheat": "failed"}
