"""What holds of every family."""

import re
import tomllib
from pathlib import Path

import pytest

from milepost.harness.tasks.load import load_task
from milepost.records.record import Workload
from milepost.records.workspaces.store import Store
from milepost.tasks import FAMILIES, load_family
from milepost.tasks.kit.seeds import salt
from milepost.tasks.kit.task_file import CANARY
from support.families import GENERATED
from support.pinned_tasks import pinned_tasks

CARDS = Path(__file__).resolve().parents[2] / "docs/families"
DIMENSIONS = {"programming", "judgment", "planning", "tool use", "state keeping", "error recovery", "security"}
DIMENSIONS |= {"vision", "coordination"}
MILESTONES = {Workload.LOW: (2, 3), Workload.MEDIUM: (4, 6), Workload.HIGH: (8, 12), Workload.EXTREME: (15, 30)}
DEEP = {Workload.LOW: (2, 3), Workload.MEDIUM: (4, 6), Workload.HIGH: (7, 12), Workload.EXTREME: (10, 30)}
FEWER_AND_HARDER = ("proof", "kernel")
NEEDS_PACKAGES = ("config-review", "proof", "kernel")  # which Docker builds in, and the host may lack
SUITE_SEEDS = {family: 1 + at % 3 for at, family in enumerate(GENERATED)}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def visible(files):
    return b"".join(data for path, data in files.items() if path != "task.toml" and "/checks/" not in path)


@pytest.fixture
def _no_sums_of_floats(monkeypatch):
    """Python 3.12 changed how `sum` rounds them, so a generator must use `math.fsum`."""

    def exact_sum(*arguments, usual=sum, **start):
        total = usual(*arguments, **start)
        assert not isinstance(total, float)
        return total

    monkeypatch.setattr("builtins.sum", exact_sum)


@pytest.mark.usefixtures("_no_sums_of_floats")
@pytest.mark.parametrize("family", GENERATED)
def test_a_family_describes_itself_and_gives_the_pinned_bytes(family, tmp_path):
    seed, sizes = SUITE_SEEDS[family], []
    for workload, (least, most) in (DEEP if family in FEWER_AND_HARDER else MILESTONES).items():
        load_family(family).generate(workload, seed, tmp_path / workload)
        loaded = load_task(tmp_path / workload, Store(tmp_path / "objects"))
        assert loaded.digest == pinned_tasks()[loaded.id].digest, 'see "Changing a family" in docs/families.md'
        files = contents(tmp_path / workload)
        task = tomllib.loads(files["task.toml"].decode())
        assert (task["id"], task["workload"]) == (f"{family}-{workload}-{seed}", workload)
        assert least <= len(task["milestones"]) <= most
        assert set() < set(task["dimensions"]) == set(load_family(family).DIMENSIONS) <= DIMENSIONS
        assert task["figures"]
        assert min(task["scale"][measure] for measure in ("repositories", "lines", "interfaces")) > 0
        for milestone in task["milestones"]:
            assert f"milestones/{milestone['id']}/hint.md" in files
            assert all(check.keys() >= {"layer", "concern", "requirement"} for check in milestone["checks"])
        assert CANARY.encode() in files["task.toml"]
        assert CANARY.encode() in files["workspace/README.md"]
        assert salt(family, workload, seed).encode() not in visible(files)
        sizes.append(task["scale"]["lines"])
    assert sizes == sorted(set(sizes))


@pytest.mark.parametrize("family", GENERATED)
def test_a_family_hides_its_seed(family, tmp_path):
    load_family(family).generate(Workload.LOW, seed := 918273645, tmp_path / "task")
    assert str(seed).encode() not in visible(contents(tmp_path / "task"))


@pytest.mark.parametrize(
    ("family", "fixture"),
    [(it, "docker_engine" if it in NEEDS_PACKAGES else "bubblewrap") for it in GENERATED],
)
def test_a_familys_lowest_workload_is_valid(family, fixture, milepost, request):
    """`make validate` covers the rest."""
    sandbox = request.getfixturevalue(fixture)
    options = ["--workload", "low", "--seed", 7_654_321, "--repeats", 1, "--jobs", 1, "--sandbox", sandbox]
    result = milepost("task", "validate", family, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith(" 0 failed, 0 untested\n")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_familys_card_has_its_dial_shortcuts_and_blind_trials(family):
    headings = re.findall(r"^## (.*)", (CARDS / f"{family}.md").read_text("utf-8"), re.MULTILINE)
    assert {"What it measures", "The dial", "The checks", "Blind trials", "Known shortcuts", "The budget"} <= {
        *headings
    }
    assert f"(families/{family}.md)" in CARDS.with_suffix(".md").read_text("utf-8")
