"""Reads a repository with git's plumbing. Nothing is checked out, so none of its hooks or filters run."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from milepost.records.errors import InputError
from milepost.records.workspaces import tree as trees
from milepost.records.workspaces.checkout import unwritable
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind, Tree

MAX_COMMITS = 2000
LINK, SUBMODULE = "120000", "160000"
LFS_POINTER = b"version https://git-lfs"
# Replacing an account's name that is also a word of code would break the code.
NOT_A_PERSON = re.compile(
    r"[ -~]{1,4}|admin|build|builder|github|runner|tester|ubuntu|unknown|.*\bbot\b.*", re.IGNORECASE
)

CREDIT = re.compile(r"^[\w-]+-by: *([^<\n]+)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str


class History:
    def __init__(self, repository: Path, store: Store) -> None:
        self._repository = repository
        self._store = store
        self._blobs: dict[str, tuple[str, int]] = {}
        self.left_out: dict[str, str] = {}  # each path, and why
        if not repository.is_dir():
            raise InputError(f"{repository}: no such folder. Clone the repository first, and name the clone.")
        if prefix := self._git("rev-parse", "--show-prefix").strip():
            raise InputError(f"{repository}: is the folder {prefix} of a repository. Name the repository's top.")

    def resolve(self, option: str, revision: str) -> str:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").strip()
        except InputError:
            remedy = "Give a commit, tag or branch. A shallow clone needs `git fetch --unshallow`."
            raise InputError(f"{option} {revision}: {self._repository} has no such commit. {remedy}") from None

    def line(self, start: str, end: str, *, tags: bool) -> list[Commit]:
        """Oldest first, along first parents, so that a merge stands for its whole branch."""
        if start == end or self._git("rev-list", "-1", start, f"^{end}"):
            raise InputError("--from must be an ancestor of --to, and not the same commit. Check their order.")
        listed = self._git("log", "-z", "--first-parent", "--format=%H %s", f"{start}..{end}")
        commits = [Commit(*row.partition(" ")[::2]) for row in reversed(listed.split("\0")) if row]
        descendants = set(self._git("rev-list", "--ancestry-path", f"{start}..{end}").split())
        commits = [commit for commit in commits if commit.id in descendants]
        if tags:
            tagged = {end, *self._git("rev-list", "--no-walk", "--tags").split()}
            commits = [commit for commit in commits if commit.id in tagged]
        if len(commits) > MAX_COMMITS:
            raise InputError(
                f"{len(commits):,} commits are past the limit of {MAX_COMMITS:,}. Take fewer, or use --tags."
            )
        return commits

    def messages(self, start: str, end: str) -> list[str]:
        listed = self._git("log", "-z", "--reverse", "--topo-order", "--format=%B", f"{start}..{end}")
        return [message.strip() for message in listed.split("\0") if message.strip()]

    def people(self, end: str) -> list[str]:
        names = self._git("log", "--format=%an%n%cn", end).splitlines()
        names += CREDIT.findall(self._git("log", "--format=%B", end))
        people = [name for name in dict.fromkeys(map(str.strip, names)) if name and not NOT_A_PERSON.fullmatch(name)]
        return people + [" ".join(words[::-1]) for words in map(str.split, people) if len(words) == 2]

    def lines_changed(self, start: str, end: str) -> Iterator[tuple[str, int]]:
        for row in filter(
            None, self._git("diff-tree", "-r", "-z", "--numstat", "--no-renames", start, end).split("\0")
        ):
            added, removed, path = row.split("\t", 2)
            yield path, 0 if added == "-" else int(added) + int(removed)

    def tree(self, commit: str) -> Tree:
        blobs = {}
        for row in filter(None, self._git("ls-tree", "-rz", "--long", "--full-tree", commit).split("\0")):
            facts, path = row.split("\t", 1)
            mode, _, name, size = facts.split()
            if mode == SUBMODULE or int(size) > trees.MAX_FILE_BYTES:
                self.left_out[path] = "a submodule" if mode == SUBMODULE else "too large"
            elif not any(trees.LITTER.fullmatch(part) for part in path.split("/")):
                blobs[path] = mode, name
        if len(blobs) > trees.MAX_ENTRIES:
            raise InputError(f"{self._repository}: has more than the limit of {trees.MAX_ENTRIES:,} files.")
        self._keep({name: path for path, (_, name) in blobs.items() if name not in self._blobs})
        tree = {parent: Entry(Kind.FOLDER) for path in blobs for parent in trees.parents(path)}
        tree |= {path: self._entry(*blob) for path, blob in blobs.items()}
        self.left_out |= dict.fromkeys(unsafe := unwritable(tree), "it leads out of the repository")
        return trees.without(tree, unsafe)

    def _entry(self, mode: str, name: str) -> Entry:
        digest, size = self._blobs[name]
        if mode == LINK:
            return Entry(Kind.LINK, os.fsdecode(self._store.read(digest)))
        return Entry(Kind.FILE, digest, int(mode, 8) & 0o755, size)

    def _keep(self, paths: dict[str, str]) -> None:
        """Stores these blobs, one at a time."""
        pipes = subprocess.PIPE
        with subprocess.Popen(self._argv("cat-file", "--batch"), stdin=pipes, stdout=pipes, env=_env()) as git:
            assert git.stdin
            assert git.stdout
            for name, path in paths.items():
                git.stdin.write(f"{name}\n".encode())
                git.stdin.flush()
                if not (size := git.stdout.readline().rpartition(b" ")[2].strip()).isdigit():
                    raise InputError(f"{self._repository}: lacks the content of {path}. Use a full clone.")
                content = git.stdout.read(int(size) + 1)[:-1]
                self._blobs[name] = self._store.add_bytes(content), len(content)
                if content.startswith(LFS_POINTER):
                    self.left_out[path] = "only its Git LFS pointer is there"

    def _argv(self, *arguments: str) -> list[str]:
        return ["git", "-C", str(self._repository), "-c", "log.showSignature=false", *arguments]

    def _git(self, *arguments: str) -> str:
        try:
            done = subprocess.run(self._argv(*arguments), capture_output=True, env=_env(), stdin=subprocess.DEVNULL)
        except FileNotFoundError:
            raise InputError("git is not on PATH. Install it.") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise InputError(f"{self._repository}: git says: {said}. Name a repository that you can read.")
        return os.fsdecode(done.stdout)


def _env() -> dict[str, str]:
    """As in a hook, these would name another repository."""
    others = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    return {name: value for name, value in os.environ.items() if name not in others} | {"GIT_NO_LAZY_FETCH": "1"}
