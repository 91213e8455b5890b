"""Stand-ins for the services behind the proxies. They read a request as the real ones do, and echo what they read."""

import json
import os
import socket
import threading
from contextlib import suppress
from urllib.parse import unquote

NAMES = ("portal", "cms", "wiki", "api", "ops", "sessions")
SIGNED_IN = "session=valid"


class Call:
    def __init__(self, service: str, head: str) -> None:
        first, *lines = head.split("\r\n")
        self.service = service
        self.method, target, _ = first.split(" ")
        path, _, self.query = target.partition("?")
        path = unquote(path)
        if service == "portal":
            path = "/".join(segment.partition(";")[0] for segment in path.split("/"))
        self.route = os.path.normpath("/" + path.lstrip("/"))
        if service == "ops":
            self.route = self.route.lower()
        self.headers: dict[str, str] = {}
        for line in lines:
            name, _, value = line.partition(":")
            name = name.lower().replace("_", "-")
            self.headers[name] = f"{self.headers[name]},{value.strip()}" if name in self.headers else value.strip()

    def reply(self) -> bytes:
        status, extra = "200 OK", ""
        if self.service == "sessions" and SIGNED_IN not in self.headers.get("cookie", ""):
            status = "401 Unauthorized"
        if self.service == "portal" and self.route.startswith("/invoices/"):
            extra = f"X-Accel-Redirect: /_{self.route[1:]}\r\n"
        body = json.dumps(vars(self))
        return f"HTTP/1.1 {status}\r\n{extra}Content-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}".encode()


class Services:
    """Each listens on `NAME.sock` in `folder`."""

    def __init__(self, folder: str) -> None:
        self.calls: list[Call] = []
        for name in NAMES:
            listener = socket.create_server(f"{folder}/{name}.sock", family=socket.AF_UNIX)
            threading.Thread(target=self._serve, args=(name, listener), daemon=True).start()

    def _serve(self, name: str, listener: socket.socket) -> None:
        while True:
            with listener.accept()[0] as peer, suppress(OSError, ValueError):
                peer.settimeout(5)
                data = b""
                while b"\r\n\r\n" not in data and (more := peer.recv(65536)):
                    data += more
                call = Call(name, data.partition(b"\r\n\r\n")[0].decode("latin-1"))
                self.calls.append(call)
                peer.sendall(call.reply())
