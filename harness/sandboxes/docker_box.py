"""One container, and the stream that is attached to it."""

import socket
import struct
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from typing import Any

import docker

from milepost.harness.sandboxes.engine import ENGINE_ERRORS, failure
from milepost.harness.sandboxes.protocol import (
    ImageSettings,
    Layout,
    Probe,
    SandboxWreckedError,
    loss,
)

FRAME_HEADER = struct.Struct(">BxxxL")  # the stream (1 is stdout), then the length
STDOUT = 1
REMOVED = 2  # a kind of change


class DockerBox:
    def __init__(self, api: docker.APIClient, container: str, layout: Layout, remove: Callable[[str], None]) -> None:
        self._remove = remove
        self.layout = layout
        self._api = api
        self._container = container
        self._stderr = b""
        self._frames = bytearray()
        self._attached: Any = None
        try:
            self._attached = api.attach_socket(container, params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            # Over a Unix socket or plain TCP the SDK gives a read-only wrapper.
            self._socket: socket.socket = getattr(self._attached, "_sock", self._attached)
            api.start(container)
        except BaseException:
            self.destroy()
            raise

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, data: bytes, seconds: float) -> int:
        self._socket.settimeout(seconds)
        return self._socket.send(data)

    def receive(self, seconds: float) -> bytes:
        self._socket.settimeout(seconds)
        while not (output := self._unframe()):
            if not (chunk := self._socket.recv(256 * 1024)):
                break
            self._frames += chunk
        return output

    def recover(self) -> None:
        try:
            self._api.wait(self._container, timeout=5)
            state = self._api.inspect_container(self._container)["State"]
            out_of_memory = state["OOMKilled"] and not self._was_killed(datetime.fromisoformat(state["FinishedAt"]))
        except ENGINE_ERRORS as error:
            raise failure("the container or its engine went away", error) from None
        if out_of_memory:
            raise SandboxWreckedError("the sandbox ran out of memory")
        raise loss(state["ExitCode"], self._stderr.decode(errors="replace"))

    def destroy(self) -> None:
        self._remove(self._container)
        if self._attached is not None:
            if response := getattr(self._attached, "_response", None):
                response.close()
            self._socket.close()

    def _was_killed(self, finished: datetime) -> bool:
        """The engine sets OOMKilled if any command ever ran out of memory, whatever ended the container."""
        end = int(finished.timestamp()) + 2
        kills = self._api.events(since=end - 60, until=end, filters={"container": self._container, "event": "kill"})
        with closing(kills):
            return any(kills)

    def _unframe(self) -> bytes:
        """The output in the frames that have come whole."""
        output = []
        while len(self._frames) >= FRAME_HEADER.size:
            stream, length = FRAME_HEADER.unpack_from(self._frames)
            if len(self._frames) < (end := FRAME_HEADER.size + length):
                break
            if stream == STDOUT:
                output.append(self._frames[FRAME_HEADER.size : end])
            else:
                self._stderr = (self._stderr + self._frames[FRAME_HEADER.size : end])[-500:]
            del self._frames[:end]
        return b"".join(output)


class WholeDockerBox(DockerBox):
    image: ImageSettings

    def changes(self) -> dict[str, bool]:
        try:
            changes = self._api.diff(self._container) or ()
        except ENGINE_ERRORS as error:
            raise failure("the container or its engine went away", error) from None
        return {change["Path"].lstrip("/"): change["Kind"] != REMOVED for change in changes}


def settings_in(config: dict[str, Any]) -> ImageSettings:
    health = config.get("Healthcheck") or {}
    form, *words = health.get("Test") or ["NONE"]
    probe = Probe(
        argv=("sh", "-c", *words) if form == "CMD-SHELL" else tuple(words),
        seconds=health.get("Timeout", 0) / 1e9 or 30,
        interval=1,
        tries=1,
        grace_seconds=(health.get("StartPeriod", 0) + (health.get("Interval") or 30e9) * (health.get("Retries") or 3))
        / 1e9,
        grace_interval=1,
    )
    home = next((line.removeprefix("HOME=") for line in config.get("Env") or () if line.startswith("HOME=")), "")
    return ImageSettings(
        config.get("User") or "", home, tuple(config.get("Entrypoint") or ()), probe if words else None
    )
