import fcntl
import os
from contextlib import closing

import pytest

from milepost.harness.agents import PROGRAMS, parse_agents
from milepost.harness.sandboxes import BACKENDS, Site
from milepost.harness.sandboxes.protocol import Environment
from support.provider import environment


@pytest.fixture(autouse=True)
def _no_provider_of_the_machine(monkeypatch):
    """Parsing needs an address, and calls nobody."""
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_BASE_URL"))]:
        monkeypatch.delenv(name)
    for name, value in environment("http://127.0.0.1:9").items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def install(docker_engine):
    """Parallel workers take turns, so that each program is installed once."""

    def run(program):
        layer = parse_agents([f"{program}:scripted"])[0].kind.layer
        with open(PROGRAMS[program]) as file, closing(BACKENDS[docker_engine](Site())) as backend:
            fcntl.flock(file, fcntl.LOCK_EX)
            backend.prepare(Environment(), print, layer)

    return run
