"""Finds a container engine."""

import os
from http import HTTPStatus
from pathlib import Path

import docker
from docker.errors import APIError, DockerException

from milepost.harness.sandboxes.protocol import EngineLostError, SandboxLostError, UnavailableError

# The SDK's connection errors come from `requests`, which derives them from OSError.
ENGINE_ERRORS = (DockerException, OSError)
PROBE_SECONDS = 10
CALL_SECONDS = 120
BUILD_SECONDS = 3600
LABEL = "milepost.sandbox"


def connect() -> docker.DockerClient:
    """Tries what the user chose (DOCKER_HOST, else the context), then rootless Docker's and Podman's sockets."""
    causes = []
    for address in (None, *_usual_sockets()):
        try:
            if address:
                client = docker.DockerClient(base_url=address, timeout=PROBE_SECONDS)
            else:
                client = docker.from_env(timeout=PROBE_SECONDS)
            client.ping()
        except ENGINE_ERRORS as error:
            causes.append(root_cause(error))
            continue
        client.api.timeout = CALL_SECONDS
        return client
    where = f" at DOCKER_HOST={os.environ['DOCKER_HOST']}" if os.environ.get("DOCKER_HOST") else ""
    remedy = (
        "Join the `docker` group, or use rootless Docker or Podman."
        if "Permission denied" in causes
        else "Start Docker (https://docs.docker.com/engine/install/), or Podman's socket with "
        "`systemctl --user start podman.socket`."
    )
    raise UnavailableError(f"no container engine answers{where} ({causes[0]}). {remedy}")


def remove_containers(client: docker.DockerClient, owner: str) -> int:
    """Gives their number."""
    try:
        found = client.api.containers(all=True, quiet=True, filters={"label": f"{LABEL}={owner}"})
        for container in found:
            try:
                client.api.remove_container(container["Id"], force=True, v=True)
            except APIError as error:
                if error.status_code not in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):  # gone, or going
                    raise
    except ENGINE_ERRORS as error:
        raise UnavailableError(f"the engine could not remove a container ({root_cause(error)}).") from None
    return len(found)


def failure(what: str, error: BaseException) -> SandboxLostError:
    return (SandboxLostError if isinstance(error, APIError) else EngineLostError)(f"{what}: {root_cause(error)}")


def build_network() -> str | None:
    return os.environ.get("MILEPOST_BUILD_NETWORK") or None


def _usual_sockets() -> list[str]:
    if os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT"):
        return []
    runtime = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
    sockets = (runtime / "docker.sock", runtime / "podman/podman.sock", Path("/run/podman/podman.sock"))
    return [f"unix://{path}" for path in sockets if os.path.exists(path)]


def root_cause(error: BaseException) -> str:
    """The engine's own words, or the system's, without the SDK's wrapping."""
    if explanation := getattr(error, "explanation", None):
        return str(explanation).strip()
    # Where the SDK lacks an extra, as for ssh://, it says so itself and a NameError lies beneath.
    if (inner := error.__cause__ or error.__context__) and not isinstance(inner, NameError):
        return root_cause(inner)
    return getattr(error, "strerror", None) or str(error)
