"""The entry point of a shipped check: `run_check.py MODULE` calls `MODULE.check()`."""

import gc
import os
import sys

BROKEN = 70  # An uncaught exception would exit with 1, which blames the submission.


def main() -> int:
    gc.set_threshold(100_000)  # A check is short-lived and makes few cycles.
    try:
        sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
        from milepost.tasks.kit.verdict import deliver

        return deliver(__import__(sys.argv[1], fromlist=["check"]).check)
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        return BROKEN


if __name__ == "__main__":
    os._exit(main())  # Nothing is buffered, and tearing the interpreter down takes time.
