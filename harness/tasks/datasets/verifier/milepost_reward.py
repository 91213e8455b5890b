"""A pytest plug-in that writes a reward of 1 if every required test passed. It must run on Python 3.6."""

import json
import os
from typing import Any

OUTCOMES: Any = {}
with open(os.path.join(os.path.dirname(__file__), "required.json")) as listed:
    REQUIRED = json.load(listed)


def pytest_runtest_logreport(report: Any) -> None:
    """As in SWE-bench, an expected failure counts as a pass."""
    well = report.passed or (report.skipped and hasattr(report, "wasxfail"))
    if report.when == "call" or not report.passed:
        OUTCOMES[report.nodeid] = well and OUTCOMES.get(report.nodeid, True)


def pytest_sessionfinish() -> None:
    # SWE-bench's names are cut at their first space, so one may stand for several tests. The last to run decides.
    by_name = {name.split()[0]: well for name, well in OUTCOMES.items()}
    by_name.update(OUTCOMES)
    failed = [name for name in REQUIRED if not by_name.get(name)]
    print("\nRequired, and not passed:", *failed, sep="\n")
    with open("/logs/verifier/reward.txt", "w") as reward:
        reward.write("0" if failed else "1")
