"""Runs security-review's generated service in this process."""

import sys
from contextlib import contextmanager
from functools import cache
from importlib.util import spec_from_loader

import pytest

from milepost.tasks.security_review import sources
from milepost.tasks.security_review.checks.scripts import BreachError, play

compiled = cache(compile)


class Importer:
    """Serves the package `shelf` from memory."""

    def __init__(self, files):
        self.files = files
        self.paths = {it.removesuffix(".py").removesuffix("/__init__").replace("/", "."): it for it in files}

    def find_spec(self, name, *_):
        if name.startswith("shelf"):
            return spec_from_loader(name, self, is_package=self.paths[name].endswith("__init__.py"))
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        path = self.paths[module.__name__]
        exec(compiled(self.files[path], path, "exec"), vars(module))


@contextmanager
def service(files):
    importer, driver = Importer(files), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "meta_path", [importer, *sys.meta_path])
        patch.setattr(sys, "path", list(sys.path))
        try:
            for name, path in importer.paths.items():
                if path.startswith("shelf/") and path.endswith(".py"):
                    __import__(name)
            exec(sources.TEMPLATES.render("driver.py", {}), driver)
            yield driver["handle"]
        finally:
            for name in importer.paths:
                if name.startswith("shelf"):
                    sys.modules.pop(name, None)


def breached(ask, named_scripts):
    found = set()
    for name, script in named_scripts.items():
        try:
            play(ask, script, name, strangers=name == "everyday")
        except BreachError:
            found.add(name)
    return found
