"""Finds out what works on this machine by trying it."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes import BACKENDS, Site
from milepost.harness.sandboxes.protocol import Environment, UnavailableError
from milepost.harness.sandboxes.sandbox import Command, Sandbox
from milepost.records.workspaces.store import Store

PROBE_SECONDS = 60


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    works: bool
    detail: str


def examine_sandboxes(note: Callable[[str], None]) -> Iterator[Diagnosis]:
    for name, make in BACKENDS.items():
        try:
            with closing(make(Site())) as backend, tempfile.TemporaryDirectory() as scratch:
                backend.prepare(Environment(), note)
                with Sandbox(backend, Environment(), Store(Path(scratch))) as sandbox:
                    result = sandbox.run(Command(["bash", "-c", "python3 -m pytest --version"], PROBE_SECONDS))
                yield Diagnosis(name, result.status == 0, f"{backend.describe()}; {result.output.strip()}")
        except (UnavailableError, HarnessError) as error:
            yield Diagnosis(name, False, str(error))


def examine_providers() -> Iterator[Diagnosis]:
    """Only whether the variables are set: no value is shown, and no provider is contacted."""
    for provider in ("openai", "anthropic"):
        key, address = f"{provider.upper()}_API_KEY", f"{provider.upper()}_BASE_URL"
        found = [name for name in (key, address) if os.environ.get(name)]
        remedy = f"Needed only for {provider} models. Set {key}, or {address} for a local server."
        yield Diagnosis(provider, bool(found), f"set, but not tried: {', '.join(found)}" if found else remedy)
