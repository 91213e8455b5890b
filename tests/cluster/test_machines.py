"""A coordinator and two workers that share neither a network stack nor the run's files."""

import os
import subprocess
from contextlib import suppress

import psutil
import pytest

from milepost.records.run_folder import read_run
from support.cli import PROGRAM
from support.ladder import LADDER, ladder_task, verdicts
from support.processes import logged, running, wait_until
from support.runs import copy_split_bill

HUB = "10.213.0.1"
# It lingers in the middle of a trial, where the test can kill its worker.
PATIENT = LADDER.replace("command:", "patient=command:").replace(
    "b.3) touch b;;", "b.3) grep -q interrupted || sleep 4; touch b;;"
)


@pytest.fixture
def machines(program, do_without):
    """The names of three network namespaces. The first is wired to each of the others, and none to this machine."""
    hub, *spokes = names = [f"milepost-{os.getpid()}-{number}" for number in range(3)]

    def ip(*words):
        return subprocess.run([program("ip"), *words], check=True, capture_output=True)

    try:
        ip("netns", "add", hub)
    except subprocess.CalledProcessError:
        do_without("needs the right to make network namespaces")
    try:
        ip("-n", hub, "link", "set", "lo", "up")
        for number, spoke in enumerate(spokes, 1):
            ip("netns", "add", spoke)
            ip("-n", hub, "link", "add", f"to{number}", "type", "veth", "peer", "name", "up0", "netns", spoke)
            for name, link, own, peer in (
                (hub, f"to{number}", HUB, f"10.213.{number}.1"),
                (spoke, "up0", f"10.213.{number}.1", HUB),
            ):
                ip("-n", name, "address", "add", own, "peer", peer, "dev", link)
                ip("-n", name, "link", "set", link, "up")
            ip("-n", spoke, "link", "set", "lo", "up")
        yield [[program("ip"), "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run([program("ip"), "netns", "delete", name], capture_output=True)


def test_a_suite_with_a_worker_killed_mid_trial_gets_the_verdicts_of_a_local_run(
    machines, start_dask, milepost, bubblewrap, tmp_path
):
    hub, *spokes = machines
    ladder_task(tmp_path / "tasks/ladder")
    copy_split_bill(tmp_path / "tasks/split-bill")
    (tmp_path / "suite.toml").write_text('schema_version = 1\nfolders = ["tasks"]\n')
    options = [tmp_path / "suite.toml", "-k", 2, "--sandbox", bubblewrap, "-a", "simulated:skill=0.5", "-a"]
    hiding = ["sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', tmp_path]
    out = tmp_path / "spread"
    with start_dask(HUB, hub) as dask:
        workers = [dask.add_worker(host=f"10.213.{n}.1", within=[*it, *hiding]) for n, it in enumerate(spokes, 1)]
        command = ["run", *options, PATIENT, "--cluster", dask.address, "--out", out]
        with running(*command, program=[*hub, PROGRAM], env=dask.tls | {"TMPDIR": str(tmp_path)}) as coordinator:
            victim = wait_until(lambda: next(filter(is_sleeping, workers), None), coordinator)
            victim.kill()
            said = coordinator.communicate(timeout=300)[1]
        assert (coordinator.returncode, "its worker was lost" in said) == (0, True), said
        survivors_home = dask.homes[1 - workers.index(victim)]
        assert not list(survivors_home.glob("milepost-*"))
    assert (
        milepost("run", *options, LADDER.replace("command:", "patient=command:"), "--out", tmp_path / "here").returncode
        == 0
    )
    spread, here = (read_run(tmp_path / name).records for name in ("spread", "here"))
    assert {it.trial_id: verdicts(it) for it in spread} == {it.trial_id: verdicts(it) for it in here}
    (interrupted,) = (record for record in spread if record.interruptions)
    assert logged(out, '"trial_started"') == len(spread) == 8
    assert interrupted.steps == next(it.steps for it in here if it.trial_id == interrupted.trial_id)
    assert milepost("audit", out).returncode == 0


def is_sleeping(worker):
    with suppress(psutil.NoSuchProcess):
        return any(child.name() == "sleep" for child in psutil.Process(worker.pid).children(recursive=True))
