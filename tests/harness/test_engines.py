"""Finding a container engine, and what happens when it lets us down."""

import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from uuid import uuid4

import pytest
from docker.errors import APIError

from milepost.harness.errors import HarnessError
from milepost.harness.owner import Owner
from milepost.harness.sandboxes.docker import DockerBackend
from milepost.harness.sandboxes.engine import LABEL, connect
from milepost.harness.sandboxes.images import Images
from milepost.harness.sandboxes.line import executor_argv
from milepost.harness.sandboxes.protocol import Environment, Layer, SandboxLostError, loss
from milepost.harness.sandboxes.sandbox import Command, Sandbox
from milepost.records.run_folder import read_run
from milepost.records.workspaces.store import Store
from support.cli import PROGRAM, clean_environment
from support.runs import SPLIT_BILL, command_check, file_milestone, make_task, write_files


class Relay:
    """A second socket for the real engine. Cutting it is, to Milepost, the engine's death."""

    def __init__(self, path, engine):
        self.path = path
        self._engine = engine
        self._sockets = [socket.create_server(str(path), family=socket.AF_UNIX)]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        for one in self._sockets:
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self._sockets[0].accept()[0], socket.socket(socket.AF_UNIX)
                far.connect(self._engine)
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@pytest.fixture
def client(docker_engine):
    with closing(connect()) as client:
        yield client


@pytest.fixture
def short_folder():
    """A socket's path must be short."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


@pytest.fixture
def relay_at(client, short_folder):
    relays = []

    def start(name):
        (short_folder / name).parent.mkdir(exist_ok=True)
        relays.append(Relay(short_folder / name, client.api.get_adapter(client.api.base_url).socket_path))
        return relays[-1]

    yield start
    for relay in relays:
        relay.close()


@pytest.fixture
def busy_run(client, tmp_path):
    """Starts a run, and waits until a container of its own is in the middle of `sleep`."""
    out = tmp_path / "run"
    started = []

    def containers():
        return client.containers.list(all=True, filters={"label": f"{LABEL}={Owner.of(out).name}"}, ignore_removed=True)

    def start(task, agent, retries=0, **env):
        argv = [PROGRAM, "run", task, "--agent", agent, "--sandbox", "docker", "--out", out]
        argv += ["--retries", str(retries)]
        env["TMPDIR"] = str(tmp_path)  # a harness that is killed can't remove its scratch folder
        started.append(subprocess.Popen(argv, env=clean_environment() | env, stderr=subprocess.PIPE, text=True))
        return started[-1], sleeper()

    def sleeper(but=None):
        for _ in range(1200):
            for container in containers():
                with suppress(APIError):  # a check's may end meanwhile
                    if container != but and container.status == "running" and "sleep 600" in str(container.top()):
                        return container
            time.sleep(0.1)
        pytest.fail("no container got as far as sleeping")

    start.out, start.containers, start.sleeper = out, containers, sleeper
    yield start
    for process in started:
        process.kill()
        process.communicate()
    for container in containers():
        container.remove(force=True)


@pytest.mark.parametrize("action", ["stop", "kill", "remove"])
def test_a_container_stopped_mid_trial_is_an_error(busy_run, action):
    process, container = busy_run(SPLIT_BILL, "command:sleep 600")
    container.remove(force=True) if action == "remove" else getattr(container, action)()
    assert process.wait(60) == 3
    (record,) = read_run(busy_run.out).records
    assert (record.outcome, record.rejections) == ("error", 0)
    assert "container" in record.reason
    assert busy_run.containers() == []


def test_an_earlier_lack_of_memory_does_not_put_a_stopped_container_down_to_the_agent(busy_run, tmp_path):
    task = make_task(tmp_path / "t", [file_milestone("a")], environment={"memory_mb": 128})
    process, container = busy_run(task, "command:python3 -c 'x = b\"x\" * 400_000_000'; sleep $((600))")
    container.stop()
    assert process.wait(60) == 3


@pytest.mark.parametrize("during", ["work", "check"])
def test_an_engine_that_dies_is_an_error(busy_run, relay_at, tmp_path, during):
    relay = relay_at("docker.sock")
    task = make_task(tmp_path / "t", [{"id": "a", "checks": [command_check("sleep 600", seconds=700)]}])
    process, _ = busy_run(task, "command:sleep 600" if during == "work" else "noop", DOCKER_HOST=f"unix://{relay.path}")
    relay.close()
    assert process.wait(60) == 3
    (record,) = read_run(busy_run.out).records
    assert record.outcome == "error"
    assert "engine" in record.reason


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_container_and_no_false_record(busy_run, stop):
    process, _ = busy_run(SPLIT_BILL, "command:sleep 600")
    process.send_signal(stop)
    assert process.wait(60) == 3
    assert "Traceback" not in process.stderr.read()
    run = read_run(busy_run.out)
    assert (len(run.records), len(run.unfinished), busy_run.containers()) == (0, 1, [])


@pytest.mark.parametrize("sandbox", ["bubblewrap", "process"])
def test_an_interrupted_run_on_the_host_leaves_no_traceback_or_folder(bubblewrap, tmp_path, sandbox):
    (tmp_path / "tmp").mkdir()
    argv = [PROGRAM, "run", SPLIT_BILL, "-a", "command:sleep 600", "-k", "4", "-n", "4", "--sandbox", sandbox]
    env = clean_environment() | {"TMPDIR": str(tmp_path / "tmp")}
    with subprocess.Popen([*argv, "--out", tmp_path / "run"], env=env, stderr=subprocess.PIPE, text=True) as process:
        while len(list(tmp_path.glob("run/trials/*/transcript.jsonl"))) < 4 and process.poll() is None:
            time.sleep(0.1)
        # To a worker, as the kernel may choose.
        worker = min(int(it) for it in os.listdir(f"/proc/{process.pid}/task") if int(it) != process.pid)
        os.kill(worker, signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=120)[1]
    assert (process.returncode, os.listdir(tmp_path / "tmp")) == (3, [])


def test_validation_that_cannot_run_does_not_condemn_the_task(milepost, docker_engine):
    result = milepost("task", "validate", SPLIT_BILL, "--sandbox", "docker", env={"MILEPOST_BASE_IMAGE": "Not A Name"})
    assert (result.returncode, result.stdout) == (3, "")


def test_a_killed_runs_container_ends_by_itself_and_clean_removes_no_other_runs(busy_run, client, milepost, tmp_path):
    process, container = busy_run(SPLIT_BILL, "command:sleep 600")
    another = client.containers.create(container.image.id, "true", labels={LABEL: Owner.of(tmp_path / "run2").name})
    env = {"TMPDIR": str(tmp_path)}
    assert "another process" in milepost("clean", busy_run.out, env=env).stderr
    process.kill()
    process.wait()
    assert "StatusCode" in container.wait(timeout=60)
    unreachable = milepost("clean", busy_run.out, env=env | {"DOCKER_HOST": f"unix://{tmp_path}/none"})
    assert (unreachable.returncode, "temporary folders 2, stray files 1" in unreachable.stderr) == (3, True)
    cleaned = milepost("clean", busy_run.out, env=env)
    another.remove()  # which raises if it has gone
    assert (cleaned.returncode, "containers 1," in cleaned.stderr) == (0, True)
    assert (busy_run.containers(), os.listdir(tmp_path)) == ([], ["run"])


def test_a_trial_whose_container_is_lost_goes_on_from_its_checkpoint_but_not_for_ever(busy_run, tmp_path):
    task = make_task(tmp_path / "t", [file_milestone("a"), file_milestone("b")])
    process, container = busy_run(task, "command:test -f a && sleep $((600)); touch a", retries=1)
    container.kill()
    busy_run.sleeper(but=container).kill()
    assert process.wait(60) == 3
    assert "retry 1 of 1" in process.stderr.read()
    (record,) = read_run(busy_run.out).records
    assert (record.outcome, record.interruptions, record.steps) == ("error", 1, 2)
    assert [len(milestone.rounds) for milestone in record.milestones] == [1, 0]


def test_an_executor_that_is_never_greeted_ends_by_itself():
    with subprocess.Popen([*executor_argv(sys.executable), "0.1"], stdin=subprocess.PIPE) as executor:
        assert executor.wait(60) == 0


def test_the_status_that_a_restarted_engine_gives_its_containers_is_not_the_agents_doing():
    assert type(loss(255, "")) is SandboxLostError
    assert type(loss(1, "")) is not SandboxLostError


def test_a_missing_image_is_an_error_that_names_it(trial, docker_engine, tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        image = f"127.0.0.1:{unanswered.getsockname()[1]}/absent:1"
        task = make_task(tmp_path, [file_milestone("a")], environment={"image": image})
        own = trial(task, "reference", sandbox="docker", status=3)
        base = trial(SPLIT_BILL, "reference", sandbox="docker", status=3, env={"MILEPOST_BASE_IMAGE": image})
    for record in (own.record, base.record):
        assert record.outcome == "error"
        assert f"{image} is missing" in record.reason


def test_a_tasks_packages_are_built_into_an_image_once(trial, docker_engine, tmp_path):
    task = make_task(
        tmp_path, [{"id": "a", "checks": [command_check("command -v ed")]}], environment={"packages": ["ed"]}
    )
    assert trial(task, "noop", sandbox="docker").record.outcome == "accepted"
    assert "Building" not in trial(task, "noop", sandbox="docker").process.stderr


def in_layer(script, command, folder):
    layer = Layer(name="made-up", script=script)
    notes = []
    with closing(DockerBackend()) as backend:
        backend.prepare(Environment(), notes.append, layer)
        with Sandbox(backend, Environment(), Store(folder), layer) as sandbox:
            return sandbox.run(Command(["bash", "-c", command], 60)).output, notes


def test_a_layer_keeps_only_its_own_folder_and_is_installed_once(client, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "http://me:dummy-password@127.0.0.1:9/simple")
    monkeypatch.setenv("SOME_API_KEY", "dummy-secret")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "own.pem"))
    write_files(tmp_path, {"own.pem": "dummy-private-key\n-----BEGIN CERTIFICATE-----\nown\n-----END CERTIFICATE-----"})
    script = f"""# {uuid4()}
        env | tee /etc/left-behind > ~/left-behind; ln -sf /bin/false /usr/bin/python3; umask 077
        echo $(id -u) ${{PIP_INDEX_URL##*@}} ${{SOME_API_KEY-none}} $(grep -xE 'own|dummy.*' $PIP_CERT) > $PREFIX/seen
    """
    command = "cat /opt/agent/seen; python3 -c 'print(1)'; env | grep dummy; ls /etc/left* /milepost* 2>/dev/null"
    output, notes = in_layer(script, command, tmp_path)
    assert output == "0 127.0.0.1:9/simple none own\n1\n"
    assert "Installing made-up" in notes[-1]
    assert in_layer(script, "true", tmp_path) == ("", [])
    image = client.images.get(Images(client).get(Environment(), Layer(name="made-up", script=script)))
    assert "dummy-password" not in str([image.attrs, image.history()])
    image.remove()


def test_a_failed_install_gives_its_cause_and_no_password(client, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "http://me:dummy-password@127.0.0.1:9/simple")
    with pytest.raises(HarnessError, match=r"made-up could not .* status 1, .*nothing at http://127.0.0.1:9/simple If"):
        in_layer("echo nothing at $PIP_INDEX_URL; false; echo went on", "true", tmp_path)


def point_default_context_at(folder, address):
    """Never at the machine's own default socket, which may or may not answer."""
    meta = {"Name": "mine", "Metadata": {}, "Endpoints": {"docker": {"Host": address, "SkipTLSVerify": False}}}
    name = hashlib.sha256(b"mine").hexdigest()
    write_files(
        folder, {"config.json": '{"currentContext": "mine"}', f"contexts/meta/{name}/meta.json": json.dumps(meta)}
    )
    return {"DOCKER_HOST": "", "DOCKER_CONTEXT": "", "DOCKER_CONFIG": str(folder), "XDG_RUNTIME_DIR": str(folder)}


def test_a_docker_context_is_used(trial, relay_at, short_folder):
    env = point_default_context_at(short_folder, f"unix://{relay_at('elsewhere.sock').path}")
    assert trial(SPLIT_BILL, "reference", sandbox="auto", env=env).record.sandbox == "docker"


def test_rootless_dockers_socket_is_found(trial, relay_at, short_folder):
    relay_at("docker.sock")
    env = point_default_context_at(short_folder, f"unix://{short_folder}/dead.sock")
    assert trial(SPLIT_BILL, "reference", sandbox="auto", env=env).record.sandbox == "docker"


def test_podman_is_found_and_used(trial, client, short_folder):
    if not shutil.which("podman"):
        (pytest.fail if os.environ.get("MILEPOST_TEST_NO_SKIPS") else pytest.skip)("needs podman")
    trial(SPLIT_BILL, "reference", sandbox="docker")  # so that there is an image to hand over
    tag = min(client.images.list("milepost-sandbox"), key=lambda image: image.attrs["Size"]).tags[0]
    podman = [
        "podman",
        "--root",
        short_folder / "root",
        "--runroot",
        short_folder / "run",
        "--tmpdir",
        short_folder / "tmp",
    ]
    podman += ["--cgroup-manager", "cgroupfs", "--events-backend", "none"]
    with subprocess.Popen([*podman, "load", "--quiet"], stdin=subprocess.PIPE) as load:
        load.stdin.writelines(client.images.get(tag).save(named=tag))
    address = short_folder / "podman" / "podman.sock"
    address.parent.mkdir()
    # Podman's default limits are above what some machines let even root set.
    write_files(
        short_folder, {"containers.conf": '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]'}
    )
    service = subprocess.Popen(
        [*podman, "system", "service", "--time", "300", f"unix://{address}"],
        env=clean_environment() | {"CONTAINERS_CONF": str(short_folder / "containers.conf")},
    )
    try:
        while not address.exists() and service.poll() is None:
            time.sleep(0.1)
        task = make_task(short_folder / "t", [file_milestone("a"), file_milestone("b")], environment={"image": tag})
        env = point_default_context_at(short_folder, f"unix://{short_folder}/dead.sock")
        run = trial(task, "command:touch a", sandbox="auto", env=env)
        assert [milestone.status for milestone in run.record.milestones] == ["passed", "failed"]
        assert "Podman" in read_run(run.out).plan.versions["sandbox"]
    finally:
        service.terminate()
        service.wait()
        subprocess.run([*podman, "rmi", "--all", "--force"], capture_output=True)


@pytest.fixture
def bare_machine(tmp_path):
    """No engine, and no bwrap on PATH."""
    return {"DOCKER_HOST": f"unix://{tmp_path}/none.sock", "PATH": str(tmp_path / "empty")}


def test_auto_takes_bubblewrap_without_an_engine(trial, bubblewrap, bare_machine):
    env = {"DOCKER_HOST": bare_machine["DOCKER_HOST"]}
    assert trial(SPLIT_BILL, "reference", sandbox="auto", env=env).record.sandbox == "bubblewrap"


def test_auto_goes_without_isolation_only_for_scripted_agents_and_warns(trial, bare_machine):
    run = trial(SPLIT_BILL, "simulated:skill=1", sandbox="auto", env=bare_machine)
    assert (run.record.sandbox, run.record.outcome) == ("process", "accepted")
    assert "no isolation" in run.process.stderr
    refused = trial(SPLIT_BILL, "command:true", sandbox="auto", env=bare_machine, status=2)
    assert "--sandbox process" in refused.process.stderr
    assert list(refused.out.iterdir()) == []


def test_doctor_says_what_is_missing_and_how_to_get_it(milepost, bare_machine):
    result = milepost("doctor", env=bare_machine | {"OPENAI_API_KEY": "dummy-key"})
    assert result.returncode == 1
    assert all(words in result.stdout for words in ("Start Docker", "apt install bubblewrap", "Set ANTHROPIC_API_KEY"))
    assert "dummy-key" not in result.stdout


def test_doctor_is_content_with_one_real_sandbox(milepost, isolated_name):
    result = milepost("doctor")
    assert result.returncode == 0
    assert ["ok", isolated_name] in [line.split()[:2] for line in result.stdout.splitlines()]
