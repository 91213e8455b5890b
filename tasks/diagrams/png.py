"""Writes PNG files whose bytes are the same everywhere.

Suites pin a digest of each task, and zlib's compressor gives other bytes in other versions and builds. So the stream is
coded here, as runs under deflate's fixed Huffman codes (RFC 1951). Only the checksums are zlib's.
"""

import struct
import zlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

SHORTEST_MATCH, LONGEST_MATCH = 3, 258
END_OF_BLOCK = 256
FILTER_UP = 2


def encode(pixels: NDArray[np.uint8], palette: bytes) -> bytes:
    height, width = pixels.shape
    rows = np.full((height, width + 1), FILTER_UP, np.uint8)
    rows[:, 1:] = pixels
    rows[1:, 1:] -= pixels[:-1]
    header = struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0)
    chunks = (b"IHDR" + header, b"PLTE" + palette, b"IDAT" + _compress(rows.ravel()), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks
    )


def _compress(data: NDArray[np.uint8]) -> bytes:
    starts = np.concatenate(([0], np.flatnonzero(data[1:] != data[:-1]) + 1))
    values, lengths = data[starts], np.diff(starts, append=len(data))
    runs = np.array([_symbol(it) for it in range(256)], object)[values]  # most of a scan's runs are of one byte
    runs[lengths > 1] = list(map(_run, values[lengths > 1].tolist(), lengths[lengths > 1].tolist()))
    bits = "110" + "".join(runs.tolist()) + _symbol(END_OF_BLOCK)  # one final block, with fixed codes
    stream = int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")
    return b"\x78\x01" + stream + struct.pack(">I", zlib.adler32(data.tobytes()))


@cache
def _run(value: int, length: int) -> str:
    whole, rest = divmod(length - 1, LONGEST_MATCH)
    tail = _repeat(rest) if rest >= SHORTEST_MATCH else _symbol(value) * rest
    return _symbol(value) + _repeat(LONGEST_MATCH) * whole + tail


def _repeat(length: int) -> str:
    """A match at a distance of one byte."""
    if length == LONGEST_MATCH:
        return _symbol(285) + "00000"
    beyond = length - SHORTEST_MATCH
    extra = max(beyond.bit_length() - 3, 0)
    return _symbol(257 + 4 * extra + (beyond >> extra)) + f"{beyond:08b}"[::-1][:extra] + "00000"


def _symbol(symbol: int) -> str:
    if symbol < 144:
        return f"{0x30 + symbol:08b}"
    if symbol < 256:
        return f"{0x190 + symbol - 144:09b}"
    return f"{symbol - 256:07b}" if symbol < 280 else f"{0xC0 + symbol - 280:08b}"
