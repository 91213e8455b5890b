"""Fixtures for driving the real command in real sandboxes."""

import os
import shutil
from functools import cache

import pytest

from milepost.harness.sandboxes import BACKENDS, Site
from milepost.harness.sandboxes.protocol import UnavailableError
from support.cli import clean_environment, run_command
from support.runs import Finished


@cache
def why_unavailable(name):
    try:
        BACKENDS[name](Site()).close()
    except UnavailableError as error:
        return str(error)
    return None


def do_without(reason):
    (pytest.fail if os.environ.get("MILEPOST_TEST_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(name="do_without", scope="session")
def _do_without():
    return do_without


def require(name):
    if reason := why_unavailable(name):
        do_without(f"needs {name}: {reason}")
    return name


@pytest.fixture(scope="session")
def program():
    """Finds the first of some names on PATH."""
    return lambda *names: next(filter(None, map(shutil.which, names)), None) or do_without(f"needs {names[0]} on PATH")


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
        return run_command(list(map(str, args)), clean_environment() | (env or {}), cwd)

    return run


@pytest.fixture
def trial(milepost, quick_sandbox, tmp_path_factory):
    """Runs one agent on one task. Unless `status` says otherwise, the run must end with no error."""

    def run(task, agent, *more, sandbox=quick_sandbox, supervisor="none", status=0, env=None):
        out = tmp_path_factory.mktemp("run")
        options = ["--agent", agent, "--sandbox", sandbox, "--supervisor", supervisor, "--out", out]
        process = milepost("run", task, *options, *more, env=env)
        assert process.returncode == status, process.stderr
        return Finished(process, out)

    return run
