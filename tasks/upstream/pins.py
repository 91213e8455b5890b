"""The projects and their releases. `tests/support/upstream_pins.py` measures what is pinned."""

from pathlib import Path

import msgspec

PINS = Path(__file__).with_name("pins.toml")


class Release(msgspec.Struct, frozen=True, omit_defaults=True):
    version: str
    file: str
    sha256: str
    left_out: tuple[str, ...] = ()  # tests that do not pass on the release itself
    essential: str = ""  # a function whose change the tests need, as PATH:NAME


class Project(msgspec.Struct, frozen=True):
    name: str
    licence: str
    package: str
    notes: str  # its changelog
    releases: tuple[Release, ...] = ()  # each fails the next one's tests


def read_pins() -> list[Project]:
    return msgspec.toml.decode(PINS.read_bytes(), type=dict[str, list[Project]])["projects"]
