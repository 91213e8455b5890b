"""`task validate` passes a sound task, and catches each way of being unsound."""

import pytest

from support.runs import SPLIT_BILL, command_check, file_milestone, make_task

LONG = "a text long enough to be no accident"


@pytest.fixture
def validate(milepost, quick_sandbox):
    def run(target, *more, sandbox=quick_sandbox):
        result = milepost("task", "validate", target, "--sandbox", sandbox, *more)
        failures = [line for line in result.stdout.splitlines() if line.startswith("  FAILED")]
        assert result.returncode == bool(failures), result.stderr
        assert "  ok " in result.stdout
        return failures

    return run


def test_the_sample_is_valid(validate):
    assert validate(SPLIT_BILL) == []


def test_a_new_task_is_valid_as_it_comes(validate, milepost, tmp_path):
    assert milepost("task", "new", tmp_path / "My Task").returncode == 0
    assert 'id = "my-task"' in (tmp_path / "My Task/task.toml").read_text()
    assert validate(tmp_path / "My Task", "--repeats", 1) == []


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"milestones/a/solution/wrong": ""}, "a: the reference passes (rejected by a/check"),
        ({"workspace/a": ""}, "a: doing nothing fails (it passed"),
        ({"milestones/a/near-misses/fine/a": ""}, "the near miss 'fine' fails (it passed"),
        ({"milestones/a/alternatives/other/a": ""}, "the alternative 'other' passes (at b, rejected by b/check"),
        ({"milestones/b/shortcuts/cheap/solve.sh": "touch b"}, "the shortcut 'cheap' fails (it passed every"),
        ({"milestones/a/shortcuts/cheap/a": ""}, "it passed every milestone that it tried"),
        ({"milestones/b/solution/b": "", "milestones/b/solution/extra": ""}, "extra, outside allowed_paths"),
        (
            {"milestones/b/solution/b": LONG, "workspace/old/b.bak": LONG},
            "solution/b can be read in workspace/old/b.bak",
        ),
        (
            {"milestones/a/hint.md": LONG, "milestones/b/reveal/n": f"# {LONG}"},
            "hint.md can be read in milestones/b/reveal/n",
        ),
        ({"workspace/TODO": "Do the job\ncalled b."}, "b/instruction.md can be read in workspace/TODO"),
        ({"workspace/config": "SEED = 77"}, "the seed is in workspace/config"),
    ],
)
def test_an_unsound_task_is_caught(validate, tmp_path, files, words):
    task = make_task(tmp_path, [file_milestone("a"), file_milestone("b", allowed_paths=["b"])], files, seed=77)
    assert any(words in line for line in validate(task, "--repeats", 1))


def test_a_check_that_the_agent_can_read_is_caught(validate, tmp_path):
    script = f"test -f a # {LONG}"
    milestone = {"id": "a", "checks": [command_check('sh "$MILEPOST_CHECKS/c.sh"')]}
    (failure,) = validate(make_task(tmp_path, [milestone], {"milestones/a/checks/c.sh": script, "workspace/t": script}))
    assert "checks/c.sh can be read in workspace/t" in failure


def test_runs_that_disagree_are_caught(validate, tmp_path):
    flaky = command_check(f"test -f a && mkdir {tmp_path}/once")
    (failure,) = validate(make_task(tmp_path / "t", [{"id": "a", "checks": [flaky]}]), sandbox="process")
    assert "3 runs disagree" in failure


def test_a_shipped_family_may_not_go_without_wrong_solutions(validate, tmp_path):
    failures = validate(make_task(tmp_path, [file_milestone("a")], family="kv-store", workload="low"), "--repeats", 1)
    assert [line.rpartition("no ")[2] for line in failures] == [
        "near-misses folder)",
        "alternatives folder)",
        "shortcuts folder)",
    ]
