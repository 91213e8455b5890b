"""Fixtures for driving the real command in real sandboxes."""

import os
import subprocess
from functools import cache

import pytest

from milepost.harness.sandboxes import BACKENDS, Site
from milepost.harness.sandboxes.protocol import UnavailableError
from support.cli import PROGRAM, clean_environment


@cache
def why_unavailable(name):
    try:
        BACKENDS[name](Site()).close()
    except UnavailableError as error:
        return str(error)
    return None


def require(name):
    if reason := why_unavailable(name):
        (pytest.fail if os.environ.get("MILEPOST_TEST_NO_SKIPS") else pytest.skip)(f"needs {name}: {reason}")
    return name


@pytest.fixture(params=list(BACKENDS), scope="session")
def sandbox_name(request):
    return require(request.param)


@pytest.fixture(params=["docker", "bubblewrap"], scope="session")
def isolated_name(request):
    return require(request.param)


@pytest.fixture(scope="session")
def docker_engine():
    return require("docker")


@pytest.fixture(scope="session")
def bubblewrap():
    return require("bubblewrap")


@pytest.fixture(scope="session")
def quick_sandbox():
    """For behaviour that is the same in every sandbox."""
    return "process" if why_unavailable("bubblewrap") else "bubblewrap"


@pytest.fixture(scope="session")
def milepost():
    def run(*args, env=None, cwd=None):
        return subprocess.run(
            [PROGRAM, *map(str, args)],
            env=clean_environment() | (env or {}),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )

    return run
