"""What is made of a Harbor task's files, and what is refused."""

import pytest

from milepost.harness.tasks.load import load_task
from milepost.records.errors import InputError
from milepost.records.workspaces.store import Store
from support.harbor_tasks import harbor_task, work

COMPOSE = "environment/docker-compose.yaml"
STEPS = {**work("a", "b", "steps/a/"), **work("a", "b", "steps/b/")}


@pytest.fixture
def load(tmp_path):
    def loaded(settings="", files=None, network=None, name="task"):
        folder = harbor_task(tmp_path / name, work("true", "true") | (files or {}), settings)
        return load_task(folder, Store(tmp_path / "objects"), network)

    return loaded


@pytest.mark.parametrize(
    ("settings", "files", "named"),
    [
        ("[environment]\ngpus = 1", {}, "GPUs"),
        ('[environment]\nos = "Windows"', {}, "the system Windows"),
        ('[environment]\nskills_dir = "/skills"', {}, "skills_dir"),
        ('[[environment.mcp_servers]]\nname = "a"', {}, "mcp_servers"),
        ('[verifier.environment.tpu]\ntype = "v4"', {}, "a TPU"),
        ('[verifier.env]\nKEY = "${KEY}"', {}, "a variable of the host"),
        ('artifacts = [{ source = "/a", service = "db" }]', {}, r"another service \(db\)"),
        ("[verifier]\nnew_feature = true", {}, "does not support the key `new_feature`"),
        ('[[steps]]\nname = "a"\nagent.user = 5\n[[steps]]\nname = "b"', STEPS, "different users"),
        ('[[steps]]\nname = "../a"', {}, r"steps\[0\].name"),
        ("", {"trajectory.json": "{}"}, "an earlier session"),
        ("", {COMPOSE: "services: {main: {}, db: {}}"}, "more than one container .*db"),
        ("", {COMPOSE: "services: {main: {privileged: true}}"}, "privileged"),
        ("", {COMPOSE: "services: {main: {network_mode: host}}"}, "network_mode"),
        ("", {COMPOSE: "- not a table"}, "Docker Compose"),
        ("", {".harborignore": "*.sh"}, "test.sh: missing or ignored"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(load, settings, files, named):
    with pytest.raises(InputError, match=named):
        load(settings, files)


@pytest.mark.parametrize(
    "settings", ['[environment]\nnetwork_mode = "allowlist"', '[agent]\nnetwork_mode = "no-network"']
)
def test_a_grant_of_the_network_never_gives_more_than_the_task_asks(load, settings):
    assert load(settings).spec.environment.container.network is None
    with pytest.raises(InputError, match="--network"):
        load(settings, network="bridge")


def test_older_spellings_and_a_harmless_compose_file_are_read(load):
    settings = 'version = "1.0"\n[metadata]\nexpert_time_estimate_hours = 1.5\n[environment]\nmemory = "1.5G"'
    task = load(settings, {COMPOSE: "services: {main: {network_mode: none, init: true}}"}, network="bridge")
    environment = task.spec.environment
    assert (environment.memory_mb, environment.container.network, task.spec.human_minutes) == (1536, None, 90)
    assert load("[metadata]\nexpert_time_estimate_min = 0.0").spec.human_minutes is None


def test_steps_inherit_the_agents_time_but_not_the_verifiers(load):
    steps = '[[steps]]\nname = "a"\n[[steps]]\nname = "b"\nagent.timeout_sec = 5\nverifier.timeout_sec = 7'
    task = load(f"[agent]\ntimeout_sec = 60\n[verifier]\ntimeout_sec = 9\n{steps}", STEPS)
    assert (task.spec.limits.seconds, [it.checks[0].spec.seconds for it in task.milestones]) == (65, [600, 7])


def test_a_nearer_ignore_file_wins(load):
    files = {".harborignore": "*.log\nbig/", "tests/.harborignore": "!kept.log"}
    files |= dict.fromkeys(["tests/kept.log", "tests/gone.log", "tests/big/x", "tests/data.pyc"], "")
    assert set(load(files=files).milestones[0].checks[0].files) == {"test.sh", "kept.log", "data.pyc"}


def test_test_data_keeps_its_bytes_and_mode_and_only_scripts_lose_their_crlf(load, tmp_path):
    files = {"tests/expected.py": "a\r\n", "tests/test.sh": "true\r\n"}
    harbor_task(tmp_path / "task", files).joinpath("tests/expected.py").chmod(0o600)
    tests = load("# Saved on Windows\r\n", files).milestones[0].checks[0].files
    assert {name: (it.size, it.mode) for name, it in tests.items()} == {
        "expected.py": (3, 0o600),
        "test.sh": (5, 0o755),
    }


def test_the_digest_follows_the_image_and_not_the_place(load):
    first, moved = load(name="a/task"), load(name="b/task")
    assert first.digest == moved.digest != load(files={"environment/more": "x"}, name="c/task").digest


def test_a_task_with_no_solution_has_no_reference_agent(milepost, docker_engine, tmp_path):
    task = harbor_task(tmp_path / "task", {"instruction.md": "Do it.", "tests/test.sh": "true"})
    result = milepost("run", task, "--agent", "reference", "--out", tmp_path / "run")
    assert (result.returncode, "has no solution/solve.sh" in result.stderr) == (2, True)
