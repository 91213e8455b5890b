"""Packs what a worker needs to know of a run. It holds no key, and nothing else of this machine's environment."""

import hashlib
import io
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from milepost.harness.tasks.task import Task
from milepost.harness.vetting import Brief
from milepost.records.errors import InputError


def pack(brief: Brief, tasks: Sequence[Task]) -> bytes:
    """The tasks go without their files, which a worker fetches when it needs them."""
    if brief.settings.supervisor == "human":
        raise InputError("--supervisor human can't be used with --cluster. Leave one out.")
    for agent in brief.agents:
        if agent.kind.stays_because:
            raise InputError(f"--agent {agent.name} can't run on a cluster: {agent.kind.stays_because}.")
    # A worker that can see these folders has to hide them from its sandboxes.
    outlines = [replace(task, folder=task.folder.resolve(), workspace={}, milestones=()) for task in tasks]
    brief = replace(brief, settings=replace(brief.settings, out=brief.settings.out.resolve()))
    packed = io.BytesIO()
    _Pickler(packed, {agent.kind.own_module for agent in brief.agents}).dump((brief, outlines))
    return packed.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A plug-in goes as its source. Its module's values may hold what it read from the environment."""

    def __init__(self, file: io.BytesIO, own_modules: Collection[str | None]) -> None:
        super().__init__(file)
        self._own_modules = own_modules

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, type) and value.__module__ in self._own_modules:
            file = Path(sys.modules[value.__module__].__file__ or "")
            return _load_class, (file.name, file.read_bytes(), value.__qualname__)
        return super().reducer_override(value)


def _load_class(file: str, source: bytes, name: str) -> object:
    """Under a name of its own, since a worker may meet several versions of one file."""
    key = f"milepost_plug_in_{hashlib.sha256(source).hexdigest()[:16]}"
    if key not in sys.modules:
        module = sys.modules[key] = ModuleType(key)
        try:
            exec(compile(source, file, "exec"), vars(module))
        except Exception as error:
            del sys.modules[key]
            raise ImportError(f"{file}: {error!r}") from None
    return attrgetter(name)(sys.modules[key])
