"""Reads a frozen tree as data, within limits. Nothing in it is run or imported."""

import codecs
import posixpath
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import PureWindowsPath

from milepost.harness.globs import covered
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import MAX_LINK_HOPS, Entry, Kind, Tree

MAX_TEXT_BYTES = 8 * 1024**2


class UnreadableError(Exception):
    """A file is too large or malformed. The message is for the agent."""


class Files:
    def __init__(self, tree: Tree, store: Store, keep_time: Callable[[], None]) -> None:
        self.tree = tree
        self._store = store
        self._keep_time = keep_time

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """The files that the patterns cover, or all if there are none. A link stands for its target."""
        stems = [_stem(pattern) for pattern in patterns]
        found = []
        for path, entry in sorted(self.tree.items()):
            target = self.resolve(path) if entry.kind is Kind.LINK else path
            if entry.kind is Kind.FOLDER or target is None:
                continue
            if target and self.tree[target].kind is not Kind.FOLDER:
                found += [path] if not patterns or covered(path, patterns) else []
                continue
            in_the_way = any(f"{path}/".startswith(stem) or stem.startswith(f"{path}/") for stem in stems)
            if in_the_way and not any(f"{target}/".startswith(stem) for stem in stems):  # its files would go unseen
                raise UnreadableError(f"{path} is a link to a folder outside the checked paths")
        return found

    def resolve(self, path: str) -> str | None:
        """Where a path leads once links are followed: "" for the top, and None for nowhere in the tree."""
        self._keep_time()
        here, ahead, hops = "", path.split("/")[::-1], 0
        while ahead:
            part = ahead.pop()
            if part == "..":
                if not here:
                    return None
                here = posixpath.dirname(here)
            elif part not in ("", "."):
                if (entry := self.tree.get(step := posixpath.join(here, part))) is None:
                    return None
                if entry.kind is not Kind.LINK:
                    here = step
                elif entry.content.startswith("/") or (hops := hops + 1) > MAX_LINK_HOPS:
                    return None
                else:
                    ahead += entry.content.split("/")[::-1]
        return here

    def entry(self, path: str) -> Entry | None:
        return self.tree.get(self.resolve(path) or "")

    def read(self, path: str, limit: int = MAX_TEXT_BYTES) -> bytes:
        entry = self.entry(path)
        if entry is None or entry.kind is not Kind.FILE:
            raise UnreadableError(f"{path} is missing, very large or not a regular file")
        if entry.size > limit:
            raise UnreadableError(f"{path} is larger than {limit // 1024:,} KB")
        return self._store.read(entry.content)

    def text(self, path: str, limit: int = MAX_TEXT_BYTES) -> str:
        data = self.read(path, limit)
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell redirects output
        return data.decode("utf-16" if wide else "utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")

    def documents(self, patterns: Sequence[str], limit: int) -> dict[str, str]:
        """The text of each file, where every pattern has to cover one."""
        for pattern in patterns:
            if not self.matching([pattern]):
                raise UnreadableError(f"there is no {pattern}")
        texts = {}
        for path in self.matching(patterns):
            texts[path] = self.text(path, limit)
            if "\0" in texts[path]:
                raise UnreadableError(f"{path} is not text")
            if sum(map(len, texts.values())) > 16 * limit:
                raise UnreadableError("the documents are too long to read")
        return texts


def _stem(pattern: str) -> str:
    """Its names before the first wildcard, each with a slash."""
    names = PureWindowsPath(pattern.lstrip("/")).parts
    return "".join(f"{name}/" for name in takewhile(lambda name: "*" not in name and "?" not in name, names))
