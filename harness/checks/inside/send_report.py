"""Sends the file at $MILEPOST_REPORT down the result pipe, compressed, and removes it."""

import os
import sys
import zlib

if __name__ == "__main__":
    path = os.environ["MILEPOST_REPORT"]
    if not os.path.isfile(path):
        sys.exit(1)
    with open(path, "rb") as report, open(3, "wb") as pipe:
        pipe.write(zlib.compress(report.read(int(sys.argv[1]) + 1)))
    os.unlink(path)
