"""Runs tests/ on build/controller.py, and counts the calls."""

import importlib
import json
import sys
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SETTINGS = json.loads((ROOT / "rig.json").read_text())


class Rig:
    def __init__(self):
        from build.controller import new_post

        self._post = new_post()
        self._calls = 0

    def __getattr__(self, command):
        if command.startswith("_"):
            raise AttributeError(command)

        def call(*arguments):
            self._calls += 1
            if json.dumps(arguments) not in map(json.dumps, SETTINGS["commands"].get(command, [])):
                raise ValueError(f"the rig has no {command}{arguments}")
            return self._post.call(command, *arguments)

        return call


def main():
    sys.path.insert(0, str(ROOT / "tests"))
    calls = failures = 0
    for path in sorted(ROOT.glob("tests/test_*.py")):
        for name, test in list(vars(importlib.import_module(path.stem)).items()):
            if name.startswith("test_") and callable(test):
                rig = Rig()
                try:
                    test(rig)
                except Exception:
                    failures += 1
                    print(f"FAILED {path.name}::{name}\n{traceback.format_exc()}")
                calls += rig._calls
    print(f"{failures} failed; {calls} calls of {SETTINGS['budget']}")
    return int(failures > 0 or calls > SETTINGS["budget"])


if __name__ == "__main__":
    sys.exit(main())
