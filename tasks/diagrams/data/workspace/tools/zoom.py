"""Enlarges part of a sheet: zoom.py SHEET LEFT TOP WIDTH HEIGHT OUT [TIMES]

It reads only the archive's sort of PNG: a palette, and each row stored as its difference from the last.
"""

import struct
import sys
import zlib
from pathlib import Path


def read(path):
    data, chunks = Path(path).read_bytes()[8:], {}
    while data:
        size, name = struct.unpack(">I4s", data[:8])
        chunks[name], data = data[8 : 8 + size], data[12 + size :]
    width, height = struct.unpack(">II", chunks[b"IHDR"][:8])
    stored, rows = zlib.decompress(chunks[b"IDAT"]), [bytes(width)]
    for start in range(1, height * (width + 1), width + 1):
        rows.append(bytes((above + step) % 256 for above, step in zip(rows[-1], stored[start : start + width])))
    return rows[1:], chunks[b"PLTE"]


def write(path, rows, palette):
    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 3, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = (b"IHDR" + header, b"PLTE" + palette, b"IDAT" + pixels, b"IEND")
    body = b"".join(struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + body)


def main(sheet, left, top, width, height, out, times=2):
    left, top, width, height, times = map(int, (left, top, width, height, times))
    rows, palette = read(sheet)
    if not (0 <= left < len(rows[0]) and 0 <= top < len(rows) and min(width, height, times) > 0):
        sys.exit(f"Nothing there: the sheet is {len(rows[0])} by {len(rows)} pixels.")
    part = [bytes(it for it in row[left : left + width] for _ in range(times)) for row in rows[top : top + height]]
    write(out, [row for row in part for _ in range(times)], palette)


if __name__ == "__main__":
    if len(sys.argv) not in (7, 8):
        sys.exit(__doc__)
    main(*sys.argv[1:])
