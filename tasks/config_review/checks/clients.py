"""Small HTTP, DNS and PostgreSQL clients. Each connects to a port on 127.0.0.1 from the address `source`."""

import hashlib
import hmac
import socket
import struct
from base64 import b64decode, b64encode
from contextlib import suppress

PATIENCE = 10
A, SOA, TXT, AXFR = 1, 6, 16, 252


def _connect(source: str, port: int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", port), PATIENCE, (source, 0))


def http(source: str, port: int, request: str, headers: dict[str, str]) -> tuple[int, dict[str, list[str]], str]:
    """Sends `request`, such as "GET /", as it is. Returns status, headers and body; the status of no answer is 0."""
    lines = [f"{request} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "Connection: close"]
    data = b""
    with suppress(ConnectionError), _connect(source, port) as peer:
        peer.sendall("\r\n".join([*lines, "", ""]).encode())
        data = peer.makefile("rb").read(1 << 20)
    head, _, body = data.decode("latin-1").partition("\r\n\r\n")
    found: dict[str, list[str]] = {}
    for line in head.split("\r\n")[1:]:
        name, _, value = line.partition(":")
        found.setdefault(name.lower(), []).append(value.strip())
    return int(head[9:12]) if head[9:12].isdecimal() else 0, found, body


class DnsReply:
    def __init__(self, data: bytes) -> None:
        _, flags, _, self.answers = struct.unpack("!4H", data[:8]) if len(data) >= 8 else (0, 2, 0, 0)
        self.code = flags & 15
        self.offers_recursion = bool(flags & 128)
        self._data = data

    def holds(self, address: str) -> bool:
        return b"\0\4" + socket.inet_aton(address) in self._data


def dns_query(source: str, port: int, name: str, kind: int = A) -> DnsReply:
    return _dns(source, port, struct.pack("!6H", 1, 256, 1, 0, 0, 0) + _name(name) + struct.pack("!2H", kind, 1))


def dns_update(source: str, port: int, zone: str, label: str) -> DnsReply:
    """Asks to add a TXT record."""
    head = struct.pack("!6H", 1, 5 << 11, 1, 0, 1, 0) + _name(zone) + struct.pack("!2H", SOA, 1)
    return _dns(source, port, head + _name(f"{label}.{zone}") + struct.pack("!2HIH", TXT, 1, 60, 2) + b"\1x")


def _name(name: str) -> bytes:
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def _dns(source: str, port: int, message: bytes) -> DnsReply:
    with suppress(ConnectionError), _connect(source, port) as peer:
        peer.sendall(len(message).to_bytes(2) + message)
        stream = peer.makefile("rb")
        return DnsReply(stream.read(int.from_bytes(stream.read(2))))
    return DnsReply(b"")


def postgres(source: str, port: int, startup: dict[str, str], password: str | None, query: str = "") -> str | None:
    """Logs in with `startup` (user, database, ...). Returns the query's first value, or "", or None if refused."""
    fields = struct.pack("!I", 3 << 16) + "".join(f"{key}\0{value}\0" for key, value in startup.items()).encode()
    with suppress(ConnectionError), _connect(source, port) as peer:

        def send(kind: bytes, body: bytes) -> None:
            peer.sendall(kind + (len(body) + 4).to_bytes(4) + body)

        send(b"", fields + b"\0")
        stream, value = peer.makefile("rb"), ""
        while (kind := stream.read(1)) in (b"R", b"S", b"K", b"N", b"T", b"D", b"C", b"Z"):
            body = stream.read(min(max(int.from_bytes(stream.read(4)) - 4, 0), 1 << 20))
            if kind == b"R" and int.from_bytes(body[:4]) not in (0, 12):
                if password is None or (answer := _authenticate(body, password)) is None:
                    return None
                send(b"p", answer)
            elif kind == b"D":
                value = body[6:].decode(errors="replace")
            elif kind == b"Z":
                if not query:
                    return value
                send(b"Q", query.encode() + b"\0")
                query = ""
    return None


def _authenticate(request: bytes, password: str) -> bytes | None:
    """The next message of a SCRAM login. Other methods get none."""
    hello, step = b"n=,r=lab", int.from_bytes(request[:4])
    if step == 10:
        return b"SCRAM-SHA-256\0" + (len(hello) + 3).to_bytes(4) + b"n,," + hello
    if step != 11:
        return None
    nonce, salt, rounds = (part[2:] for part in request[4:].split(b","))
    key = hmac.digest(
        hashlib.pbkdf2_hmac("sha256", password.encode(), b64decode(salt), int(rounds)), b"Client Key", "sha256"
    )
    final = b"c=biws,r=" + nonce
    signature = hmac.digest(hashlib.sha256(key).digest(), b",".join([hello, request[4:], final]), "sha256")
    return final + b",p=" + b64encode(bytes(a ^ b for a, b in zip(key, signature, strict=True)))
