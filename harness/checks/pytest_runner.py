"""Runs in the sandbox, by `python3 -I -c`: runs the named test files and writes a summary to $MILEPOST_RESULT.

Isolated mode keeps the workspace off `sys.path` until pytest itself is loaded and configured.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Generator, Sequence
from typing import Any

import pytest


class Witness:
    def __init__(self, workspace: str) -> None:
        self._workspace = workspace
        self._names: dict[str, str] = {}
        self._passed: set[str] = set()
        self._spoiled: set[str] = set()
        self._files: set[str] = set()
        self._failed: dict[str, str] = {}
        self._problems: dict[str, None] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        sys.path.insert(0, self._workspace)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._names[item.nodeid] = getattr(item, "originalname", None) or item.name.partition("[")[0]
        self._files.add(os.path.relpath(item.path, item.config.rootpath))

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        if items:
            self._problems["had tests deselected"] = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self._problems["had a whole file skipped"] = None

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: pytest.CollectReport) -> None:
        if call.when == "collect" and call.excinfo:
            cause = call.excinfo.value.__cause__ or call.excinfo.value
            self._problems[f"could not load its tests ({type(cause).__name__})"] = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        name = self._names[item.nodeid]
        if report.skipped or hasattr(report, "wasxfail"):
            self._problems[f"had {name} skipped or marked as expected to fail"] = None
        elif report.failed and call.when == "call":
            owner = getattr(item, "cls", None)
            self._failed[f"{owner.__name__}.{name}" if owner else name] = (
                call.excinfo.typename if call.excinfo else "failed"
            )
        elif report.failed:
            self._problems[f"had an error in the {call.when} of {name}"] = None
        elif call.when == "call":
            self._passed.add(item.nodeid)
        if not report.passed:
            self._spoiled.add(item.nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed and report.nodeid not in self._spoiled:  # a subtest's report
            self._spoiled.add(report.nodeid)
            self._failed[self._names[report.nodeid]] = "a subtest failed"

    def summary(self, status: int) -> dict[str, object]:
        return {
            "status": status,
            "collected": len(self._names),
            "passed": len(self._passed - self._spoiled),
            "files": sorted(self._files),
            "names": sorted(set(self._names.values())),
            "failed": self._failed,
            "problems": list(self._problems)[:20],
        }


def main() -> None:
    checks = os.environ["MILEPOST_CHECKS"]
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.dont_write_bytecode = True
    # From here on only this process holds the pipe: the tests' children get nothing.
    with open(os.dup(3), "w") as result:
        os.close(3)
        del os.environ["MILEPOST_RESULT"]
        witness = Witness(os.getcwd())
        options = ["-c", os.devnull, "--rootdir", checks, "--confcutdir", checks, "-p", "no:cacheprovider", "-q"]
        pid = os.getpid()
        status = pytest.main([*options, *(os.path.join(checks, name) for name in sys.argv[1:])], plugins=[witness])
        if os.getpid() == pid:  # and not a fork that the submission let run on
            json.dump(witness.summary(int(status)), result)
    sys.stdout.flush()
    os._exit(0)  # a thread that the submission left running must not hold up the verdict


if __name__ == "__main__":
    main()
