"""Runs the agent in this process, against a real shell, the real gateway and the scripted provider."""

import os
import subprocess

import pytest

from milepost.harness.agents import llm
from milepost.harness.agents.protocol import Round
from milepost.harness.agents.spec import Spec
from milepost.harness.gateway.on_demand import GatewayOnDemand
from milepost.harness.gateway.port import Port
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.limits.ledger import Spend
from milepost.harness.limits.run_limits import RunLimits
from milepost.harness.rates import load_rates
from milepost.harness.sandboxes.result import CommandResult
from milepost.records.events import ModelCalled, ToolCalled
from milepost.records.history import events_of
from milepost.records.plan import Caps
from milepost.records.workspaces.store import Store
from support.oversight import no_policy
from support.provider import MODEL, PROTOCOLS


class Bench:
    """A workbench whose clock stands still, and which keeps what it is told."""

    def __init__(self, workspace, journal):
        self.workspace = workspace
        self.journal = journal
        self.log = journal.log
        self.seconds_left = 60.0
        self.transcript = []
        self.port = None
        self.agent = None
        self.tools = ()

    def call_model(self, model, request, *, role=None):
        return self.port.call(model, request, role)

    def act(self, action, command, **how):
        return self.run(command, **how)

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

    def transcribe(self, role, text):
        self.transcript.append((role, text))

    @property
    def model_calls(self):
        return events_of(self.journal.events, ModelCalled)

    @property
    def tool_calls(self):
        return [(event.tool, event.valid, event.successful) for event in events_of(self.journal.events, ToolCalled)]


@pytest.fixture(autouse=True)
def _no_provider_of_the_machine(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(params=[*PROTOCOLS, "responses"])
def protocol(request):
    return request.param


@pytest.fixture
def model(protocol):
    """What follows `llm:`."""
    return f"openai/{MODEL},openai_api=responses" if protocol == "responses" else f"{protocol}/{MODEL}"


@pytest.fixture
def bench(tmp_path, tmp_path_factory):
    return Bench(tmp_path, Journal(tmp_path_factory.mktemp("trial"), lambda event: None))


@pytest.fixture
def kind(model, monkeypatch):
    def make(provider, settings=""):
        for name, value in provider.env.items():
            monkeypatch.setenv(name, value)
        return llm.parse(Spec("--agent", model + settings))

    return make


@pytest.fixture
def work(kind, bench):
    """Has a new agent work the rounds given, or one plain round, and returns its last claim."""
    gateway = GatewayOnDemand(load_rates(), Store(bench.journal.folder / "objects"), None, print, ())

    def run(provider, *rounds, settings="", steps=200, recalling=None):
        made = kind(provider, f",max_repeats=1000{settings}")
        allowance = Allowance(RunLimits(Caps(), Spend()), Caps(steps=steps), Spend(), 0)
        bench.port = Port(
            gateway, made.access, allowance, bench.journal, no_policy(allowance, bench.journal, load_rates())
        )
        agent = bench.agent = made.create(None)
        assert recalling is None or agent.recall(recalling)
        return [agent.work(each, bench) for each in rounds or [Round("m", 1, "Do it.", "Do it.")]][-1]

    yield run
    gateway.close()
