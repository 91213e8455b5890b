"""Installs an agent's program over a task's image.

The script runs in a container that is thrown away, and only one folder is taken from it. So the installers that it
fetches, and the host's proxy settings and passwords that it is lent, never reach an agent.
"""

import os
import re
import ssl
import tarfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from io import BytesIO
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

import docker
from docker.types import LogConfig

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.engine import BUILD_SECONDS, ENGINE_ERRORS, LABEL, build_network, root_cause
from milepost.harness.sandboxes.protocol import Layer
from milepost.records.text import printable

RECIPE = Path(__file__).with_name("install_layer.sh")
PREFIX = "/opt/agent"
LENT = PurePosixPath("/milepost-build")
SCRATCH = "/milepost-scratch"
NETWORK_SETTINGS = re.compile(
    r"(https?|all|no)_proxy|pip_(index_url|extra_index_url|trusted_host)|npm_config_registry", re.IGNORECASE
)
CERTIFICATE_SETTINGS = ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
LOG_BYTES = 64 * 1024
LAST_LINES = 8


def install(api: docker.APIClient, layer: Layer, base: str, tag: str) -> None:
    try:
        with _builder(api, layer, base) as builder, _container(api, base, command=["bash"]) as target:
            log = bytearray()
            archive = _output(api, builder, log)
            if first := next(archive, None):
                api.put_archive(target, "/", chain([first], archive))
            if status := api.wait(builder)["StatusCode"]:
                raise HarnessError(
                    f"{layer.name} could not be installed: its script ended with status {status}, saying: "
                    f"{_last_words(bytes(log))} If builds have no network here, set MILEPOST_BUILD_NETWORK=host."
                )
            repository, version = tag.split(":")
            api.commit(target, repository, version)
    except ENGINE_ERRORS as error:
        raise HarnessError(f"{layer.name} could not be installed: {root_cause(error)}") from None


@contextmanager
def _builder(api: docker.APIClient, layer: Layer, base: str) -> Iterator[str]:
    env = {name: value for name, value in os.environ.items() if NETWORK_SETTINGS.fullmatch(name)}
    if certificates := _certificates():
        env |= dict.fromkeys(CERTIFICATE_SETTINGS, str(LENT / "certificates.pem"))
    with _container(
        api,
        base,
        entrypoint=["bash", "-c", RECIPE.read_text(), "install", str(LENT / "install"), str(BUILD_SECONDS)],
        command=[],
        user="0:0",
        environment=env | {"PREFIX": PREFIX, "HOME": SCRATCH, "TMPDIR": SCRATCH},
        labels={LABEL: layer.name},
        host_config=api.create_host_config(
            network_mode=build_network(),
            log_config=LogConfig(type="none"),
            tmpfs=dict.fromkeys((PREFIX, SCRATCH), "rw,exec,mode=755"),  # many small files are slow on disk
        ),
    ) as container:
        api.put_archive(container, "/", _archive({"install": layer.script.encode(), "certificates.pem": certificates}))
        yield container


@contextmanager
def _container(api: docker.APIClient, image: str, **options: Any) -> Iterator[str]:
    container = api.create_container(image, use_config_proxy="environment" in options, **options)["Id"]
    try:
        yield container
    finally:
        with suppress(*ENGINE_ERRORS):
            api.remove_container(container, force=True, v=True)


def _output(api: docker.APIClient, container: str, log: bytearray) -> Iterator[bytes]:
    """Starts the container, and gives its stdout. The end of its stderr is left in `log`."""
    frames: Any = api.attach(container, stream=True, demux=True)
    with closing(frames):
        api.start(container)
        for output, errors in frames:
            log += errors or b""
            del log[:-LOG_BYTES]
            if output:
                yield output


def _certificates() -> bytes:
    """Every authority that the host trusts, since a company's proxy signs with its own."""
    names = [ssl.get_default_verify_paths().openssl_cafile, *map(os.environ.get, CERTIFICATE_SETTINGS)]
    files = {Path(name).resolve() for name in names if name and os.path.isfile(name)}
    # A bundle may hold a private key too.
    pattern = re.compile(rb"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)
    return b"".join(found + b"\n" for file in sorted(files) for found in pattern.findall(file.read_bytes()))


def _archive(files: dict[str, bytes]) -> bytes:
    packed = BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"{LENT.name}/{name}")
            entry.size = len(content)
            archive.addfile(entry, BytesIO(content))
    return packed.getvalue()


def _last_words(log: bytes) -> str:
    text = re.sub(r"//[^/\s]*@", "//", log.decode(errors="replace"))  # an address may hold a password
    lines = [line.strip()[:200] for line in text.splitlines() if line.strip()]
    return printable(" | ".join(lines[-LAST_LINES:])) or "nothing."
