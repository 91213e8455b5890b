"""Builds the images that tasks need, once for each distinct content."""

import hashlib
import os
import threading
from collections.abc import Callable, Hashable
from io import BytesIO
from pathlib import Path
from typing import Any

import docker
from docker.errors import BuildError, ImageNotFound

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes import layers, set_up
from milepost.harness.sandboxes.builders import NETWORK_ADVICE, last_words
from milepost.harness.sandboxes.engine import BUILD_SECONDS, ENGINE_ERRORS, build_network, root_cause
from milepost.harness.sandboxes.protocol import Environment, Layer, Recipe

DOCKERFILE = Path(__file__).with_name("Dockerfile")
RUNTIME_DOCKERFILE = Path(__file__).with_name("runtime.Dockerfile")
DEFAULT_BASE = "debian:bookworm-slim"
ONCE = "This happens once, and takes a minute or so."

Note = Callable[[str], None]


class Images:
    def __init__(self, client: docker.DockerClient) -> None:
        self._client = client
        self._lock = threading.RLock()
        self._settled: dict[Hashable, str | HarnessError] = {}

    def get(self, environment: Environment, layer: Layer | None = None, note: Note = lambda text: None) -> str:
        """The image's name."""
        recipe = environment.recipe
        if recipe and recipe.has_dockerfile:
            image = self._once(self._build_own, recipe, note)
        elif environment.image:
            image = self._once(self._fetch, environment.image, note)
        else:
            image = self._once(self._build_usual, tuple(sorted(environment.packages)), note)
        if recipe and recipe.has_script:
            image = self._once(self._set_up, recipe, image, note)
        if environment.may_lack_python:
            image = self._once(self._add_runtime, image, note)
        return self._once(self._install, layer, image, note) if layer else image

    def _once(self, make: Callable[..., str], *arguments: Any) -> str:
        """The last argument is the note. A failure is remembered, so that each trial doesn't wait for it again."""
        key = (make, *arguments[:-1])
        with self._lock:
            if key not in self._settled:
                try:
                    self._settled[key] = make(*arguments)
                except HarnessError as error:
                    self._settled[key] = error
                except ENGINE_ERRORS as error:
                    self._settled[key] = HarnessError(f"the sandbox image could not be built: {root_cause(error)}")
        if isinstance(image := self._settled[key], HarnessError):
            raise HarnessError(*image.args)
        return image

    def _fetch(self, name: str, note: Note) -> str:
        try:
            try:
                return str(self._client.images.get(name).id)
            except ImageNotFound:
                note(f"Pulling the image {name}.")
                return str(self._client.images.pull(name).id)
        except ENGINE_ERRORS as error:
            raise HarnessError(f"the image {name} is missing and could not be pulled: {root_cause(error)}") from None

    def _build_usual(self, packages: tuple[str, ...], note: Note) -> str:
        base = os.environ.get("MILEPOST_BASE_IMAGE") or DEFAULT_BASE
        recipe = DOCKERFILE.read_bytes()
        if self._lacks(tag := _tag("sandbox", recipe, self._fetch(base, note), packages)):
            note(f"Building the sandbox image from {base}. {ONCE}")
            arguments = {"BASE": base, "PACKAGES": " ".join(packages)}
            self._build(tag, f"from {base}", fileobj=BytesIO(recipe), buildargs=arguments)
        return tag

    def _build_own(self, recipe: Recipe, note: Note) -> str:
        if self._lacks(tag := _tag("task", recipe.digest)):
            note(f"Building {recipe.folder}/Dockerfile. This happens once.")
            self._build(tag, f"from {recipe.folder}/Dockerfile", path=recipe.folder)
        return tag

    def _set_up(self, recipe: Recipe, base: str, note: Note) -> str:
        if self._lacks(tag := _tag("task", set_up.SCRIPT, recipe.digest, self._fetch(base, note))):
            note("Running the task's set-up script over its image. This happens once.")
            set_up.set_up(self._client.api, recipe, base, tag)
        return tag

    def _add_runtime(self, image: str, note: Note) -> str:
        recipe, usual = RUNTIME_DOCKERFILE.read_bytes(), self._once(self._build_usual, (), note)
        if self._lacks(tag := _tag("task", recipe, usual, self._fetch(image, note))):
            self._build(tag, f"over {image}", fileobj=BytesIO(recipe), buildargs={"BASE": usual, "IMAGE": image})
        return tag

    def _install(self, layer: Layer, base: str, note: Note) -> str:
        if self._lacks(tag := _tag("agent", layers.RECIPE.read_bytes(), self._fetch(base, note), layer.script)):
            note(f"Installing {layer.name} over the sandbox image. {ONCE}")
            layers.install(self._client.api, layer, base, tag)
        return tag

    def _lacks(self, tag: str) -> bool:
        return not self._client.api.images(tag, quiet=True)

    def _build(self, tag: str, whence: str, **source: Any) -> None:
        try:
            self._client.images.build(
                tag=tag, network_mode=build_network(), rm=True, forcerm=True, timeout=BUILD_SECONDS, **source
            )
        except BuildError as error:
            log = "".join(str(part.get("stream", "")) for part in error.build_log if isinstance(part, dict))
            complaints = [line for line in log.splitlines() if "E: " in line or "W: " in line]
            said = " ".join(complaints[:3]) or last_words(f"{log}\n{error.msg}")
            raise HarnessError(f"the sandbox image could not be built {whence}: {said} {NETWORK_ADVICE}") from None


def _tag(kind: str, *content: object) -> str:
    return f"milepost-{kind}:{hashlib.sha256(repr(content).encode()).hexdigest()[:16]}"
