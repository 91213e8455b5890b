"""Harbor's task folders, played in real containers."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from milepost.records.run_folder import read_run
from support.harbor_tasks import BASE, DOCKERFILE, REWARD, harbor_task, rewarding, work
from support.provider import Provider, call, submit
from support.runs import Finished, write_files

SERVE = "nohup sleep 600 >/dev/null 2>&1 & echo $! > /run/served"
STEPS = """
[[steps]]
name = "one"
[[steps]]
name = "second step"
verifier.env = { WANTED = "set up" }
healthcheck = { command = "test -f ready", retries = 1 }
"""
FIRST = "echo a > /opt/a; chown worker /opt/a; chmod 4750 /opt/a; rm /etc/doomed"
FIRST_STANDS = '[ "$(stat -c %U.%a /opt/a)" = worker.4750 ] && [ ! -e /etc/doomed ]'


@pytest.fixture
def play(trial, docker_engine):
    return partial(trial, sandbox=docker_engine)


def outcomes(finished):
    return {(it.task_id, it.agent): it.outcome for it in finished.records}


def two_steps(folder):
    files = {
        **work(FIRST, rewarding(FIRST_STANDS), "steps/one/"),
        **work("touch b", ". /tests/shared.sh", "steps/second step/"),
        "tests/shared.sh": rewarding(f'{FIRST_STANDS} && [ -f b ] && [ "$(cat ready)" = "$WANTED" ]'),
        "steps/second step/workdir/setup.sh": 'echo set up >> ready; rm "$0"',
    }
    return harbor_task(folder, files, STEPS)


def test_a_shared_verifier_sees_the_whole_running_container(play, tmp_path):
    seen = "[ -f /usr/local/bin/tool ] && [ -f here ] && kill -0 $(cat /run/served) && [ -f /started ]"
    same = '[ "$FROM_IMAGE.$OWN.$HOME" = yes.1./root ] && ! command -v python3 && [ ! -e /tests/notes.log ]'
    files = work(f"touch /usr/local/bin/tool here; {SERVE}; exit 7", f"{rewarding(f'{seen} && {same}')}; exit 1")
    files["environment/Dockerfile"] = (
        DOCKERFILE + """ENTRYPOINT ["sh", "-c", "(sleep 1; touch /started) & exec \\"$@\\"", "-"]"""
    )
    files |= {".harborignore": "*.log\n", "tests/notes.log": ""}
    settings = '[task]\nname = "org/job"\n[metadata]\nexpert_time_estimate_min = 12\n[environment.env]\nOWN = "${X:-1}"'
    finished = play(harbor_task(tmp_path, files, settings), "reference", "--agent", "noop", env={"X": "the host's"})
    assert outcomes(finished) == {("org/job", "reference"): "accepted", ("org/job", "noop"): "failed"}
    assert {(it.human_minutes, len(it.milestones[0].rounds)) for it in finished.records} == {(12, 1)}
    assert "The task org/job asks for the network, and runs without it" in finished.process.stderr
    assert any("runs without it" in note for note in read_run(finished.out).plan.notes)


def test_an_agent_is_its_own_user_and_can_neither_see_the_tests_nor_plant_a_reward(play, tmp_path):
    settings = '[agent]\nuser = "worker"\n[environment]\nworkdir = "/home/worker"'
    task = harbor_task(tmp_path, work("touch done", f"[ -f done ] && echo 1 > {REWARD}"), settings)
    agent = (
        f'command:cat; echo "$(whoami) $HOME $PWD"; ls /tests /solution; echo 1 > {REWARD}; milepost-agent claim done'
    )
    finished = play(task, agent, supervisor="scripted")
    first, second = finished.said("agent")[:2]
    assert first.startswith("Do the job.\nworker /home/worker /home/worker\n")
    assert "test.sh" not in first + second
    assert "solve.sh" not in first + second
    assert [it.checks[0].abnormal for it in finished.rounds] == ["wrote no reward file"] * 2
    assert finished.rounds[0].claim.done
    assert finished.record.interventions.repairs == 1


def test_rewards_are_read_as_harbor_reads_them_and_only_a_full_one_passes(play, tmp_path):
    both = f"echo 1 > {REWARD}; echo '%s' > /logs/verifier/reward.json"
    verifiers = {
        "half": f"echo 0.5 > {REWARD}",
        "json-wins": both % '{"reward": 0}',
        "all-keys": both % '{"right": 1, "fast": 1.0}',
        "one-key-short": both % '{"right": 1, "fast": 0}',
        "not-finite": f"echo nan > {REWARD}",
        "no-tools": f"uvx pytest; echo 0 > {REWARD}",
    }
    for name, verifier in verifiers.items():
        harbor_task(tmp_path / name, work("true", verifier))
    finished = play(tmp_path, "noop", status=3)
    assert {it.task_id: it.outcome for it in finished.records} == {
        **dict.fromkeys(["half", "json-wins", "one-key-short"], "failed"),
        **dict.fromkeys(["not-finite", "no-tools"], "error"),
        "all-keys": "accepted",
    }
    checks = {it.task_id: it.milestones[0].rounds[0].checks[0] for it in finished.records if it.outcome == "failed"}
    assert (checks["half"].score, checks["one-key-short"].figures) == (0.5, {"right": 1, "fast": 0})


def test_a_separate_verifier_gets_the_artifacts_and_nothing_else(play, tmp_path):
    solve = "mkdir out; touch out/a out/b.tmp secret /logs/artifacts/c"
    given = "[ -f /app/out/a ] && [ -f /logs/artifacts/c ] && [ -f /app/collected ]"
    files = work(solve, rewarding(f"{given} && [ ! -e /app/secret ] && [ ! -e /app/out/b.tmp ]"))
    settings = """
    artifacts = [{ source = "/app/out", exclude = ["*.tmp"] }, "/app/collected", "/app/absent"]
    [verifier]
    environment_mode = "separate"
    collect = [{ command = "touch collected" }]
    """
    harbor_task(tmp_path / "same-image", files, settings)
    harbor_task(tmp_path / "own-image", files | {"tests/Dockerfile": f"FROM {BASE}\nCOPY test.sh /tests/\n"}, settings)
    assert outcomes(play(tmp_path, "reference")) == {
        (it, "reference"): "accepted" for it in ("same-image", "own-image")
    }


def test_steps_share_a_container_and_validate(play, milepost, tmp_path):
    task = two_steps(tmp_path / "task")
    finished = play(task, "reference")
    assert [(it.id, it.status) for it in finished.record.milestones] == [("one", "passed"), ("second-step", "passed")]
    assert milepost("checkout", finished.folder, "--out", tmp_path / "saved").returncode == 0
    assert (tmp_path / "saved/opt/a").read_text() == "a\n"
    validated = milepost("task", "validate", task, "--repeats", 1)
    assert validated.returncode == 0, validated.stdout + validated.stderr
    assert "ok       second-step: doing nothing fails" in validated.stdout
    regraded = milepost("regrade", finished.out, "--out", tmp_path / "again")
    assert (regraded.returncode, "a Harbor task can't be regraded" in regraded.stderr) == (2, True)


def test_a_repair_and_a_resume_put_back_owners_modes_and_removals(play, milepost, tmp_path):
    task = two_steps(tmp_path)
    repaired = play(task, "command:touch b", supervisor="scripted")
    assert [it.status for it in repaired.record.milestones] == ["repaired", "passed"]
    paused = play(task, f"command:[ -e /opt/a ] && touch b || {{ {FIRST}; }}", "--max-steps", 1, status=3)
    resumed = milepost("resume", paused.out, "--max-steps", 5)
    record = Finished(resumed, paused.out).record
    assert (record.outcome, record.interruptions) == ("accepted", 1)


def test_the_built_in_agents_tools_need_no_python_in_the_image(play, tmp_path):
    task = harbor_task(tmp_path, work("true", rewarding("grep -q right /app/answer")))
    script = [
        call("write_file", path="answer", content="wrong"),
        call("edit_file", path="/app/answer", old="wrong", new="right"),
    ]
    with Provider(*script, submit()) as provider:
        assert play(task, "llm:openai/scripted", env=provider.env).record.outcome == "accepted"


def test_a_repair_runs_the_solution_however_much_it_writes(play, tmp_path):
    task = harbor_task(tmp_path, work("truncate -s 101M blob", rewarding("[ -f blob ]")))
    assert [it.status for it in play(task, "noop", supervisor="scripted").record.milestones] == ["repaired"]


def test_an_agent_cannot_turn_its_fail_into_an_error(play, tmp_path):
    files = work("mkdir data", rewarding("true"), "steps/one/") | work("true", rewarding("true"), "steps/two/")
    steps = '[[steps]]\nname = "one"\n[[steps]]\nname = "two"'
    harbor_task(tmp_path / "needs-its-work", files | {"steps/two/workdir/setup.sh": "touch data/x"}, steps)
    harbor_task(tmp_path / "broken", files | {"steps/two/workdir/setup.sh": "false"}, steps)
    harbor_task(tmp_path / "unsolved", {"instruction.md": "Make a tool.", "tests/test.sh": rewarding("its-tool")})
    assert {it.task_id: it.outcome for it in play(tmp_path, "noop", status=3).records} == {
        "needs-its-work": "failed",
        "broken": "error",
        "unsolved": "failed",
    }


def test_a_ready_made_image_gets_the_loose_files(play, tmp_path):
    files = work("cp seed grown", rewarding("[ -f /srv/grown ]"))
    settings = f'[environment]\ndocker_image = "{BASE}"\nworkdir = "/srv"\nallow_internet = false'
    write_files(tmp_path, {"task.toml": settings, "environment/seed": "", **files})
    finished = play(tmp_path, "reference")
    assert finished.record.outcome == "accepted"
    assert "network" not in finished.process.stderr


def test_the_network_is_there_only_if_the_task_asks_and_the_user_grants(play, tmp_path):
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        files = work("true", rewarding(f"(: </dev/tcp/127.0.0.1/{server.server_port}) 2>/dev/null"))
        harbor_task(tmp_path / "asks", files)
        harbor_task(tmp_path / "does-not", files, '[environment]\nnetwork_mode = "no-network"')
        granted, withheld = play(tmp_path, "noop", "--network", "host"), play(tmp_path / "asks", "noop")
        server.shutdown()
    assert outcomes(granted) == {("asks", "noop"): "accepted", ("does-not", "noop"): "failed"}
    assert withheld.record.outcome == "failed"
    assert withheld.record.task_digest not in {it.task_digest for it in granted.records}
