"""Runs the agent in this process, against a real shell and the scripted provider."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from milepost.harness.agents import llm
from milepost.harness.agents.protocol import Assignment, Round
from milepost.harness.errors import AgentStoppedError
from milepost.harness.sandboxes.result import CommandResult
from milepost.records.events import ModelCalled, ToolCalled
from milepost.records.rates import MachineRates, ModelPrice, PeopleRates, Rates
from milepost.records.record import Stop
from support.provider import MODEL, PROTOCOLS


class Bench:
    """A workbench whose clock stands still, and which keeps what it is told."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.seconds_left = 60.0
        self.steps_left = 200
        self.events = []
        self.transcript = []
        self.paused = False
        self.given_back = 0.0

    def step(self):
        if not self.steps_left:
            raise AgentStoppedError(Stop.STEPS, "no steps left")
        self.steps_left -= 1

    def run(self, command, *, stdin=b"", env=None, seconds=None):
        done = subprocess.run(
            ["timeout", str(seconds or self.seconds_left), "bash", "-c", command],
            input=stdin,
            cwd=self.workspace,
            env={"PATH": os.environ["PATH"]},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        return CommandResult(done.returncode, done.stdout.decode(errors="replace"), 0, done.returncode == 124, 0)

    def ask(self, question):
        return f"The answer to {question}"

    def request_approval(self, action):
        return "backup" in action, "By the rules."

    def log(self, event):
        self.events.append(event)

    def transcribe(self, role, text):
        self.transcript.append((role, text))

    def give_back(self, seconds):
        self.given_back += seconds

    @contextmanager
    def off_clock(self):
        self.paused = True
        yield
        self.paused = False

    @property
    def model_calls(self):
        return [event for event in self.events if isinstance(event, ModelCalled)]

    @property
    def tool_calls(self):
        return [(event.tool, event.valid, event.successful) for event in self.events if isinstance(event, ToolCalled)]


@pytest.fixture(autouse=True)
def _no_provider_of_the_machine(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def rates():
    """The prices in the worked price check, for the scripted model."""
    price = ModelPrice(input=3, output=15, cache_read=0.30, cache_write=3.75)
    return Rates(
        people=PeopleRates(usd_per_hour=0, approval_minutes=0, answer_minutes=0, hint_minutes=0, repair_minutes=0),
        machine=MachineRates(sandbox_usd_per_hour=0, storage_usd_per_gb=0),
        models={f"{protocol}/{MODEL}": price for protocol in PROTOCOLS},
    )


@pytest.fixture
def kind(protocol, monkeypatch):
    def make(provider, settings="", model=MODEL, **env):
        for name, value in (provider.env | env).items():
            monkeypatch.setenv(name, value)
        return llm.parse(f"{protocol}/{model}{settings}")

    return make


@pytest.fixture
def work(kind, bench, rates):
    """Has a new agent work the rounds given, or one plain round, and returns its last claim."""

    def run(provider, *rounds, **options):
        agent = kind(provider, **options).create(Assignment(task=None, attempt=1, rates=rates))
        return [agent.work(each, bench) for each in rounds or [Round("m", 1, "Do it.", "Do it.")]][-1]

    return run
