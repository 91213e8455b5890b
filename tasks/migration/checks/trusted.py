"""Runs the family's own releases in this process."""

import sys
from typing import Any

from milepost.tasks.migration.checks.cluster import OutageError
from milepost.tasks.migration.checks.runtime import Release, Send, Sources


class Trusted(Release):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        try:
            for path in sources:
                if path.endswith("/service.py"):
                    self.load(path.partition("/")[0])
        finally:  # the generator's process lives on, so leave nothing in it
            sys.meta_path.remove(self)
            for name in [it for it in sys.modules if it.partition(".")[0] == self._root]:
                del sys.modules[name]

    def run(self, service: str, entry: str, arguments: list[Any], send: Send) -> Any:
        try:
            return super().run(service, entry, arguments, send)
        except OutageError:
            raise
        except Exception as error:  # it has met what a submitted release wrote
            raise OutageError("a handler raised an exception") from error
