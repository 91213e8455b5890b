"""Installs an agent's program over a task's image.

The script runs in a container that is thrown away, and only one folder is taken from it. So the installers that it
fetches, and the host's proxy settings and passwords that it is lent, never reach an agent.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import docker
from docker.types import LogConfig

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.builders import LENT, lend, lent_settings, output_of, require_success, throwaway
from milepost.harness.sandboxes.engine import BUILD_SECONDS, ENGINE_ERRORS, LABEL, build_network, root_cause
from milepost.harness.sandboxes.protocol import Layer

RECIPE = Path(__file__).with_name("install_layer.sh")
PREFIX = "/opt/agent"
SCRATCH = "/milepost-scratch"


def install(api: docker.APIClient, layer: Layer, base: str, tag: str) -> None:
    failure = f"{layer.name} could not be installed"
    try:
        with _builder(api, layer, base) as builder, throwaway(api, base, command=["bash"]) as target:
            log = bytearray()
            archive = output_of(api, builder, log)
            if first := next(archive, None):
                api.put_archive(target, "/", chain([first], archive))
            require_success(api, builder, log, failure)
            repository, version = tag.split(":")
            api.commit(target, repository, version)
    except ENGINE_ERRORS as error:
        raise HarnessError(f"{failure}: {root_cause(error)}") from None


@contextmanager
def _builder(api: docker.APIClient, layer: Layer, base: str) -> Iterator[str]:
    with throwaway(
        api,
        base,
        entrypoint=["bash", "-c", RECIPE.read_text(), "install", str(LENT / "install"), str(BUILD_SECONDS)],
        command=[],
        user="0:0",
        environment=lent_settings() | {"PREFIX": PREFIX, "HOME": SCRATCH, "TMPDIR": SCRATCH},
        labels={LABEL: layer.name},
        host_config=api.create_host_config(
            network_mode=build_network(),
            log_config=LogConfig(type="none"),
            tmpfs=dict.fromkeys((PREFIX, SCRATCH), "rw,exec,mode=755"),  # many small files are slow on disk
        ),
    ) as container:
        lend(api, container, {"install": layer.script.encode()})
        yield container
