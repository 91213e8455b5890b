"""Reading task folders as people really write and save them."""

import codecs
import json
import os

import msgspec
import pytest

from milepost.harness.checks import CHECK_KINDS
from milepost.harness.sandboxes.protocol import Environment
from milepost.harness.tasks import spec
from milepost.harness.tasks.load import SCHEMA, load_task
from milepost.records.errors import InputError
from milepost.records.workspaces.store import Store
from support.runs import SPLIT_BILL, copy_split_bill, file_milestone, make_task, write_files


@pytest.fixture
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("store"))


def as_windows_saves_it(folder):
    for path in folder.rglob("*"):
        if path.is_file():
            path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
            path.chmod(0o644)
    return folder


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("allowed_paths", "alowed_paths", "milestones[0].alowed_paths: unknown key. Did you mean 'allowed_paths'?"),
        ("[limits]", "[Limits]", "Limits: unknown key. Did you mean 'limits'?"),
        ('name = "unit"', 'nam = "unit"', "milestones[0].checks[0].nam: unknown key. Did you mean 'name'?"),
        ('"low" ', '"lwo" ', "workload: 'lwo' is not allowed. Did you mean 'low'?"),
        ('"pytest"', '"py.test"', "checks[0].kind: 'py.test' is not allowed. Did you mean 'pytest'?"),
        ('id = "split-bill"', "", "id: missing"),
        ("schema_version = 1", "schema_version = 2", "needs an upgrade"),
        ("steps = 100", 'steps = "100"', "limits.steps: must be a whole number"),
        ("schema_version = 1", 'schema_version = "1"', "schema_version: must be a whole number"),
        ("steps = 100", "steps = 0", "limits.steps: 0 is less than the minimum"),
        ("usd = 0.25", "usd = nan", "budget.usd: nan is not allowed"),
        ("usd = 0.25", "usd = 0,25", "line 7"),
        ("usd = 0.25", "usd = " + "[" * 2000 + "]" * 2000, "nested too deeply"),
        ("usd = 0.25", "usd = 2026-01-01", "budget.usd: must be a number"),
        ('id = "split"', 'id = "../split"', "milestones[0].id: '../split' is not allowed"),
        ('id = "weights"', 'id = "Split"', "milestones[1].id: 'Split' is used twice"),
        ('id = "weights"', 'id = "weights"\ndepends_on = ["splt"]', "Did you mean 'split'?"),
        ('id = "weights"', 'id = "weights"\ndepends_on = ["weights"]', "cycle"),
        ('id = "weights"', 'id = "weights"\nretires = ["unit"]', "Choose from: split/unit."),
        ("seconds = 20", 'checkpoints = ["weights"]', "'weights' is not an earlier milestone"),
        ("seconds = 20", 'files = ["x"]', "checks[0].files: a command check has no such key"),
        ('files = ["test_split.py"]', "", "checks[0].files: missing"),
        ('"test_split.py"', '"test_splt.py"', "Did you mean 'test_split.py'?"),
        ("[limits]", "[environment]\ndisk_mb = 4000\n[limits]", "needs memory_mb = 12000"),
        ("[limits]", '[environment]\npackages = ["a; reboot"]\n[limits]', "Debian package name"),
        ("[limits]", '[[answers]]\nmatch = ["why"]\nreply = "x"\n[limits]', "answers[0].match[0]: must be a list"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_in_task_toml_names_the_file_the_field_and_the_remedy(tmp_path, store, old, new, words):
    settings = copy_split_bill(tmp_path / "t") / "task.toml"
    settings.write_text(settings.read_text().replace(old, new, 1))
    with pytest.raises(InputError) as raised:
        load_task(settings.parent, store)
    assert str(raised.value).startswith(f"{settings}: ")
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda home: (home / "instruction.md").write_text(" \n"), "instruction.md: missing or empty"),
        (lambda home: (home / "instruction.md").write_text("é", encoding="utf-16"), "not UTF-8"),
        (lambda home: (home / "solution").rename(home / "zzz"), "solution: missing"),
        (lambda home: (home / "near-misses").rename(home / "near_misses"), "Rename it to 'near-misses'"),
        (lambda home: (home / "hint.md").rename(home / "Hints.md"), "Rename it to 'hint.md'"),
        (lambda home: (home / "solution/x").symlink_to("/etc/passwd"), "a link that leads out"),
        (lambda home: write_files(home.parent, {"extra/instruction.md": "x"}), "extra: not in task.toml"),
        (lambda home: os.mkfifo(home / "checks/fifo"), "not a file, folder or link"),
        (lambda home: os.truncate(home / "solution/bill.py", 10**10), "past the limit of 100 MB"),
    ],
)
def test_a_mistake_in_the_folder_is_named(tmp_path, store, spoil, words):
    folder = copy_split_bill(tmp_path / "t")
    spoil(folder / "milestones/split")
    with pytest.raises(InputError, match=words):
        load_task(folder, store)


def test_a_choice_may_be_in_any_letter_case(tmp_path, store):
    settings = copy_split_bill(tmp_path / "t") / "task.toml"
    settings.write_text(settings.read_text().replace('"low"', '"LOW"').replace('"pytest"', '"Pytest"'))
    assert load_task(settings.parent, store).digest == load_task(SPLIT_BILL, store).digest


def test_a_task_too_large_for_its_own_disk_is_refused(tmp_path, store):
    folder = make_task(
        tmp_path, [file_milestone("a")], {"workspace/data": b"\0" * 5_000_000}, environment={"disk_mb": 8}
    )
    with pytest.raises(InputError, match=r"disk_mb: .* Set it to 10 or more"):
        load_task(folder, store)


def test_a_windows_copy_under_an_awkward_path_gives_the_clean_result(trial, sandbox_name, tmp_path, store):
    folder = copy_split_bill(tmp_path / "mes tâches $(x)" / "l'été")
    write_files(folder, {"milestones/weights/checks/run": '#!/bin/sh\nexec "$MILEPOST_CHECKS/weights.sh"\n'})
    write_files(folder, {"milestones/weights/solution/solve.sh": 'cp "$MILEPOST_SOLUTION/bill.py" bill.py\n'})
    settings = folder / "task.toml"
    settings.write_text(settings.read_text().replace('sh "$MILEPOST_CHECKS/weights.sh"', '"$MILEPOST_CHECKS/run"'))
    clean = load_task(folder, store).digest
    record = trial(as_windows_saves_it(folder), "reference", sandbox=sandbox_name).record
    assert (record.outcome, record.rejections, record.task_digest) == ("accepted", 0, clean)


def test_data_keeps_its_line_endings_unless_the_whole_folder_was_converted(tmp_path, store):
    data = {
        "workspace/a.csv": b"1\r\n",
        "workspace/raw/b.csv": b"1\r\n",
        "workspace/c.sh": b"1\r\n",
        "workspace/d": b"\0\r\n",
    }
    folder = make_task(tmp_path, [file_milestone("a")], data, verbatim=["workspace/raw"])

    def kept():
        files = load_task(folder, store).workspace.items()
        return [path for path, entry in sorted(files) if entry.size and b"\r" in store.read(entry.content)]

    assert kept() == ["a.csv", "d", "raw/b.csv"]
    (folder / "task.toml").write_bytes((folder / "task.toml").read_bytes().replace(b"\n", b"\r\n"))
    assert kept() == ["d", "raw/b.csv"]


def test_the_digest_follows_every_file_but_not_litter_or_comments(tmp_path, store):
    folder = copy_split_bill(tmp_path / "t")
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "task.toml"]
    write_files(
        folder, {"workspace/__pycache__/x.pyc": "x", "task.toml": "# hi\n" + (folder / "task.toml").read_text()}
    )
    digests = [load_task(folder, store).digest]
    assert digests == [load_task(SPLIT_BILL, store).digest]
    for path in files:
        path.write_text(path.read_text() + "x")
        digests.append(load_task(folder, store).digest)
    assert len(set(digests)) == len(files) + 1


def test_the_schema_and_the_types_have_the_same_keys():
    schema = json.loads(SCHEMA.read_text())
    top, check = schema["properties"], schema["$defs"]["check"]
    tables = {
        spec.TaskSpec: schema,
        spec.MilestoneSpec: schema["$defs"]["milestone"],
        spec.CheckSpec: check,
        spec.Limits: top["limits"],
        spec.BudgetSpec: top["budget"],
        Environment: top["environment"],
        spec.AnswerRule: top["answers"]["items"],
        spec.ApprovalRule: top["approvals"]["items"],
    }
    for kind, table in tables.items():
        loaders_own = {"recipe", "container"} if kind is Environment else set()
        assert {field.name for field in msgspec.structs.fields(kind)} - loaders_own == table["properties"].keys()
    assert [*check["properties"]["kind"]["enum"], "verifier"] == list(CHECK_KINDS)
