"""The least that each piece of work can take here, with no harness."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import docker

from milepost.benchmarks.speed.timing import timed


def bare_python() -> float:
    return timed([sys.executable, "-c", ""]).seconds


def command(times: int) -> float:
    """Starting `bash -c true` on the host."""
    began = time.monotonic()
    for _ in range(times):
        subprocess.run(["bash", "-c", "true"], check=True)
    return (time.monotonic() - began) / times


def container(image: str, times: int, at_once: int) -> float:
    """One, with no network, through Docker's SDK."""
    with closing(docker.from_env()) as client, ThreadPoolExecutor(at_once) as pool:
        began = time.monotonic()
        list(pool.map(lambda _: client.containers.run(image, "true", network_mode="none", remove=True), range(times)))
        return (time.monotonic() - began) / times


def bubblewrap(times: int) -> float:
    began = time.monotonic()
    for _ in range(times):
        subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"], check=True)
    return (time.monotonic() - began) / times
