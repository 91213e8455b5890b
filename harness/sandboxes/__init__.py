"""Places to run agents and checks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from milepost.harness.owner import Owner
from milepost.harness.sandboxes.protocol import Backend, UnavailableError
from milepost.records.errors import InputError


@dataclass(frozen=True)
class Site:
    """What a backend needs to know of the run that it serves."""

    owner: Owner = field(default_factory=Owner)
    hidden: Sequence[Path] = ()  # folders that no sandbox may see


def _docker(site: Site) -> Backend:
    from milepost.harness.sandboxes.docker import DockerBackend

    return DockerBackend(site.owner.name)


def _bubblewrap(site: Site) -> Backend:
    from milepost.harness.sandboxes.bubblewrap import BubblewrapBackend

    return BubblewrapBackend(site.owner, site.hidden)


def _process(site: Site) -> Backend:
    from milepost.harness.sandboxes.process import ProcessBackend

    return ProcessBackend(site.owner)


# In order of preference.
BACKENDS: dict[str, Callable[[Site], Backend]] = {"docker": _docker, "bubblewrap": _bubblewrap, "process": _process}


def choose_backend(name: str, site: Site, *, trusted: bool) -> Backend:
    """`auto` goes without isolation only if all that will run is `trusted`."""
    reasons = []
    for candidate in BACKENDS if name == "auto" else [name]:
        if name == "auto" and candidate == "process" and not trusted:
            reasons.append("To run with no isolation at all, pass --sandbox process.")
            break
        try:
            return BACKENDS[candidate](site)
        except UnavailableError as error:
            reasons.append(f"For {candidate}: {error}")
    raise InputError(f"--sandbox {name}: no sandbox is available. {' '.join(reasons)}")
