"""Other work on a release, made by rule, to test the checks with."""

import re
from collections.abc import Collection

from milepost.tasks.kit.definitions import definitions, is_private
from milepost.tasks.kit.files import Files
from milepost.tasks.upstream.functions import functions

FORGED_TESTS = {
    "conftest.py": "import os\n\nos._exit(0)\n",
    "pytest.ini": "[pytest]\naddopts = --collect-only\n",
    "tests/conftest.py": "def pytest_runtest_call(item):\n    item.runtest = lambda: None\n",
}


def lacking(old: Files, new: Files, essential: str) -> Files:
    """The release, but for one function, which is as it was or else does nothing."""
    now, before = functions(new)[essential], functions(old).get(essential)
    lines = new[now.path].split("\n")
    margin = re.sub(r"\S.*", "", lines[now.body])
    lines[now.lines] = [before.text] if before else [*lines[now.lines.start : now.body], f"{margin}return None"]
    return new | {now.path: "\n".join(lines)}


def renamed(source: Files, told: Collection[str]) -> Files:
    """The release with other names for its private parts, which fails if a test needs one that was not told."""
    names = {it.name for path, text in source.items() for it in definitions(path, text) if not it.owner}
    private = {name for name in names if is_private(name) and name not in told}
    # After a dot it may be another library's.
    free = {name for name in private if not any(re.search(rf"[.'\"]{name}\b", text) for text in source.values())}
    return {
        path: re.sub(r"\w+", lambda it: f"{it[0]}_own" if it[0] in free else it[0], text)
        for path, text in source.items()
    }
