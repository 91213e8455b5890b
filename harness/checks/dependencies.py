"""No dependency may be added, beyond what the task gave and an allow-list."""

import posixpath
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress

from milepost.harness.checks.files import Files, UnreadableError
from milepost.harness.checks.formats import manifests, python_imports
from milepost.harness.checks.formats.manifests import canonical
from milepost.harness.checks.hearing import Hearing
from milepost.harness.checks.protocol import CheckKind, Finding, Misuses, listed
from milepost.harness.tasks.spec import CheckSpec
from milepost.records.errors import suggest
from milepost.records.workspaces.tree import parents

ECOSYSTEMS = ("python", "npm", "go", "cargo")
IMPORT = "import"
AT_HAND = {*sys.stdlib_module_names, "__main__", "pytest"}  # every default sandbox has pytest
MODULE_OF = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "opencv-python": "cv2",
    "pillow": "pil",
    "protobuf": "google",
    "psycopg2-binary": "psycopg2",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
}

Dependency = tuple[str, str]  # its ecosystem, or `IMPORT`, and its name


class DependenciesCheck(CheckKind):
    layer, concern = "static", "reproducibility"
    optional = ("allow", "paths")

    def misuses(self, spec: CheckSpec) -> Misuses:
        for entry in spec.allow:
            ecosystem, colon, name = entry.rpartition(":")
            if colon and ecosystem not in ECOSYSTEMS:
                yield "allow", f"{ecosystem!r} is not an ecosystem. {suggest(ecosystem, ECOSYSTEMS)}"
            if not name or set(name) & set("<>=~^*[ ") or "@" in name[1:]:
                yield "allow", f"{entry!r} is not a package's name. Give the name alone, with no version or pattern."

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        files, given = hearing.submitted(), hearing.given()
        known = {*_allowed(spec.allow), *(each for tree in given for each in _given(tree))}
        known |= {(IMPORT, module) for ecosystem, name in known if ecosystem == "python" for module in _modules(name)}
        own = _own_modules(files)
        new: dict[Dependency, str] = {}
        for path in files.matching(spec.paths):
            # An unchanged requirements file is read again, since it may include one that has changed.
            unchanged = any(tree.entry(path) == files.entry(path) for tree in given)
            if unchanged and manifests.reader_for(path) is not manifests.read_requirements:
                continue
            with suppress(UnreadableError) if unchanged else nullcontext():
                for dependency in sorted(set(_declared(files, path, own)) - known):
                    new.setdefault(dependency, path)
        places = [f"{name} ({ecosystem}, in {path})" for (ecosystem, name), path in new.items()]
        return Finding(not new, feedback=listed("New dependencies", places) or None, figures={"new": len(new)})


def _allowed(entries: Sequence[str]) -> Iterator[Dependency]:
    for entry in entries:
        only, _, name = entry.rpartition(":")
        yield from ((ecosystem, canonical(ecosystem, name)) for ecosystem in ([only] if only else ECOSYSTEMS))


def _given(files: Files) -> Iterator[Dependency]:
    own = _own_modules(files)
    for path in files.matching(()):
        with suppress(UnreadableError):
            for ecosystem, name in _declared(files, path, own):
                yield ecosystem, name
                if ecosystem == IMPORT:  # declaring what the task's code already imports adds nothing
                    packages = (name, f"py{name}", f"python-{name}", *(k for k, v in MODULE_OF.items() if v == name))
                    yield from (("python", package) for package in packages)


def _modules(package: str) -> set[str]:
    """The names under which a package is usually imported."""
    return {package, package.removeprefix("python-"), package.removeprefix("py"), MODULE_OF.get(package, package)}


def _own_modules(files: Files) -> set[str]:
    """Any folder that isn't a package may be on `sys.path`. What is inside a package is listed with its folder."""
    own = set()
    for path in files.tree:
        if path.endswith((".py", ".pyx", ".so")):
            for step in (*parents(path), path):
                folder, name = posixpath.split(step)
                module = name.partition(".")[0]
                own.add(f"{folder}/{module}" if f"{folder}/__init__.py" in files.tree else module)
    return own


def _declared(files: Files, path: str, own: set[str]) -> Iterator[Dependency]:
    try:
        if path.endswith(".py"):
            for module in python_imports.imported_modules(files.read(path, python_imports.MAX_BYTES)) - AT_HAND:
                if module not in own and f"{posixpath.dirname(path)}/{module}" not in own:
                    yield IMPORT, canonical("python", module)
        elif read := manifests.reader_for(path):
            ahead, seen = [path], set()
            while ahead:
                if (path := ahead.pop()) not in seen:
                    seen.add(path)
                    manifest = read(files.text(path, manifests.MAX_BYTES))
                    yield from ((manifest.ecosystem, canonical(manifest.ecosystem, n)) for n in manifest.dependencies)
                    folder = posixpath.dirname(path)
                    ahead += [posixpath.normpath(posixpath.join(folder, other)) for other in manifest.includes]
    except ValueError as error:
        raise UnreadableError(f"{path} is malformed ({error})") from None
