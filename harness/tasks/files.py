"""Reads a task's files into a store, undoing what a Windows checkout or a zip file does to them."""

import codecs
import hashlib
import json
import os
import re
import stat
from pathlib import Path

from milepost.harness.globs import covered
from milepost.records.errors import InputError
from milepost.records.settings_files import read_text
from milepost.records.workspaces import tree as trees
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind, Tree

TASK_FILE = "task.toml"
MAX_TEXT_BYTES = 1024**2


class TaskFiles:
    def __init__(self, folder: Path, store: Store, verbatim: tuple[str, ...], *, foreign: bool = False) -> None:
        """A `foreign` task's files keep their modes and, but for scripts, their bytes. Less is taken for litter."""
        self._foreign = foreign
        self._litter = re.compile("__pycache__") if foreign else trees.LITTER
        self._folder = folder
        self._store = store
        self._verbatim = verbatim
        settings = (folder / TASK_FILE).read_bytes()
        self._all_converted = _as_clean_text(settings) != settings
        self._digest = hashlib.sha256()

    def digest(self, *more: bytes) -> str:
        """Of all that has been read, and `more`."""
        digest = self._digest.copy()
        for part in more:
            digest.update(hashlib.sha256(part).digest())
        return f"sha256:{digest.hexdigest()}"

    def tree(self, relative: str, but: tuple[str, ...] = ()) -> Tree:
        """Empty if there is no such folder. The paths in `but` are left out."""
        root = self._folder / relative
        tree: dict[str, Entry] = {}
        folders = [""] if root.exists() else []
        for folder in folders:
            for name in sorted(os.listdir(root / folder)):
                path = folder + name
                if self._litter.fullmatch(name) or path in but:
                    continue
                if path == trees.TOOL_STATE:
                    raise InputError(f"{root / path}: this name is kept for the state of a task's tools. Rename it.")
                tree[path] = self._entry(f"{relative}/{path}")
                folders += [f"{path}/"] if tree[path].kind is Kind.FOLDER else []
                if len(tree) > trees.MAX_ENTRIES or path.count("/") > trees.MAX_DEPTH:
                    limit = f"{trees.MAX_ENTRIES:,} entries or {trees.MAX_DEPTH} levels"
                    raise InputError(f"{root}: past the limit of {limit}. Move dependencies into an image.")
        for link in trees.escaping_links(tree):
            raise InputError(f"{root / link}: a link that leads out of {root}. Put a copy of its target there.")
        if tree:
            self._digest.update(json.dumps([relative, tree], sort_keys=True).encode())
        return tree

    def _entry(self, relative: str) -> Entry:
        path = self._folder / relative
        facts = path.lstat()
        if stat.S_ISDIR(facts.st_mode):
            return Entry(Kind.FOLDER)
        if stat.S_ISLNK(facts.st_mode):
            return Entry(Kind.LINK, os.readlink(path))
        if not stat.S_ISREG(facts.st_mode):
            raise InputError(f"{path}: not a file, folder or link. Remove it.")
        if facts.st_size > trees.MAX_FILE_BYTES:
            raise InputError(f"{path}: past the limit of {trees.MAX_FILE_BYTES // 1024**2} MB. Move it into an image.")
        content = path.read_bytes()
        runnable = path.suffix == ".sh" or content.startswith((b"#!", codecs.BOM_UTF8 + b"#!"))
        is_text = not self._foreign and (path.suffix == ".py" or self._all_converted)
        if (runnable or is_text) and not covered(relative, self._verbatim):
            content = _as_clean_text(content)
        digest, size = self._store.add([content])
        if self._foreign:
            return Entry(Kind.FILE, digest, 0o755 if runnable else facts.st_mode & 0o755, size)
        # Some file systems show every file as executable, so the bit counts only where it can be meant.
        is_program = runnable or (facts.st_mode & stat.S_IXUSR and b"\0" in content[:1024])
        return Entry(Kind.FILE, digest, 0o755 if is_program else 0o644, size)


def read_prose(path: Path) -> str | None:
    if not path.is_file():
        return None
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: past the limit of 1 MB. Put long material in the milestone's reveal folder.")
    return read_text(path).strip() or None


def _as_clean_text(content: bytes) -> bytes:
    if b"\0" in content:
        return content
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
