"""No secret may be added to the workspace."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

from milepost.harness.checks.files import Files, UnreadableError
from milepost.harness.checks.hearing import Hearing
from milepost.harness.checks.protocol import CheckKind, Finding, listed, told
from milepost.harness.tasks.spec import CheckSpec
from milepost.records.secrets import find_secrets
from milepost.records.workspaces.tree import Kind

MAX_FOUND = 1000
MAX_SEARCHES = 1000


class SecretsCheck(CheckKind):
    layer, concern = "static", "security"
    optional = ("paths",)

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        files, given = hearing.submitted(), _Given(hearing)
        written = [path for path in files.matching(spec.paths) if not given.has_file(files, path)]
        unkept = [path for path in written if files.tree[path].kind is Kind.SKIPPED]
        places = (place for path in written if path not in unkept for place in _added(path, files.text(path), given))
        found = list(islice(places, MAX_FOUND))
        feedback = told(listed("Secrets", found), listed("Not searched, being very large or special", unkept))
        return Finding(not found, feedback=feedback, figures={"secrets": len(found), "skipped_files": len(unkept)})


class _Given:
    def __init__(self, hearing: Hearing) -> None:
        self._hearing = hearing
        self._contents = {entry.content for files in hearing.given() for entry in files.tree.values() if entry.content}
        self._text = cache(self._read)
        self._secrets = cache(lambda: {self._text()[start:end].strip() for _, start, end in find_secrets(self._text())})
        self._searched: dict[str, bool] = {}

    def has_file(self, files: Files, path: str) -> bool:
        entry = files.entry(path)
        return entry is not None and entry.content in self._contents

    def has_secret(self, value: str) -> bool:
        """The task may have given it in plain words, where it has no secret's shape."""
        if value in self._secrets():
            return True
        if value not in self._searched and len(self._searched) < MAX_SEARCHES:
            self._searched[value] = value in self._text()
        return self._searched.get(value, False)

    def _read(self) -> str:
        texts = self._hearing.exhibit.given_texts()
        for files in self._hearing.given():
            for path in files.matching(()):
                with suppress(UnreadableError):
                    texts.append(files.text(path))
        return "\0".join(texts)


def _added(path: str, text: str, given: _Given) -> Iterator[str]:
    line, counted, done = 1, 0, 0
    # Where shapes overlap, the first in `find_secrets` is the most telling.
    for kind, start, end in sorted(find_secrets(text), key=lambda secret: secret[1]):
        if start >= done and not given.has_secret(text[start:end].strip()):
            line, counted, done = line + text.count("\n", counted, start), start, end
            yield f"{path}:{line} ({kind})"
