"""Moves files in and out of the sandbox without following a link or opening a FIFO."""

from __future__ import annotations

import hashlib
import os
import re
import stat
from binascii import a2b_base64, b2a_base64
from contextlib import ExitStack

from milepost.harness.sandboxes.inside.wire import receive, send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from milepost.harness.sandboxes.inside.wire import Message

CHUNK_BYTES = 1024**2
PAGE_BYTES = 4096
MAX_PATH_BYTES = 2000


class UnreadableError(Exception):
    """The workspace is past a limit."""


def empty(*folders: str) -> None:
    """These two programs cope with any depth and any modes."""
    script = 'chmod -R u+rwx "$@" 2>/dev/null; find "$@" -mindepth 1 -delete 2>/dev/null'
    if folders := tuple(folder for folder in folders if not os.access(folder, os.R_OK) or os.listdir(folder)):
        os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", script, "sh", *folders], os.environ), 0)


def make_folder(path: str) -> None:
    """Makes sure that `path` is a real folder that can be written to."""
    if os.path.islink(path) or (os.path.lexists(path) and not os.path.isdir(path)):
        os.unlink(path)
    os.makedirs(path, exist_ok=True)
    if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(path, 0o755)


def lay(root: str) -> None:
    """Writes the entries that follow, over whatever is in their way. Parents come before their children."""
    messages = iter(receive, {"end": True})
    try:
        make_folder(root)
        for entry in messages:
            _write(os.path.join(root, entry["path"]), entry, messages)
    except OSError:
        for _ in messages:
            pass
        raise


def _write(path: str, entry: Message, messages: Iterator[Message]) -> None:
    if entry["kind"] == "folder":
        make_folder(path)
        return
    if os.path.isdir(path) and not os.path.islink(path):
        empty(path)
        os.rmdir(path)
    elif os.path.lexists(path):
        os.unlink(path)
    if entry["kind"] == "link":
        os.symlink(entry["content"], path)
        return
    with open(path, "xb") as file:
        written = 0
        while written < entry["size"]:
            written += file.write(a2b_base64(next(messages)["data"]))
        os.fchmod(file.fileno(), entry["mode"])


def freeze(root: str, request: Message) -> None:
    """Sends every entry below `root`, with the content of each file whose digest the harness doesn't know.

    Every file is read each time: sizes and times miss a quick rewrite, or one through a memory map.
    """
    known = {digest for digest, _ in request["known"].values()}
    sizes = {path: size for path, (_, size) in request["known"].items()}
    with ExitStack() as modes:
        found = _named(request) if "paths" in request else _walk(root, request, modes)
        room = request["max_bytes"]
        # What was there before gets its room first, then the smallest of the rest.
        found.sort(key=lambda item: (sizes.get(item[0]) != item[1].st_size, item[1].st_size, item[0]))
        for path, facts in found:
            full = os.path.join(root, path)
            pages = -(-facts.st_size // PAGE_BYTES) * PAGE_BYTES
            if stat.S_ISDIR(facts.st_mode):
                send({"path": path, "kind": "folder"}, more=True)
            elif stat.S_ISLNK(facts.st_mode):
                send({"path": path, "kind": "link", "content": os.readlink(full)}, more=True)
            elif stat.S_ISREG(facts.st_mode) and pages <= min(room, request["max_file_bytes"]):
                room -= pages
                _open_up(full, facts, stat.S_IRUSR, modes)
                _send_file(full, {"path": path, "kind": "file", "mode": facts.st_mode & 0o777}, facts.st_size, known)
            else:
                send({"path": path, "kind": "skipped"}, more=True)


def _walk(root: str, request: Message, modes: ExitStack) -> list[tuple[str, os.stat_result]]:
    found: list[tuple[str, os.stat_result]] = []
    litter = re.compile(request["litter"])
    folders = [""]
    for folder in folders:
        with os.scandir(os.path.join(root, folder)) as entries:
            for entry in entries:
                if litter.fullmatch(entry.name):
                    continue
                path, facts = folder + entry.name, entry.stat(follow_symlinks=False)
                found.append((path, facts))
                if len(found) > request["max_entries"]:
                    raise UnreadableError(f"it has more than {request['max_entries']:,} entries")
                if path.count("/") > request["max_depth"] or len(os.fsencode(path)) > MAX_PATH_BYTES:
                    raise UnreadableError("its folders are nested too deeply")
                if stat.S_ISDIR(facts.st_mode):
                    _open_up(entry.path, facts, stat.S_IRUSR | stat.S_IXUSR, modes)
                    folders.append(path + "/")
    return found


def _named(request: Message) -> list[tuple[str, os.stat_result]]:
    """In a whole container: those of its paths that are there, and if it is `deep`, all below them."""
    found = []
    paths = list(request["paths"])
    for path in paths:
        try:
            facts = os.lstat(f"/{path}")
        except OSError:
            continue
        if stat.S_ISDIR(facts.st_mode) and request["deep"]:
            paths += [f"{path}/{name}" for name in os.listdir(f"/{path}")]
        if stat.S_IFMT(facts.st_mode) in (stat.S_IFDIR, stat.S_IFLNK, stat.S_IFREG):
            found.append((path, facts))
        if len(paths) > request["max_entries"]:
            raise UnreadableError(f"it has more than {request['max_entries']:,} entries")
    return found


def _open_up(path: str, facts: os.stat_result, needed: int, modes: ExitStack) -> None:
    if facts.st_mode & needed != needed:
        os.chmod(path, facts.st_mode | needed)
        modes.callback(os.chmod, path, facts.st_mode)


def _send_file(path: str, entry: Message, size: int, known: set[str]) -> None:
    fd = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        offsets = range(0, size, CHUNK_BYTES)
        digest = hashlib.sha256()
        for offset in offsets:
            digest.update(os.pread(fd, min(CHUNK_BYTES, size - offset), offset))
        if digest.hexdigest() in known:
            send({**entry, "content": digest.hexdigest(), "size": size}, more=True)
            return
        send({**entry, "chunks": len(offsets)}, more=True)
        for offset in offsets:
            send({"data": b2a_base64(os.pread(fd, min(CHUNK_BYTES, size - offset), offset)).decode()}, more=True)
    finally:
        os.close(fd)
