"""Rewrites the `upstream` family's pins, by running each release's tests in a sandbox.

Run it as `python tests/support/upstream_pins.py [PROJECT...]`. It changes that family's tasks.
"""

import hashlib
import re
import sys
import tempfile
from pathlib import Path
from urllib.request import urlopen

import msgspec
import tomli_w
from msgspec.structs import replace
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from milepost.harness.capture import writing
from milepost.harness.capture.request import Request
from milepost.harness.capture.survey import check_folder
from milepost.harness.capture.testing import Pairing, tester_on
from milepost.harness.stage import set_stage
from milepost.harness.tasks.targets import Selection
from milepost.records.workspaces.tree import Entry, Kind, parents
from milepost.tasks.kit.definitions import WORD
from milepost.tasks.upstream.download import links
from milepost.tasks.upstream.functions import changed
from milepost.tasks.upstream.pins import PINS, Project, Release, read_pins
from milepost.tasks.upstream.variants import lacking
from milepost.tasks.upstream.version import TESTS, read_version

WANTED = {
    Project("cachetools", "MIT", "cachetools", "CHANGELOG.rst"): ">=3,<=7.0.6",
    Project("more-itertools", "MIT", "more_itertools", "docs/versions.rst"): ">=8.0.2,<=10.3",
    Project("parse", "MIT", "parse", "README.rst"): ">=1.20,<=1.22.4",
    Project("semver", "BSD-3-Clause", "semver", "CHANGELOG.rst"): ">=3,<=3.2.2",
    Project("sqlparse", "BSD-3-Clause", "sqlparse", "CHANGELOG"): ">=0.2.2,<=0.5.4",
}
TRIES = 12


def releases_of(project, wanted):
    found = {}
    for file, address in links(project.name).items():
        if (named := re.fullmatch(r".*-([\d.]+)\.tar\.gz", file)) and named[1] in SpecifierSet(wanted):
            with urlopen(address) as reply:
                found[Version(named[1])] = Release(named[1], file, hashlib.sha256(reply.read()).hexdigest())
    return [found[version] for version in sorted(found)]


def measured(project, run):
    """A release is passed over if its tests don't run, or ask nothing that one function's change gives."""
    last = None
    for release in releases_of(project, WANTED[project]):
        version = read_version(project, release)
        tests = run(version.source, version)
        left_out = sorted({name.partition("[")[0].rpartition("::")[2] for name, well in tests.items() if not well})
        if not tests or len(left_out) > len(tests) / 10 or not all(map(str.isidentifier, left_out)):
            print(f"{release.file}: its tests don't run: {left_out[:5]}", flush=True)
            continue
        version = read_version(project, replace(release, left_out=tuple(left_out)))
        essential = essential_in(last, version, run) if last else ""
        print(f"{release.file}: {len(tests)} tests, {len(left_out)} left out, needs {essential}", flush=True)
        if essential is not None:
            yield replace(version.release, essential=essential)
            last = version


def essential_in(old, new, run):
    def fails(source):
        tests = run(source, new)
        return not (tests and all(tests.values()))

    if not fails(old.source):
        return None
    named = {word for it in changed(old.tests, new.tests).values() for word in WORD.findall(it.text)}
    candidates = sorted(changed(old.source, new.source), key=lambda key: re.split("[.:]", key)[-1] not in named)
    return next((key for key in candidates[:TRIES] if fails(lacking(old.source, new.source, key))), None)


def main(names):
    pinned = {project.name: project for project in read_pins()}
    with tempfile.TemporaryDirectory() as folder:
        writing.write_stand_in(Request(Path(), "", "", f"python3 -m pytest {TESTS}", Path(folder)), Path(folder))
        with set_stage(Selection([folder]), "auto", trusted=False) as stage, tester_on(stage, 1) as tester:

            def run(source, version):
                files = {**source, **version.tests, **version.fixtures}
                data = {path: it.encode() if isinstance(it, str) else it for path, it in files.items()}
                tree = {parent: Entry(Kind.FOLDER) for path in data for parent in parents(path)}
                tree |= {path: Entry(Kind.FILE, stage.store.add_bytes(it), 0o644, len(it)) for path, it in data.items()}
                return tester.run([Pairing(tree, check_folder(tree, [TESTS]))])[0].tests

            for project in (it for it in WANTED if not names or it.name in names):
                pinned[project.name] = replace(project, releases=tuple(measured(project, run)))
    pinned |= {it.name: it for it in read_pins() if names and it.name not in names}
    projects = [pinned[it.name] for it in WANTED if it.name in pinned]
    PINS.write_text(tomli_w.dumps({"projects": msgspec.to_builtins(projects)}))


if __name__ == "__main__":
    main(sys.argv[1:])
