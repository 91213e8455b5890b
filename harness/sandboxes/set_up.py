"""Runs a task's `environment/setup.sh` over its image, and keeps what that installs."""

import shlex
import tarfile
from tempfile import TemporaryFile

import docker
from docker.types import LogConfig

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.builders import LENT, lend, lent_settings, output_of, require_success, throwaway
from milepost.harness.sandboxes.engine import BUILD_SECONDS, ENGINE_ERRORS, LABEL, build_network, root_cause
from milepost.harness.sandboxes.protocol import SETUP_SCRIPT, Layout, Recipe

WORKSPACE = Layout().workspace  # so that what is installed in place is found there later
# An image keeps its container's variables, so the lent ones come in a file. They and the home folder are removed.
SCRIPT = f"""set -e
. {LENT}/settings
export HOME={LENT}/home DEBIAN_FRONTEND=noninteractive
mkdir "$HOME"
cd {WORKSPACE}
sed 's/\\r$//' {SETUP_SCRIPT} >{LENT}/script
timeout {BUILD_SECONDS} bash -euo pipefail {LENT}/script </dev/null >&2
cd /
rm -rf {WORKSPACE} {LENT}
"""


def set_up(api: docker.APIClient, recipe: Recipe, base: str, tag: str) -> None:
    failure = f"{recipe.folder}/{SETUP_SCRIPT} failed"
    settings = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in lent_settings().items())
    host = api.create_host_config(network_mode=build_network(), log_config=LogConfig(type="none"))
    options = {"entrypoint": ["bash", "-c", SCRIPT], "command": [], "user": "0:0", "labels": {LABEL: "set-up"}}
    try:
        with throwaway(api, base, host_config=host, **options) as container, TemporaryFile() as packed:
            with tarfile.open(fileobj=packed, mode="w") as archive:
                archive.add(recipe.folder, WORKSPACE)
            packed.seek(0)
            api.put_archive(container, "/", packed)
            lend(api, container, {"settings": settings.encode()})
            log = bytearray()
            list(output_of(api, container, log))
            require_success(api, container, log, failure)
            repository, version = tag.split(":")
            api.commit(container, repository, version)
    except ENGINE_ERRORS as error:
        raise HarnessError(f"{failure}: {root_cause(error)}") from None
