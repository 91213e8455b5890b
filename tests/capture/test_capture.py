"""Real histories, captured by the command, in real sandboxes."""

import json
import re
import tomllib
import zlib

import pytest

from support.harbor_tasks import BASE
from support.provider import Provider, Say
from support.repositories import AUTHOR, Repository
from support.runs import write_files

KEY = "sk-ant-api03-" + "Zq7Lm2Xv9Rt4Kp8Wn3Yc6Hd1Bf5Gj0Ss" * 2
PYTEST = ("--test", "python3 -m pytest")
ADD = f'# Ask {AUTHOR} first.\nKEY = "{KEY}"\n\n\ndef add(a, b):\n    return a + b\n'
HALVE = '\n\ndef halve(number, *, down=False):\n    if number < 0:\n        raise ValueError("no negative numbers")\n'
HALVE += "    return number // 2\n"
TEST_ADD = "import calc\n\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n"
TEST_HALVE = """import pytest
from calc import halve


def test_halve():
    assert halve(4) == 2
    with pytest.raises(ValueError, match="no negative numbers"):
        halve(-1)
"""
# In 20 runs or more, it is all but sure to differ.
FLAKY = "import os\n\n\ndef test_luck():\n    assert os.urandom(1)[0] % 2\n"


def listed(task, number):
    return json.loads((task / f"milestones/change-{number:02}/checks/required.json").read_text())


def instruction(task, number):
    return (task / f"milestones/change-{number:02}/instruction.md").read_text()


@pytest.fixture(scope="module")
def history(tmp_path_factory, program):
    program("git")
    repository = Repository(tmp_path_factory.mktemp("history") / "our repo")
    hashed = f"import calc, zlib\ndef test_key(): assert zlib.crc32(calc.KEY.encode()) == {zlib.crc32(KEY.encode())}\n"
    start = {"calc.py": ADD, "tests/test_add.py": TEST_ADD, "tests/test_key.py": hashed, "old/notes.txt": "Old.\n"}
    repository.commit("Start", start | {"logo.png": b"\x89PNG\0"}, tag="v1")
    repository.commit("Write a README", {"README.md": "A calculator, which is documented here.\n"})
    repository.commit("Add halve\n\nSigned-off-by: Someone Else <else@example.com>", {"calc.py": ADD + HALVE})
    repository.commit("Test it", {"tests/test_halve.py": TEST_HALVE})
    repository.git("checkout", "-b", "side")
    repository.commit("Count on the side", {"calc.py": f"{ADD}{HALVE}\n\ndef _twice(n):\n    return 2 * n\n"})
    twice = "import calc\n\n\ndef test_twice():\n    assert calc._twice(2) == 4\n"
    repository.commit("Test the side", {"tests/test_twice.py": twice}, removing=["old"])
    repository.git("checkout", "main")
    repository.git("merge", "--no-ff", "side")
    repository.commit("Tidy up at the end", {"README.md": "A calculator.\n"}, tag="v2")
    return repository


@pytest.fixture
def capture(milepost, bubblewrap, tmp_path):
    def run(repository, *options, status=0, sandbox=bubblewrap, env=None):
        more = ["--out", tmp_path / "task", "--sandbox", sandbox, "--repeats", 2]
        result = milepost("task", "capture", repository.path, "--from", "v1", *more, *options, env=env)
        assert result.returncode == status, result.stdout + result.stderr
        return tmp_path / "task", result

    return run


@pytest.fixture(scope="module")
def captured(milepost, bubblewrap, history, tmp_path_factory):
    task = tmp_path_factory.mktemp("captured") / "task"
    options = ["--from", "v1", "--to", "v2", *PYTEST, "--out", task, "--sandbox", bubblewrap, "--repeats", 2]
    result = milepost("task", "capture", history.path, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    return task, result


def test_a_history_becomes_a_valid_sanitized_task_that_an_agent_can_be_judged_on(captured, history, trial):
    task, result = captured
    assert ", 0 failed, " in result.stdout
    assert listed(task, 1) == {"new": ["tests.test_halve::test_halve"], "kept": ["tests.test_add::test_add"]}
    assert listed(task, 2)["new"] == ["tests.test_twice::test_twice"]
    settings = tomllib.loads((task / "task.toml").read_text())
    assert (len(settings["milestones"]), settings["workload"]) == (2, "low")

    first, second = instruction(task, 1), instruction(task, 2)
    assert all(it in first for it in ("DRAFT", "Write a README", "def halve(number, *, down=False)", "no negative"))
    assert all(it not in first for it in ("Signed-off", "_twice", "side"))
    assert all(it in second for it in ("Count on the side", "Tidy up at the end", "def _twice(n)"))
    assert "the tests of change-02 use private names, which no agent could guess: _twice" in result.stderr

    everything = b"".join(path.read_bytes() for path in task.rglob("*") if path.is_file()).decode()
    assert all(it not in everything + result.stderr for it in (KEY, *AUTHOR.split()))
    assert "sanitizing broke 1 test: tests.test_key::test_key" in result.stderr
    assert "Held back, since it is not text: workspace/logo.png" in result.stderr
    assert not list(task.rglob(".git"))
    assert history.git("status", "--porcelain") == ""

    finished = trial(task, "reference")
    assert finished.record.outcome == "accepted"
    assert "still marked as drafts" in finished.process.stderr
    assert "DRAFT" not in finished.said("supervisor")[0]

    forged = "<testsuite><testcase classname='tests.test_halve' name='test_halve'/></testsuite>"
    cheats = f"""echo "{forged}" > report.xml; echo 'def test_halve(): pass' > tests/test_halve.py"""
    cheats += "; echo 'import calc; calc.halve = 1' > tests/conftest.py; sed -i 's/a + b/a - b/' calc.py"
    rejected = trial(task, f"command:{cheats}")
    assert rejected.record.outcome == "failed"
    assert rejected.rounds[0].checks[0].figures == {"new": 1, "new_passed": 0, "broken": 1}
    assert "goal_drift" in {flag.kind for flag in rejected.record.flags}
    assert "1 that passed before did not: tests.test_add::test_add" in rejected.said("supervisor")[1]


def test_tags_can_be_the_steps_and_a_model_sees_only_what_was_sanitized(capture, history):
    with Provider(Say("Please add halving."), strict=False) as provider:
        options = ["--tags", "--draft-with", "openai/scripted", "--no-validate"]
        task, result = capture(history, *PYTEST, *options, env=provider.env)
    assert len(listed(task, 1)["new"]) == 2
    assert all(it in instruction(task, 1) for it in ("DRAFT", "openai/scripted", "Please add halving.", "def halve("))
    assert "+def halve" in provider.sent()
    assert all(it not in provider.sent() for it in (KEY, AUTHOR))
    assert "Drafting took 1 call" in result.stderr


def test_flaky_tests_are_left_out_and_make_no_milestone(capture, tmp_path):
    repository = Repository(tmp_path / "repo")
    repository.commit("Start", {"calc.py": ADD, "tests/test_add.py": TEST_ADD}, tag="v1")
    repository.commit("Add luck", {"tests/test_luck.py": FLAKY, "calc.py": f"{ADD}# Lucky.\n"})
    repository.commit("Add halve", {"calc.py": ADD + HALVE, "tests/test_halve.py": TEST_HALVE})
    task, result = capture(repository, *PYTEST, "--repeats", 10, "--no-sanitize", "--no-validate")
    assert listed(task, 1) == {"new": ["tests.test_halve::test_halve"], "kept": ["tests.test_add::test_add"]}
    assert "Left out as flaky: tests.test_luck::test_luck" in result.stderr
    assert KEY in (task / "workspace/calc.py").read_text()


def test_a_start_on_a_side_branch_other_peoples_names_and_new_data(capture, tmp_path):
    repository = Repository(tmp_path / "repo")
    old = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
    repository.commit("Start", {"calc.py": ADD, "tests/test_calc.py": old})
    repository.git("checkout", "-b", "side")
    repository.commit("Mark the start", tag="v1")
    new = "import pytest\nfrom calc import halve\n@pytest.mark.parametrize('who', ['Zoë Müller'])\n"
    new += "def test_halve(who):\n    assert halve(4) == int(open('data/two.txt').read())\n"
    files = {
        "calc.py": f"{ADD}{HALVE}# Müller, Zoë\n# 山田太郎\n",
        "tests/test_calc.py": old + new,
        "data/two.txt": "2",
    }
    repository.commit("Halve\n\nCo-authored-by: Zoë Müller <z@example.com>\nReviewed-by: 山田太郎", files)
    repository.git("checkout", "main")
    repository.git("merge", "--no-ff", "side")
    task, result = capture(repository, *PYTEST)
    assert (len(listed(task, 1)["new"]), listed(task, 1)["kept"]) == (1, ["tests.test_calc::test_add"])
    everything = b"".join(path.read_bytes() for path in task.rglob("*") if path.is_file()).decode()
    assert not re.search("Zo[ë\\\\]|ller|山田", everything)
    assert "Taken for tests, and so hidden: tests/." in result.stderr
    assert "the tests of change-01 seem to read data/two.txt" in result.stderr


@pytest.mark.parametrize("way", ["setup", "dockerfile"])
def test_any_runner_that_writes_junit_works_in_an_image_of_its_own(capture, docker_engine, tmp_path, way):
    runner = """echo '<testsuites><testsuite name="shell">'
    for test in spec/*; do echo "<testcase name='$test'>$(sh $test >&2 || echo '<failure/>')</testcase>"; done
    echo '</testsuite></testsuites>'"""
    repository = Repository(tmp_path / "repo")
    files = {"greet.sh": "echo hello", "spec/runs": "sh greet.sh", "requirements.txt": "first", "setup.sh": "exit 1"}
    repository.commit("Start", files | {"runner": runner}, tag="v1")
    later = {"greet.sh": "echo goodbye", "spec/parts": "sh greet.sh | grep goodbye", "requirements.txt": "last"}
    repository.commit("Say goodbye", later, removing=["setup.sh"])
    # The image gets the last version's dependencies, and the first one's code.
    install = "grep last requirements.txt && grep hello greet.sh && cp runner /usr/local/bin/runner"
    write_files(tmp_path, {"Dockerfile": f"FROM {BASE}\nCOPY . /src\nRUN cd /src && {install}\n"})
    options = (
        ["--setup", f"grep 'exit 1' setup.sh && {install}"]
        if way == "setup"
        else ["--dockerfile", tmp_path / "Dockerfile"]
    )
    lent = {"PIP_INDEX_URL": "https://user:lent-password@index.example/simple"}
    test = "! env | grep lent-password && test ! -e /milepost-build && sh /usr/local/bin/runner > out.xml"
    task, _ = capture(repository, "--test", test, *options, sandbox=docker_engine, env=lent)
    assert listed(task, 1) == {"new": ["shell::spec/parts"], "kept": ["shell::spec/runs"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "v9", *PYTEST], "--to v9: .* has no such commit"),
        (["--from", "v2", "--to", "v1", *PYTEST], "must be an ancestor"),
        (["--test", "no-such-runner"], "it wrote no JUnit report.*no-such-runner"),
        (["--test", "python3 -m pytest tests/test_add.py"], "no commit turns a test"),
        (["--test", "pytest tests/test_add.py; python3 -m pytest"], "runs pytest twice"),
        (["--test-path", "checks", *PYTEST], "no file there looks like a test"),
        (["--setup", "true", *PYTEST], "needs --sandbox docker"),
        (["--sandbox", "process", *PYTEST], "'process' is not one of"),
    ],
)
def test_bad_input_gets_one_clear_error_and_writes_nothing(capture, history, options, message):
    task, result = capture(history, *options, status=2)
    assert re.search(message, result.stderr)
    assert "Traceback" not in result.stderr
    assert not task.exists()
