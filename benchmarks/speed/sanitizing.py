"""How long `task sanitize` takes on 100,000 lines of real code: the start of Python's own library.

Run it as `python -m milepost.benchmarks.speed.sanitizing`.
"""

import shutil
import sysconfig
import tempfile
from dataclasses import astuple
from pathlib import Path

from milepost.benchmarks.speed.timing import MILEPOST, timed

LINES = 100_000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        timed([MILEPOST, "task", "new", task := Path(folder, "task")])
        lines, sources = 0, iter(sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))
        while lines < LINES:
            lines += Path(shutil.copy(next(sources), task / "workspace")).read_bytes().count(b"\n")
        took = timed([MILEPOST, "task", "sanitize", task, "--out", f"{folder}/out", "--no-validate"])
        seconds, processor, megabytes = astuple(took)
        print(f"{lines:,} lines: {seconds:.1f} s, {processor:.1f} s of the processor, {megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
