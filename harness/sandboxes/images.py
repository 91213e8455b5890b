"""Builds the images that tasks need, once for each distinct content."""

import hashlib
import os
import threading
from collections.abc import Callable, Hashable
from io import BytesIO
from pathlib import Path

import docker
from docker.errors import BuildError, ImageNotFound

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes import layers
from milepost.harness.sandboxes.engine import BUILD_SECONDS, ENGINE_ERRORS, build_network, root_cause
from milepost.harness.sandboxes.protocol import Environment, Layer

DOCKERFILE = Path(__file__).with_name("Dockerfile")
DEFAULT_BASE = "debian:bookworm-slim"


class Images:
    def __init__(self, client: docker.DockerClient) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._settled: dict[Hashable, str | HarnessError] = {}

    def get(
        self, environment: Environment, layer: Layer | None = None, note: Callable[[str], None] = lambda text: None
    ) -> str:
        """The image's name."""
        name, packages = environment.image, tuple(sorted(environment.packages))
        base = self._once((name, packages), lambda: self._fetch(name) if name else self._build(packages, note))
        return self._once((base, layer), lambda: self._install(layer, base, note)) if layer else base

    def _once(self, key: Hashable, make: Callable[[], str]) -> str:
        """A failure is remembered, so that each trial doesn't wait for it again."""
        with self._lock:
            if key not in self._settled:
                try:
                    self._settled[key] = make()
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

    def _install(self, layer: Layer, base: str, note: Callable[[str], None]) -> str:
        content = layers.RECIPE.read_bytes() + repr((self._fetch(base), layer.script)).encode()
        tag = f"milepost-agent:{hashlib.sha256(content).hexdigest()[:16]}"
        if not self._client.api.images(tag, quiet=True):
            note(f"Installing {layer.name} over the sandbox image. This happens once, and takes a minute or so.")
            layers.install(self._client.api, layer, base, tag)
        return tag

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
                    network_mode=build_network(),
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
