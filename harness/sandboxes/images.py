"""Builds the images that tasks need, once for each distinct content."""

import hashlib
import os
import threading
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import docker
from docker.errors import BuildError, ImageNotFound

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.engine import ENGINE_ERRORS, root_cause
from milepost.harness.sandboxes.protocol import Environment

DOCKERFILE = Path(__file__).with_name("Dockerfile")
DEFAULT_BASE = "debian:bookworm-slim"
BUILD_SECONDS = 3600


class Images:
    def __init__(self, client: docker.DockerClient) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._settled: dict[tuple[str | None, tuple[str, ...]], str | HarnessError] = {}

    def get(self, environment: Environment, note: Callable[[str], None] = lambda text: None) -> str:
        """The image's name. A failure is remembered, so that each trial doesn't wait for it again."""
        key = environment.image, tuple(sorted(environment.packages))
        with self._lock:
            if key not in self._settled:
                try:
                    self._settled[key] = self._fetch(key[0]) if key[0] else self._build(key[1], note)
                except HarnessError as error:
                    self._settled[key] = error
        if isinstance(image := self._settled[key], HarnessError):
            raise HarnessError(*image.args)
        return image

    def _fetch(self, name: str) -> str:
        try:
            try:
                return str(self._client.images.get(name).id)
            except ImageNotFound:
                return str(self._client.images.pull(name).id)
        except ENGINE_ERRORS as error:
            raise HarnessError(f"the image {name} is missing and could not be pulled: {root_cause(error)}") from None

    def _build(self, packages: tuple[str, ...], note: Callable[[str], None]) -> str:
        base = os.environ.get("MILEPOST_BASE_IMAGE") or DEFAULT_BASE
        recipe = DOCKERFILE.read_bytes()
        tag = (
            "milepost-sandbox:" + hashlib.sha256(recipe + repr((self._fetch(base), packages)).encode()).hexdigest()[:16]
        )
        try:
            if not self._client.api.images(tag, quiet=True):
                note(f"Building the sandbox image from {base}. This happens once, and takes a minute or so.")
                self._client.images.build(
                    fileobj=BytesIO(recipe),
                    tag=tag,
                    buildargs={"BASE": base, "PACKAGES": " ".join(packages)},
                    network_mode=os.environ.get("MILEPOST_BUILD_NETWORK") or None,
                    rm=True,
                    forcerm=True,
                    timeout=BUILD_SECONDS,
                )
        except BuildError as error:
            log = "".join(str(part.get("stream", "")) for part in error.build_log if isinstance(part, dict))
            complaints = [line for line in log.splitlines() if "E: " in line or "W: " in line] or [error.msg]
            raise HarnessError(
                f"the sandbox image could not be built from {base}: {' '.join(complaints[:3])} "
                "If builds have no network here, set MILEPOST_BUILD_NETWORK=host."
            ) from None
        except ENGINE_ERRORS as error:
            raise HarnessError(f"the sandbox image could not be built: {root_cause(error)}") from None
        return tag
