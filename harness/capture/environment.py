"""Writes the folder from which a captured task's image is made."""

import re
from pathlib import Path

from milepost.harness.capture.request import Request
from milepost.harness.checks.junit import less_tests
from milepost.harness.globs import covered
from milepost.harness.sandboxes.protocol import SETUP_SCRIPT
from milepost.records.settings_files import read_text
from milepost.records.workspaces.checkout import write_tree
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Kind, Tree, overlay, parents, without
from milepost.tasks.kit.files import write_files

MANIFESTS = (
    *("**/*requirements*.txt", "**/requirements/*.txt", "**/*.lock", "**/*-lock.json", "**/*-lock.yaml"),
    *(f"**/{name}" for name in ("pyproject.toml", "setup.cfg", "Pipfile", "package.json", "go.mod", "go.sum")),
    *(f"**/{name}" for name in ("Cargo.toml", "Gemfile", "pom.xml", "build.gradle*", "composer.json")),
)
INSTALLERS = {r"\bpip3?\b": "python3-pip", r"\bnp[mx]\b": "npm"}
SCRIPT = """#!/bin/bash
export PIP_BREAK_SYSTEM_PACKAGES=1
({setup}
)
# This folder is not kept. Node looks in the folders above it too.
if [ -d node_modules ]; then
  mv node_modules /node_modules
  [ ! -d /node_modules/.bin ] || ln -sf /node_modules/.bin/* /usr/local/bin/
fi
"""


def packages_for(request: Request) -> list[str]:
    named = (
        [] if request.dockerfile else [it for sign, it in INSTALLERS.items() if re.search(sign, request.setup or "")]
    )
    return sorted({*request.packages, *named})


def write_environment(request: Request, start: Tree, end: Tree, store: Store, out: Path) -> None:
    """It has the first version's code and the last one's manifests."""
    if not (request.setup or request.dockerfile):
        return
    manifests = [
        path
        for path, entry in less_tests(end, request.test_paths).items()
        if entry.kind is Kind.FILE and covered(path, MANIFESTS)
    ]
    latest = {name: end[name] for path in manifests for name in (*parents(path), path)}
    write_tree(without(overlay(start, latest), ["Dockerfile", SETUP_SCRIPT]), store, out)
    own = (
        {SETUP_SCRIPT: SCRIPT.format(setup=_own_script_moved(request.setup, start, store, out))}
        if request.setup
        else {}
    )
    write_files(own | ({"Dockerfile": read_text(request.dockerfile)} if request.dockerfile else {}), out)


def _own_script_moved(setup: str, start: Tree, store: Store, out: Path) -> str:
    """A repository's own `setup.sh` makes way for ours, and is put back before the command runs."""
    if SETUP_SCRIPT not in start:
        return f"\n{setup}"
    write_tree({f"own-{SETUP_SCRIPT}": start[SETUP_SCRIPT]}, store, out)
    return f"\nmv own-{SETUP_SCRIPT} {SETUP_SCRIPT}\n{setup}"
