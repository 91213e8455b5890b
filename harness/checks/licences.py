"""Allow and deny lists over the licences that the workspace declares."""

import re
from collections.abc import Iterator
from contextlib import suppress

from milepost.harness.checks.files import MAX_TEXT_BYTES, Files, UnreadableError
from milepost.harness.checks.formats import manifests
from milepost.harness.checks.formats.spdx import MAX_EXPRESSION, identify, licence_of, satisfied
from milepost.harness.checks.hearing import Hearing
from milepost.harness.checks.protocol import CheckKind, Finding, Misuses, listed, told
from milepost.harness.tasks.spec import CheckSpec
from milepost.records.workspaces.tree import Kind

LICENCE_FILE = re.compile(
    r"(?i:(^|/)((\w+-)?(un)?licen[cs]e|copying\d?)([-_]([\w-]|\.\d)+|\.(lesser|lib|mit|bsd|apache\d?|gpl\d?))?"
    r"(\.(txt|md|rst))?$)|(^|/)LICENSES/[^/]+$"
)
# In two pieces, or scanners would take this line for a header.
HEADER = re.compile("SPDX-License" rf"-Identifier:[ \t]*([\w.+:() \t-]{{0,{MAX_EXPRESSION + 1}}})", re.IGNORECASE)
UNRECOGNISED = "text not recognised"
MAX_DECLARED = 1000  # in one file


class LicencesCheck(CheckKind):
    layer, concern = "static", "security"
    optional = ("allow", "deny", "paths", "allow_unknown", "only_new")

    def misuses(self, spec: CheckSpec) -> Misuses:
        if bool(spec.allow) == bool(spec.deny):
            yield "allow", "a licences check needs either 'allow' or 'deny'. Give one of them."
        for name in (*spec.allow, *spec.deny):
            if not licence_of(name):
                problem = f"{name!r} is not an SPDX id. Write one such as 'MIT', 'Apache-2.0' or 'LicenseRef-Ours'."
                yield "allow" if spec.allow else "deny", problem

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        files, start = hearing.submitted(), hearing.start() if spec.only_new else None
        refused, unknown, skipped = [], [], []
        for path in files.matching(spec.paths):
            if start and start.entry(path) == files.entry(path):
                continue
            if _is_bulk(files, path):
                skipped.append(path)
                continue
            for expression in sorted(_declared(files, path) - _declared_before(start, path)):
                if not _acceptable(spec, expression, unknown_too=True):
                    refused.append(f"{path} ({expression})")
                elif not _acceptable(spec, expression, unknown_too=False):
                    unknown.append(f"{path} ({expression})")
        feedback = told(
            listed("Licences that are not allowed", refused),
            listed("Licences that could not be identified", unknown),
            listed("Not searched, being very large or special", skipped),
        )
        figures = {"refused": len(refused), "unknown": len(unknown), "skipped_files": len(skipped)}
        return Finding(not refused and (spec.allow_unknown or not unknown), feedback=feedback, figures=figures)


def _is_bulk(files: Files, path: str) -> bool:
    entry = files.entry(path)
    unreadable = entry is None or entry.kind is not Kind.FILE or entry.size > MAX_TEXT_BYTES
    return unreadable and not (LICENCE_FILE.search(path) or manifests.reader_for(path))


def _declared(files: Files, path: str) -> set[str]:
    text = files.text(path)
    found = {header[1].strip(" \t-.") for header in HEADER.finditer(text)} - {""}
    if LICENCE_FILE.search(path):
        found = found | set(identify(text)) or {_named_after(path) or UNRECOGNISED}
    found.update(_in_manifest(files, path))
    if len(found) > MAX_DECLARED:
        raise UnreadableError(f"{path} declares more than {MAX_DECLARED:,} licences")
    return found


def _named_after(path: str) -> str | None:
    """The REUSE convention: `LICENSES/<id>.txt`."""
    named = re.search(r"(?:^|/)LICENSES/([^/]+)\.(?:txt|md)$", path)
    return named[1] if named else None


def _in_manifest(files: Files, path: str) -> Iterator[str]:
    if (read := manifests.reader_for(path)) and read is not manifests.read_requirements:
        try:
            licences = read(files.text(path, manifests.MAX_BYTES)).licences
        except ValueError as error:
            raise UnreadableError(f"{path} is malformed ({error})") from None
        for licence in licences:
            yield from identify(licence) or [re.sub(r"(?i) licen[cs]e$", "", licence)]


def _declared_before(start: Files | None, path: str) -> set[str]:
    with suppress(UnreadableError):
        return _declared(start, path) - {UNRECOGNISED} if start else set()
    return set()


def _acceptable(spec: CheckSpec, expression: str, *, unknown_too: bool) -> bool:
    named = {licence_of(name) for name in (*spec.allow, *spec.deny)}

    def accepts(name: str) -> bool:
        licence = licence_of(name)
        if licence in named:
            return bool(spec.allow)
        return unknown_too if licence is None or licence.startswith("licenseref-") else not spec.allow

    try:
        return satisfied(expression, accepts)
    except ValueError:  # words that aren't an expression may still name a licence that is refused
        return unknown_too and all(map(accepts, re.findall(r"[\w.+-]+", expression[:MAX_EXPRESSION])))
