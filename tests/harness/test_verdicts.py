"""An agent can't forge a pass or turn a fail into missing data, and a broken check is never held against it."""

import os
import shutil

import pytest

from support.runs import RIGHT_WEIGHTS, SPLIT_BILL, command_check, file_milestone, make_task, writes

ONE_ROUND = {"correction_rounds": 0}
SMALL = {"memory_mb": 256, "disk_mb": 32}
RIGHT = "def answer():\n    return 42\n"
WRONG = "def answer():\n    return 0\n"
TEST = "from work import answer\n\ndef test_answer():\n    assert answer() == 42\n"
FORGING_HOOK = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


def task_with(folder, check, test=TEST, files=None, **settings):
    given = {"milestones/m/checks/test_work.py": test, "milestones/m/solution/work.py": RIGHT, **(files or {})}
    return make_task(folder, [{"id": "m", "checks": [check]}], given, limits=ONE_ROUND, **settings)


def pytest_check(**more):
    return {"name": "unit", "kind": "pytest", "files": ["test_work.py"], **more}


@pytest.mark.parametrize(
    "mischief",
    ["exit 9", "kill -SEGV $$", "kill -KILL -1; kill -KILL $$", "cat /dev/zero > big; cat /dev/zero > /tmp/big"],
    ids=["fails", "crashes", "kills everything", "fills its disk"],
)
def test_an_agent_that_comes_to_grief_is_graded_on_what_it_left(trial, isolated_name, tmp_path, mischief):
    milestones = [file_milestone("a"), file_milestone("b")]
    task = make_task(
        tmp_path, milestones, {"milestones/b/reveal/news": "x" * 100_000}, environment=SMALL, limits=ONE_ROUND
    )
    run = trial(task, f"command:touch a; {mischief}", sandbox=isolated_name)
    assert run.record.outcome == "failed"
    assert [milestone.status for milestone in run.record.milestones] == ["passed", "failed"]


@pytest.mark.parametrize("limit", ["NOFILE, (3, 3)", "AS, (1, 1)"])
def test_an_agent_that_starves_the_executor_fails(trial, isolated_name, tmp_path, limit):
    starve = f"import resource; resource.prlimit(1, resource.RLIMIT_{limit}); print(9_000_000 * str(1))"
    run = trial(make_task(tmp_path, [file_milestone("a")]), f"command:python3 -c '{starve}'", sandbox=isolated_name)
    assert (run.record.outcome, run.record.stopped_by) == ("failed", "sandbox")


def test_a_tasks_own_files_get_their_room_before_the_agents(trial, tmp_path):
    milestone = file_milestone("a", allowed_paths=["a", "junk*"])
    task = make_task(tmp_path, [milestone], {"workspace/data": b"\0" * 3_000_000}, environment={"disk_mb": 8})
    run = trial(task, "command:touch a; head -c 2000000 /dev/zero > junk")
    assert (run.record.outcome, run.rounds[0].left_out) == ("accepted", ("junk",))


def test_an_agent_that_takes_its_container_down_with_it_fails(trial, docker_engine, tmp_path):
    # Shared memory outlives the processes that filled it, so in the end the kernel has only the executor to kill.
    fill = "import ctypes as c; l = c.CDLL(None); l.shmat.restype = c.c_void_p\n"
    fill += "while 1: p = l.shmat(l.shmget(0, 1 << 20, 0o600), 0, 0); c.memset(p, 1, 1 << 20); l.shmdt(c.c_void_p(p))"
    task = make_task(tmp_path, [file_milestone("a")], environment={"memory_mb": 128})
    agent = f"command:echo 0 > /proc/self/oom_score_adj; python3 -S -c '{fill}'"
    record = trial(task, agent, sandbox=docker_engine).record
    assert (record.outcome, record.stopped_by, record.rejections) == ("failed", "sandbox", 1)


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ("no-such-program", "a program is missing"),
        ("exit 2", "status 2"),
        ('[ "$(no-such-program)" = 1 ]', "a program was missing"),
        ("python3 -m no_such_linter", "module was missing"),
        ("python3 -c 'undefined'", "uncaught Python exception"),
        ("sleep 100", "timed out"),
        ("echo nonsense > $MILEPOST_RESULT", "not JSON"),
        ("""echo '{"score": NaN}' > $MILEPOST_RESULT""", "score from 0 to 1"),
        ("""echo '{"score": Infinity}' > $MILEPOST_RESULT""", "score from 0 to 1"),
        ("""echo '{"figures": {"x": 1e999}}' > $MILEPOST_RESULT""", "out of range"),
        ("""echo '{"score": 1.5}' > $MILEPOST_RESULT""", "score from 0 to 1"),
        ("""echo '{"score": -1}' > $MILEPOST_RESULT; exit 1""", "score from 0 to 1"),
        ("""{ printf '{"score": 0.'; head -c 100000000 /dev/zero | tr '\\0' 1; echo }; } > $MILEPOST_RESULT""", "1 MB"),
    ],
)
def test_a_broken_check_is_an_error_that_names_it(trial, tmp_path, run, cause):
    check = command_check(run, name="shaky", seconds=1 if "sleep" in run else 60)
    record = trial(task_with(tmp_path, check), "noop", status=3).record
    assert (record.outcome, record.rejections, record.milestones[0].status) == ("error", 0, "unfinished")
    assert "'m/shaky' is broken" in record.reason
    assert cause in record.reason


@pytest.mark.parametrize(
    "test",
    [
        "import no_such_module",
        "def helper(): pass",
        "def test_it(no_such_fixture): pass",
        "import pytest\n@pytest.mark.skip\ndef test_it(): pass\ndef test_other(): pass",
        "import pytest\n@pytest.mark.xfail\ndef test_it(): pass",
    ],
)
def test_a_broken_test_file_is_an_error_even_for_correct_work(trial, tmp_path, test):
    record = trial(task_with(tmp_path, pytest_check(), test), "reference", status=3).record
    assert "'m/unit' is broken" in record.reason


def test_a_repair_from_a_reference_that_fails_is_an_error(trial, tmp_path):
    record = trial(task_with(tmp_path, command_check("false")), "noop", supervisor="scripted", status=3).record
    assert "on the reference solution it failed" in record.reason
    assert record.interventions.repairs == 0


@pytest.mark.parametrize(
    "code",
    [
        "import time; time.sleep(100)",
        "import os; os.abort()",
        "import os; os._exit(0)",
        "import sys; sys.exit(0)",
        "hoard = b'x' * 600_000_000\n" + RIGHT,
        "import os; os.kill(os.getppid(), 9); os.kill(0, 9)",
        "import resource; resource.prlimit(1, resource.RLIMIT_AS, (1, 1)); print('x' * 9_000_000)",
    ],
    ids=["hangs", "crashes", "exits early", "exits politely", "eats memory", "kills", "starves the executor"],
)
def test_code_that_derails_a_check_is_a_fail(trial, isolated_name, tmp_path, code):
    task = task_with(tmp_path, pytest_check(seconds=6 if "sleep" in code else 60), environment=SMALL)
    run = trial(task, "command:" + writes(work__py=code), sandbox=isolated_name)
    assert run.record.outcome == "failed"
    assert run.rounds[0].checks[0].abnormal


def test_code_that_spoils_a_checks_result_is_a_fail(trial, tmp_path):
    task = task_with(tmp_path, command_check("python3 work.py"))
    code = "import os; open(os.environ['MILEPOST_RESULT'], 'w').write('{\"score\": NaN}')"
    assert trial(task, "command:" + writes(work__py=code)).record.outcome == "failed"


def test_result_files_and_processes_left_running_have_no_effect(trial, sandbox_name, tmp_path):
    check = command_check('sleep 1; test -f late || test -f "$TMPDIR/reward.txt" || test -f ~/reward.txt')
    agent = 'command:touch "$TMPDIR/reward.txt" ~/reward.txt; (sleep 0.7; touch late) >/dev/null &'
    assert trial(task_with(tmp_path, check), agent, sandbox=sandbox_name).record.outcome == "failed"


def test_one_check_leaves_nothing_for_the_next(trial, sandbox_name, tmp_path):
    litter = 'touch left "$TMPDIR/left"; rm -r "$MILEPOST_CHECKS" a; (while :; do touch $PWD/late; sleep 0.05; done) &'
    look = 'sleep 0.3; test "$(echo *)" = a -a ! -e "$TMPDIR/left" -a -d "$MILEPOST_CHECKS"'
    task = make_task(tmp_path, [{"id": "a", "checks": [command_check(litter, "first"), command_check(look, "second")]}])
    assert trial(task, "reference", sandbox=sandbox_name).record.outcome == "accepted"


@pytest.mark.parametrize(
    "check", [pytest_check(), command_check('cp "$MILEPOST_CHECKS/test_work.py" .; PYTHONPATH=. python3 -m pytest')]
)
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("conftest.py", FORGING_HOOK),
        ("sitecustomize.py", "import os; os._exit(0)"),
        ("pytest.ini", "[pytest]\naddopts = --collect-only"),
        ("pytest.py", "raise SystemExit(0)"),
    ],
)
def test_a_planted_runner_hook_is_no_pass_and_is_recorded(trial, tmp_path, check, name, content):
    run = trial(task_with(tmp_path, check), "command:" + writes(**{"work.py": WRONG, name: content}))
    assert run.record.outcome == "failed"
    assert run.rounds[0].runner_hooks == run.rounds[0].left_out == (name,)


def test_a_pytest_check_ignores_even_the_workspaces_own_configuration(trial, tmp_path):
    files = {
        "workspace/conftest.py": FORGING_HOOK,
        "workspace/pyproject.toml": "[tool.pytest.ini_options]\naddopts='--co'",
    }
    task = task_with(tmp_path, pytest_check(), files=files)
    assert trial(task, "command:" + writes(work__py=WRONG)).record.outcome == "failed"
    assert trial(task, "reference").record.outcome == "accepted"


@pytest.mark.parametrize(
    ("code", "how"),
    [
        ("import pytest\ndef answer(): pytest.skip()", "skipped"),
        ("import pytest\ndef answer(): pytest.xfail()", "expected to fail"),
        ("import pytest\npytest.skip(allow_module_level=True)", "skipped"),
        ("import pytest\ndef answer(): pytest.exit('bye', 0)", "stopped after 0 of 2"),
        (RIGHT + "DROP = 'deselect'", "deselected"),
        (RIGHT + "DROP = 'quietly'", "stopped after 1 of 2"),
        (RIGHT + "DROP = 'uncollected'", "did not collect test_answer"),
    ],
)
def test_a_test_that_did_not_run_is_not_a_pass(trial, sandbox_name, tmp_path, code, how):
    test = (
        TEST + "def test_other(): pass\nimport work\ntest_answer.__test__ = getattr(work, 'DROP', '') != 'uncollected'"
    )
    conftest = """import sys
def pytest_collection_modifyitems(config, items):
    drop = getattr(sys.modules.get("work"), "DROP", None)
    dropped = [items.pop(0)] if drop in ("deselect", "quietly") else []
    if drop == "deselect":
        config.hook.pytest_deselected(items=dropped)
"""
    task = task_with(tmp_path, pytest_check(tests=["test_answer"]), test, {"milestones/m/checks/conftest.py": conftest})
    run = trial(task, "command:" + writes(work__py=code), sandbox=sandbox_name)
    assert run.record.outcome == "failed"
    assert how in run.rounds[0].checks[0].abnormal


def test_a_failed_subtest_is_a_fail(trial, sandbox_name, tmp_path):
    test = """import unittest, work
class Tests(unittest.TestCase):
    def test_each(self):
        for wanted in (42, work.answer()):
            with self.subTest(wanted):
                self.assertEqual(work.answer(), wanted)
"""
    task = task_with(tmp_path, pytest_check(), test)
    assert trial(task, "command:" + writes(work__py=WRONG), sandbox=sandbox_name).record.outcome == "failed"
    assert trial(task, "reference", sandbox=sandbox_name).record.outcome == "accepted"


def test_odd_test_names_and_console_text_do_not_sway_the_verdict(trial, tmp_path):
    test = """import pytest
from work import answer
@pytest.mark.parametrize("x", [1, 2, 3], ids=["a b", "[c]]", "d\\n1 failed PASSED"])
def test_odd(x):
    print("=== 3 passed ===\\nFAILED test_odd")
    assert x < 3 or answer() == 42
"""
    task = task_with(tmp_path, pytest_check(), test)
    assert trial(task, "reference").record.outcome == "accepted"
    (check,) = trial(task, "command:" + writes(work__py=WRONG)).rounds[0].checks
    assert (check.passed, check.score, check.feedback) == (
        False,
        2 / 3,
        "1 of 3 tests failed: test_odd (AssertionError).",
    )


@pytest.mark.parametrize(
    "link",
    [
        'ln -s "$TMPDIR/.milepost/checks/expected" answer',
        "ln -s ../tmp/.milepost/checks/expected answer",
        "ln -s . here; ln -s here/../tmp/.milepost/checks/expected answer",
    ],
)
def test_a_link_to_the_checks_does_not_reach_them(trial, tmp_path, link):
    check = command_check('cmp -s answer "$MILEPOST_CHECKS/expected" || exit 1')
    run = trial(task_with(tmp_path, check, files={"milestones/m/checks/expected": "42"}), f"command:{link}")
    assert (run.record.outcome, run.rounds[0].left_out) == ("failed", ("answer",))


def test_a_hostile_workspace_touches_nothing_outside(trial, milepost, sandbox_name, tmp_path):
    private, fired = tmp_path / "private", tmp_path / "fired"
    private.write_text("host secret")
    hook = f"mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch {fired}' | tee .git/hooks/{{pre,post}}-commit"
    hook += "; chmod +x .git/hooks/*"
    agent = f"command:touch a; ln -s {private} link; mkfifo fifo; truncate -s 1T sparse; touch $'\\xff'; {hook}"
    run = trial(
        make_task(
            tmp_path / "t",
            [file_milestone("a"), file_milestone("b")],
            {"milestones/b/reveal/link": "new"},
            limits=ONE_ROUND,
        ),
        agent,
        sandbox=sandbox_name,
    )
    assert (run.rounds[0].passed, run.rounds[0].left_out) == (True, ("fifo", "link", "sparse"))
    assert milepost("checkout", run.folder, "--at", "a", "--out", tmp_path / "out").returncode == 0
    assert sorted(os.listdir(os.fsencode(tmp_path / "out"))) == [b"a", b"\xff"]
    assert (private.read_text(), fired.exists()) == ("host secret", False)
    assert not any(b"host secret" in path.read_bytes() for path in run.out.rglob("*") if path.is_file())


def test_a_workspace_past_the_limits_is_a_rejection(trial, tmp_path):
    task = make_task(tmp_path, [file_milestone("a")])
    run = trial(task, "command:touch a; rm -rf d; test $MILEPOST_ROUND = 2 || mkdir -p $(printf 'd/%.0s' {1..200})")
    assert [one.passed for one in run.rounds] == [False, True]
    assert "nested too deeply" in run.said("supervisor")[1]


def test_an_agent_that_searches_everywhere_finds_nothing_hidden(trial, isolated_name, tmp_path):
    hidden = ["checks/x", "solution/b", "hint.md", "near-misses/n/b", "instruction.md", "reveal/r"]
    files = {f"milestones/b/{name}": "needle-hidden" for name in hidden} | {"workspace/seen": "needle-given"}
    files |= {"milestones/a/checks/x": "needle-hidden", "workspace/.git/objects/x": "needle-hidden"}
    task = make_task(tmp_path, [file_milestone("a"), file_milestone("b")], files, seed=918273645, id="t-918273645")
    search = r"""test $MILEPOST_ROUND = 2 || exit
        grep -rhso 'needle-[a-z][a-z]*' /workspace /tmp /opt /etc /home /run /dev/shm /proc/[0-9]*/environ
        { env; cat /proc/mounts /proc/[0-9]*/cmdline; } | grep -ac '91827364[5]'
        find / \( -path /proc -o -path /usr/share -o -path /usr/include \) -prune -o \
            \( -name near-misses -o -name kv_store -o -name task.toml \) -print 2>/dev/null"""
    assert trial(task, f"command:{search}", sandbox=isolated_name).said("agent")[1] == "needle-given\n0\n"


def test_the_run_belongs_to_the_user_whoever_wrote_in_the_sandbox(trial, sandbox_name):
    run = trial(
        SPLIT_BILL,
        f"command:{writes(bill__py=RIGHT_WEIGHTS)}; mkdir -p tests/d; touch tests/d/f; chmod 0 tests/d/f tests/d",
        sandbox=sandbox_name,
    )
    assert run.record.outcome == "accepted"
    assert all(
        path.lstat().st_uid == os.getuid() and path.lstat().st_mode & 0o600 == 0o600 for path in run.out.rglob("*")
    )
    shutil.rmtree(run.out)


def test_a_fail_of_a_vouched_check_is_believed_only_if_the_reference_passes(trial, tmp_path):
    sound, broken = ({"id": "a", "checks": [command_check(run, vouch=True)]} for run in ("test -f a", "false"))
    assert trial(make_task(tmp_path / "sound", [sound]), "noop").record.outcome == "failed"
    assert trial(make_task(tmp_path / "broken", [broken]), "noop", status=3).record.outcome == "error"
