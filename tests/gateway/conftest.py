"""A real gateway in this process, on a loopback port where a sandbox's relay would be."""

import asyncio
import json
import os
import tomllib
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

import httpx2
import msgspec
import pytest
from aiohttp import web

from milepost.harness.agents.spec import Spec
from milepost.harness.gateway.access import GatewaySettings, ResultPatterns
from milepost.harness.gateway.gateway import Gateway
from milepost.harness.gateway.meter import Meter
from milepost.harness.gateway.server import Front
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.limits.ledger import Spend
from milepost.harness.limits.run_limits import RunLimits
from milepost.harness.rates import load_rates
from milepost.records.costs import trial_cost
from milepost.records.history import events_of
from milepost.records.plan import Caps
from milepost.records.rates import ModelPrice
from milepost.records.workspaces.store import Store
from support.model_requests import PATHS, request_for
from support.oversight import no_policy
from support.provider import MODEL, RATES

NO_CAPS = Caps()
NO_PATTERNS = ResultPatterns()


class Trial:
    """One trial's side of the gateway, with its clock running."""

    def __init__(self, run, caps, settings, results):
        spec = Spec("test", "")
        access = spec.access(settings, spec.route(f"openai/{MODEL}"), spec.route(f"anthropic/{MODEL}"))
        self.run = run
        self.journal = Journal(run.folder / "trials" / str(len(run.trials)), lambda event: None)
        self.allowance = Allowance(run.limits, caps, Spend(), 0)
        self.meter = Meter(
            run.gateway,
            replace(access, results=results),
            self.allowance,
            self.journal,
            no_policy(self.allowance, self.journal, run.gateway.rates),
        )
        run.cleanup.enter_context(self.allowance.clock.set(running=True))

    @cached_property
    def url(self):
        async def listen():
            handler = web.Server(Front(self.meter).handle, handler_cancellation=True)
            return await asyncio.get_running_loop().create_server(handler, "127.0.0.1", 0)

        return f"http://127.0.0.1:{self.run.gateway.run(listen()).sockets[0].getsockname()[1]}"

    def post(self, api="chat", text="Go on.", **fields):
        return self.run.http.post(self.url + PATHS[api], content=json.dumps(request_for(api, text, **fields)))

    def settle(self):
        self.run.gateway.run(self.meter.close_round())

    def events(self, kind):
        self.settle()
        return events_of(self.journal.events, kind)

    @property
    def cost(self):
        self.settle()
        return trial_cost(self.journal.events, self.run.gateway.rates, None)


class Run:
    def __init__(self, folder, cleanup, caps, per_minute, tools):
        models = msgspec.convert(tomllib.loads(RATES)["models"], dict[str, ModelPrice])
        rates = msgspec.structs.replace(load_rates(), models=models, tools=tools)
        self.folder = folder
        self.cleanup = cleanup
        self.notes = []
        self.trials = []
        self.limits = RunLimits(caps, Spend())
        self.gateway = Gateway(rates, Store(folder / "objects"), per_minute, self.notes.append)
        cleanup.callback(self.gateway.close)
        self.http = cleanup.enter_context(httpx2.Client(timeout=60, verify=False, trust_env=False))

    def trial(self, caps=NO_CAPS, results=NO_PATTERNS, **settings):
        self.trials.append(Trial(self, caps, GatewaySettings(**settings), results))
        return self.trials[-1]


@pytest.fixture(params=list(PATHS))
def api(request):
    return request.param


@pytest.fixture
def open_run(tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)

    def start(provider, caps=NO_CAPS, per_minute=None, tools=None, **env):
        for name, value in (provider.env | env).items():
            monkeypatch.setenv(name, value)
        return Run(tmp_path_factory.mktemp("run"), cleanup, caps, per_minute, tools or {})

    with ExitStack() as cleanup:
        yield start
