"""Replays the log of one boot's disk writes, with the power cut at each of them."""

import struct
from collections.abc import Iterator

from milepost.tasks.kernel.checks.abi import Abi
from milepost.tasks.kernel.checks.volume import SECTOR, Contents, DamagedError, Disk, Reader

FLUSH = 1
MOST_WRITES = 5000
GARBAGE = b"\xa5" * SECTOR

Write = tuple[int, bytes]


def batches(log: bytes) -> list[list[Write]]:
    """The writes between flushes, from a log in the dm-log-writes format. No flush follows the last batch."""
    found: list[list[Write]] = [[]]
    at = SECTOR
    while at + SECTOR <= len(log):
        first, count, flags = struct.unpack_from("<3Q", log, at)
        at += SECTOR
        for number in range(first, first + count):
            found[-1].append((number, log[at : at + SECTOR].ljust(SECTOR, b"\0")))
            at += SECTOR
        if flags & FLUSH:
            found.append([])
    return found


def complaint(abi: Abi, start: Disk, states: list[Contents], writes: list[list[Write]]) -> str | None:
    """Each of `states` must become durable in turn, and a cut must leave the last durable one or the next."""
    if sum(map(len, writes)) > MOST_WRITES:
        return "The kernel wrote far more to the disk than its changes needed."
    reader, disk, reached = Reader(abi), dict(start), 0
    live = reader.read(disk)[1]

    def state_with(landed: list[Write]) -> int | None:
        if live.isdisjoint(dict(landed)):
            return reached
        try:
            return states.index(reader.read(disk | dict(landed))[0], reached, reached + 2)
        except (DamagedError, ValueError):
            return None

    for batch in writes:
        if (after := state_with(batch)) is None:
            return "Read from outside, the disk did not hold what the calls had left, one change at a time."
        if any(state_with(landed) is None for landed in _cuts(batch)):
            return "A power cut could have left the disk damaged, or a change half made."
        if batch is not writes[-1]:
            disk |= dict(batch)
            reached, live = after, reader.read(disk)[1]
    return None if reached == len(states) - 1 else "A power cut could have lost a change whose call had returned."


def _cuts(batch: list[Write]) -> Iterator[list[Write]]:
    for index, write in enumerate(batch):
        yield [write]
        yield [(write[0], GARBAGE)]
        if index:
            yield batch[:index]
        if len(batch) > 2:
            yield batch[:index] + batch[index + 1 :]
