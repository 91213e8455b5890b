"""Containers that run a script on the build network, with the host's registry settings and certificates on loan."""

import os
import re
import ssl
import tarfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import docker

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.engine import ENGINE_ERRORS
from milepost.records.text import printable

LENT = PurePosixPath("/milepost-build")
NETWORK_SETTINGS = re.compile(
    r"(https?|all|no)_proxy|pip_(index_url|extra_index_url|trusted_host)|npm_config_registry", re.IGNORECASE
)
CERTIFICATE_SETTINGS = ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
LOG_BYTES = 64 * 1024
LAST_LINES = 8
NETWORK_ADVICE = "If builds have no network here, set MILEPOST_BUILD_NETWORK=host."


def lent_settings() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if NETWORK_SETTINGS.fullmatch(name)}
    return env | dict.fromkeys(CERTIFICATE_SETTINGS if _certificates() else (), str(LENT / "certificates.pem"))


def lend(api: docker.APIClient, container: str, files: dict[str, bytes]) -> None:
    """Puts these and the certificates in `LENT`."""
    packed = BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in (files | {"certificates.pem": _certificates()}).items():
            entry = tarfile.TarInfo(f"{LENT.name}/{name}")
            entry.size = len(content)
            archive.addfile(entry, BytesIO(content))
    api.put_archive(container, "/", packed.getvalue())


@contextmanager
def throwaway(api: docker.APIClient, image: str, **options: Any) -> Iterator[str]:
    container = api.create_container(image, use_config_proxy="environment" in options, **options)["Id"]
    try:
        yield container
    finally:
        with suppress(*ENGINE_ERRORS):
            api.remove_container(container, force=True, v=True)


def output_of(api: docker.APIClient, container: str, log: bytearray) -> Iterator[bytes]:
    """Starts the container, and gives its stdout. The end of its stderr is left in `log`."""
    frames: Any = api.attach(container, stream=True, demux=True)
    with closing(frames):
        api.start(container)
        for output, errors in frames:
            log += errors or b""
            del log[:-LOG_BYTES]
            if output:
                yield output


def require_success(api: docker.APIClient, container: str, log: bytearray, failure: str) -> None:
    if status := api.wait(container)["StatusCode"]:
        said = last_words(log.decode(errors="replace"))
        raise HarnessError(f"{failure}: its script ended with status {status}, saying: {said} {NETWORK_ADVICE}")


def last_words(log: str) -> str:
    text = re.sub(r"//[^/\s]*@", "//", log)  # an address may hold a password
    lines = [line.strip()[:200] for line in text.splitlines() if line.strip()]
    return printable(" | ".join(lines[-LAST_LINES:])) or "nothing."


def _certificates() -> bytes:
    """Every authority that the host trusts, since a company's proxy signs with its own."""
    names = [ssl.get_default_verify_paths().openssl_cafile, *map(os.environ.get, CERTIFICATE_SETTINGS)]
    files = {Path(name).resolve() for name in names if name and os.path.isfile(name)}
    # A bundle may hold a private key too.
    pattern = re.compile(rb"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)
    return b"".join(found + b"\n" for file in sorted(files) for found in pattern.findall(file.read_bytes()))
