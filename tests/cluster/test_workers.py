"""Keys, limits and interruptions when the trials are elsewhere."""

import ipaddress
import os
import pickle
import signal
import threading

import cloudpickle
import psutil
import pytest

from milepost.harness.agents import parse_agents
from milepost.records.run_folder import read_run
from support.processes import logged, running, wait_until
from support.provider import KEY, RATES, Provider, Say, call, environment, submit
from support.runs import SPLIT_BILL, Finished, file_milestone, make_task, write_files
from support.solver import solve

LLM = "llm:openai/scripted,max_output=1000,retries=0"


@pytest.fixture(scope="module")
def cluster(start_dask):
    """Only the workers have the provider's address and key."""
    with Provider(respond=solve) as provider, start_dask() as dask:
        dask.provider = provider
        for _ in range(2):
            dask.add_worker(provider.env, threads=2)
        yield dask


@pytest.fixture
def options(cluster, quick_sandbox, tmp_path):
    (tmp_path / "rates.toml").write_text(RATES)
    where = ["--cluster", cluster.address, "--sandbox", quick_sandbox, "--out", tmp_path / "run"]
    return [*where, "--rates", tmp_path / "rates.toml"]


@pytest.fixture
def run(tmp_path):
    return Finished(None, tmp_path / "run")


def test_the_runs_dollar_limit_holds_across_workers_that_alone_have_the_key(cluster, milepost, options, run):
    before = cluster.provider.billed.usd
    paused = milepost("run", SPLIT_BILL, "-a", LLM, "-k", 8, "--max-cost", 0.06, *options, env=cluster.tls)
    assert (paused.returncode, "--max-cost MORE" in paused.stderr) == (3, True), paused.stderr
    assert 0.02 < cluster.provider.billed.usd - before <= 0.06
    assert milepost("resume", run.out, "--max-cost", 5, env=cluster.tls).returncode == 0
    assert [record.outcome for record in run.records] == ["accepted"] * 8
    assert sum(record.cost.model for record in run.records) == pytest.approx(cluster.provider.billed.usd - before)
    assert milepost("audit", run.out).returncode == 0
    assert not [folder for home in cluster.homes for folder in home.glob("milepost-*")]


def test_a_killed_coordinator_is_resumed_with_the_conversation_and_the_call_in_flight(
    cluster, milepost, options, run, tmp_path
):
    provider, gate = cluster.provider, threading.Event()
    task = make_task(tmp_path / "task", [file_milestone("a"), file_milestone("b")])
    provider.script += [call("bash", command="touch a; echo $((6 * 7))th"), submit(), Say("Late.", gate=gate)]
    provider.script += [call("bash", command="touch b"), submit()]
    with running("run", task, "-a", LLM, *options, env=cluster.tls | {"TMPDIR": str(tmp_path)}):
        assert provider.holding.acquire(timeout=120)
    gate.set()
    assert milepost("resume", run.out, env=cluster.tls | {"TMPDIR": str(tmp_path)}).returncode == 0
    assert (run.record.outcome, run.record.model_calls, run.record.cost.total) == ("accepted", 5, None)
    assert ("42th" in provider.sent(), provider.script) == (True, [])
    assert not [folder for home in (*cluster.homes, tmp_path) for folder in home.glob("milepost-*")]


PLUG_IN = """
import os
KEY = os.environ["OPENAI_API_KEY"]
class Mine:
    def work(self, current, bench):
        bench.transcribe("agent", bench.run("head -c 9000000 /dev/urandom > a; wc -c < big; echo " + KEY[:4]).output)
"""


def test_a_plug_in_and_files_larger_than_a_message_travel(cluster, milepost, options, run, tmp_path):
    write_files(tmp_path, {"only_here.py": PLUG_IN})
    task = make_task(tmp_path / "task", [file_milestone("a")], {"workspace/big": bytes(9_000_000)})
    done = milepost(
        "run",
        task,
        "-a",
        "python:only_here:Mine",
        *options,
        env=cluster.tls | {"OPENAI_API_KEY": "stays-here"},
        cwd=tmp_path,
    )
    assert (done.returncode, run.said("agent")) == (0, [f"9000000\n{KEY[:4]}\n"]), done.stderr
    assert milepost("checkout", run.folder, "--out", tmp_path / "last").returncode == 0
    assert (tmp_path / "last/a").stat().st_size == 9_000_000


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["-a", "manual"], "nobody could attach"),
        (["-a", "noop", "--supervisor", "human"], "--supervisor human"),
        (["-a", "llm:openai/unpriced", "--max-cost", 1], "on the worker"),
        (["-a", "noop", "--cluster", "local:0"], "from 1 to"),
        (["-a", "noop", "--cluster", "htp://127.0.0.1:1"], "unknown address scheme"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(cluster, milepost, options, run, more, cause):
    refused = milepost("run", SPLIT_BILL, *options, *more, env=cluster.tls)
    assert (refused.returncode, cause in refused.stderr, run.out.exists()) == (2, True, False), refused.stderr


def test_a_scheduler_with_tls_is_not_reached_without_it(options):
    with running("run", SPLIT_BILL, "-a", "noop", *options) as refused:
        (said,) = refused.communicate(timeout=120)[1].splitlines()
    assert (refused.returncode, "TLS configuration" in said) == (2, True), said


def test_an_agent_is_sent_without_its_key_and_finds_the_workers(monkeypatch):
    for name, value in environment("http://127.0.0.1:1").items():
        monkeypatch.setenv(name, value)
    sent = cloudpickle.dumps(parse_agents([LLM, "team:anthropic/scripted"]))
    monkeypatch.setenv("OPENAI_API_KEY", "the-workers-own")
    assert KEY.encode() not in sent
    assert pickle.loads(sent)[0].kind.access.routes[0].endpoint.key == "the-workers-own"


def test_a_local_cluster_listens_only_on_loopback_and_keeps_its_work_at_ctrl_c(milepost, quick_sandbox, run, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a")])
    agent = "command:test -f a || { touch a; milepost-agent ask Ready; sleep 600; }"
    options = ["-a", agent, "--cluster", "local:1", "--sandbox", quick_sandbox, "--out", run.out]
    (scratch := tmp_path / "tmp").mkdir()
    with running("run", task, *options, env={"TMPDIR": str(scratch)}, process_group=0) as coordinator:
        wait_until(lambda: logged(run.out, '"intervened"'), coordinator)
        family = [head := psutil.Process(coordinator.pid), *head.children()]
        ports = [it.laddr for process in family for it in process.net_connections() if it.status == "LISTEN"]
        os.killpg(coordinator.pid, signal.SIGINT)
        said = coordinator.communicate(timeout=120)[1]
    assert len(ports) >= 2
    assert all(ipaddress.ip_address(port.ip).is_loopback for port in ports), ports
    assert (coordinator.returncode, "Traceback" in said, list(scratch.iterdir())) == (3, False, []), said
    assert (logged(run.out, "a.1.paused1"), read_run(run.out).records) == (1, ())


def test_a_run_pauses_when_its_scheduler_dies(start_dask, quick_sandbox, run, tmp_path):
    task = make_task(tmp_path / "task", [file_milestone("a")])
    with start_dask() as dask:
        dask.add_worker()
        options = ["--cluster", dask.address, "--sandbox", quick_sandbox, "--out", run.out]
        with running("run", task, "-a", "command:sleep 600", *options, env=dask.tls) as coordinator:
            wait_until(lambda: logged(run.out, '"step_taken"'), coordinator)
            dask.scheduler.kill()
            said = coordinator.communicate(timeout=120)[1]
    assert (coordinator.returncode, "scheduler no longer answers" in said, "Traceback" in said) == (3, True, False), (
        said
    )
    assert read_run(run.out).records == ()
