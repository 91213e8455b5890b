"""Suites: their pins, and what a run records of them."""

import json
import tomllib
from itertools import product

import pytest

from milepost.harness.tasks.pins import budget_of, digest_of
from milepost.harness.tasks.sources import Instance
from milepost.harness.tasks.suites import read_suite, shipped_suites
from milepost.harness.tasks.targets import Selection, load_tasks
from milepost.records.errors import InputError
from milepost.records.plan import Standing
from milepost.records.record import Workload
from milepost.records.workspaces.store import Store
from support.families import GENERATED
from support.pinned_tasks import pinned_tasks
from support.runs import copy_split_bill

OURS = """schema_version = 1
version = 4
folders = ["ours"]
workloads = ["low"]
seeds = [3]
families = [{ name = "kv-store", workloads = ["low", "medium"] }, { name = "operations" }]
"""


@pytest.fixture
def load(tmp_path_factory):
    def load(*targets, note=print, **more):
        scratch = tmp_path_factory.mktemp("tasks")
        return load_tasks(Selection(list(map(str, targets)), **more), scratch, Store(scratch / "objects"), note)

    return load


@pytest.fixture
def pinned(milepost, tmp_path):
    copy_split_bill(tmp_path / "ours/one")
    (path := tmp_path / "ours.toml").write_text(OURS)
    path.write_text(milepost("task", "pin", path).stdout + OURS)
    return path


@pytest.mark.parametrize("name", shipped_suites())
def test_a_shipped_suite_pins_its_tasks_as_they_are(name):
    """The families' tests compare the list with the generators. See "Changing a family" in docs/families.md."""
    suite, listed = read_suite(shipped_suites()[name]), pinned_tasks()
    tasks = [listed[f"{it.family}-{it.workload}-{it.seed}"] for it in suite.sources]
    assert suite.version
    assert (suite.digest, suite.budget_usd) == (digest_of(tasks), budget_of(tasks))


def test_full_has_everything_and_holds_the_other_suites():
    smoke, nightly, full = (set(read_suite(shipped_suites()[name]).sources) for name in ("smoke", "nightly", "full"))
    assert full == {Instance(*parts) for parts in product(GENERATED, Workload, (1, 2, 3))}
    assert smoke | nightly < full
    assert {it.family for it in nightly} == set(GENERATED)
    assert {it.workload for it in smoke} == set(Workload)


def test_smoke_needs_no_package_or_program(load):
    environments = {task.spec.environment for task in load("smoke", workloads=[Workload.HIGH]).tasks}
    assert [(it.packages, it.programs) for it in environments] == [((), ())]


def test_a_pin_holds_the_sum_of_the_budgets_and_a_family_takes_the_files_defaults(load, pinned):
    loaded = load(pinned)
    assert [task.id for task in loaded.tasks] == [
        "kv-store-low-3",
        "kv-store-medium-3",
        "operations-low-3",
        "split-bill",
    ]
    total = sum(task.spec.budget.usd for task in loaded.tasks)
    assert tomllib.loads(pinned.read_text())["budget_usd"] == pytest.approx(total)
    assert (loaded.suites[0].version, loaded.suites[0].standing) == (4, Standing.AS_PINNED)


@pytest.mark.parametrize(
    ("more", "standing"),
    [
        ({"workloads": [Workload.LOW]}, Standing.PART),
        ({"seeds": [9]}, Standing.OTHER_SEEDS),
        ({"seeds": [3], "workloads": [Workload.LOW, Workload.MEDIUM]}, Standing.AS_PINNED),
    ],
)
def test_a_selection_from_a_suite_is_not_taken_for_the_suite(load, pinned, more, standing):
    notes = []
    assert load(pinned, note=notes.append, **more).suites[0].standing is standing
    assert not notes


def test_an_edited_check_is_warned_of_and_stands_in_the_run_and_its_report(milepost, quick_sandbox, tmp_path):
    folder = copy_split_bill(tmp_path / "ours/one")
    (path := tmp_path / "ours.toml").write_text(text := 'schema_version = 1\nversion = 2\nfolders = ["ours"]\n')
    path.write_text(text + milepost("task", "pin", path).stdout)
    check = next(folder.glob("milestones/*/checks/*.py"))
    check.write_text(check.read_text() + "# stricter\n")
    run = milepost("run", path, "--agent", "reference", "--sandbox", quick_sandbox, "--out", tmp_path / "run")
    assert "the suite ours is not as its file pins it" in run.stderr
    (suite,) = json.loads((tmp_path / "run/run.json").read_text())["suites"]
    assert (suite["name"], suite["version"], suite["standing"]) == ("ours", 2, "changed")
    milepost("report", tmp_path / "run", "--out", tmp_path / "report")
    assert "changed since it was pinned" in (tmp_path / "report/index.html").read_text()


def test_a_digest_that_was_cut_short_is_named(load, pinned):
    pinned.write_text('digest = "sha256:12ab"\n' + OURS)
    with pytest.raises(InputError, match=r"ours.toml: digest: .* `milepost task pin`"):
        load(pinned)
