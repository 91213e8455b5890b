"""What can be found in a text."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """Where two findings overlap, the kind that is first here wins."""

    SECRET = "secret"
    EMAIL = "e-mail address"
    HOST = "internal host"
    IP = "IP address"
    CARD = "card number"
    PHONE = "phone number"
    NAME = "name"
    TERM = "term"


class Finding(NamedTuple):
    start: int
    end: int
    kind: Kind


def apart(findings: Iterable[Finding], length: int) -> list[Finding]:
    """In order, with none that overlaps another. `length` is their text's."""
    ranks = {kind: rank for rank, kind in enumerate(Kind)}
    kept, taken = [], bytearray(length)
    for it in sorted(findings, key=lambda it: (ranks[it.kind], it.start - it.end, it.start)):
        if taken.find(1, it.start, it.end) < 0:
            taken[it.start : it.end] = b"\1" * (it.end - it.start)
            kept.append(it)
    return sorted(kept)
